import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { StandInGitHub } from "./github.ts";
import { startServer } from "./server.ts";
import { DROP_CLAIM, newImage, SHOP } from "./shop.ts";

/** A stand-in and a way to start servers on it, all of which stop with the test. */
export async function freshGitHub(defaults = {}) {
  const github = await new StandInGitHub().start();
  onTestFinished(() => github.stop());
  const start = async (options = {}) => {
    const server = await startServer(github, { ...defaults, ...options });
    onTestFinished(() => server.stop("SIGKILL"));
    return server;
  };
  return { github, start };
}

/** Holds every git request, or those for one repository, until the returned function is called. */
export function holdGit(github, repository = "") {
  let release = () => undefined;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  github.fault = (line) => (line.includes(`${repository}.git/`) ? held : undefined);
  return release;
}

const statusOf = (repository, sha) => () => repository.checksOn(sha)[0]?.status;

/** What must hold on either queue. */
export function recoveryTests(environment) {
  test("SIGTERM finishes the running review, and leaves no files", async () => {
    const { github, start } = await freshGitHub({ env: await environment() });
    const server = await start();
    const release = holdGit(github);
    const repository = github.host(SHOP);
    const sha = await repository.push(1, DROP_CLAIM);
    await expect.poll(statusOf(repository, sha)).toBe("in_progress");
    const stopped = server.stop();
    await expect.poll(async () => (await fetch(`${server.url}/readyz`)).status).toBe(503);
    release();
    expect([await stopped, repository.conclusion(sha), readdirSync(server.scratch)]).toEqual([0, "failure", []]);
  });

  test("after a crash, the unfinished check, a missed push and a missed command are all picked up", async () => {
    const { github, start } = await freshGitHub({ env: await environment() });
    const first = await start();
    const repository = github.host(SHOP);
    const acknowledged = await repository.push(1, DROP_CLAIM);
    await expect.poll(() => repository.conclusion(acknowledged)).toBe("failure");
    const release = holdGit(github);
    const interrupted = await repository.push(2, newImage(2));
    await expect.poll(statusOf(repository, interrupted)).toBe("in_progress");
    await first.stop("SIGKILL");
    release();
    const missed = await repository.push(3, DROP_CLAIM);
    repository.addComment(
      1,
      "maintainer",
      `${/\/drift ack \w{8}/.exec(repository.ownComments(1)[0].body)[0]} intended`,
    );
    expect(repository.checksOn(interrupted)).toMatchObject([{ status: "in_progress" }]);

    const second = await start({ port: first.port, scratch: first.scratch });
    await expect
      .poll(() => [acknowledged, interrupted, missed].map((sha) => repository.conclusion(sha)))
      .toEqual(["success", "success", "failure"]);
    await expect.poll(() => github.deliveries[0].status).toBe(202);
    await second.idle();
    expect(repository.checksOn(interrupted)).toHaveLength(1);
    expect(readdirSync(first.scratch).filter((name) => name.includes(`-${first.pid}-`))).toEqual([]);
  });

  test("a busy repository does not keep another waiting", async () => {
    const { github, start } = await freshGitHub({ env: await environment() });
    const server = await start({ settings: { queue: { concurrency: 1 } } });
    await server.idle();
    const [busy, quiet] = [github.host(SHOP), github.host(SHOP)];
    const release = holdGit(github);
    for (let number = 1; number <= 8; number++) await busy.push(number, newImage(number + 1));
    await quiet.push(1, newImage(2));
    release();
    await server.idle();
    const order = github.requests.filter((line) => /^POST .*check-runs$/.test(line));
    expect(order).toHaveLength(9);
    expect(order.findIndex((line) => line.includes(quiet.name))).toBeLessThan(3);
  });
}
