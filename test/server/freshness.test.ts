// A verdict is never stale or stuck.
import { randomBytes } from "node:crypto";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { application, documents } from "../support/gitops.ts";
import { chart, manifest } from "../support/objects.ts";
import { freshGitHub, holdGit } from "../support/recovery.ts";
import { app, config, DROP_CLAIM, newImage, SHOP } from "../support/shop.ts";

const SWEEPING = { settings: { queue: { sweepSeconds: 1, retrySeconds: 0.01 } } };
const ackIn = (text) => `${/\/drift ack \w{8}/.exec(text)[0]} intended`;

async function reviewed(files, change, options = {}) {
  const { github, start } = await freshGitHub(options);
  const server = await start();
  const repository = github.host(files);
  const sha = await repository.push(1, change);
  await expect.poll(() => repository.conclusion(sha)).toBeDefined();
  const becomes = (conclusion, commit = sha) => expect.poll(() => repository.conclusion(commit)).toBe(conclusion);
  return { github, start, server, repository, sha, becomes };
}

describe("the sweep redoes a verdict", () => {
  /** Dropping the claim's template is harmless until the claim is deployed. */
  const UNDEPLOYED = { ...SHOP, "state/web.yaml": manifest(app()) };

  test("whose refresh after a push to base met a long outage", async () => {
    const { github, server, repository, becomes } = await reviewed(UNDEPLOYED, DROP_CLAIM, SWEEPING);
    await becomes("success");
    github.fault = () => "before";
    repository.git.commit({ "state/web.yaml": SHOP["state/web.yaml"] });
    await repository.send("push", { ref: "refs/heads/main" });
    await expect.poll(async () => /type="push",result="failed"\} 3/.test(await server.metrics())).toBe(true);
    github.fault = () => undefined;
    await becomes("failure");
  });

  test("whose deployed ref moved while the App was down, and leaves the others alone", async () => {
    const { github, start } = await freshGitHub();
    const first = await start();
    const repository = github.host({ ...SHOP, ...config({ deployed: { ref: "live" } }) });
    repository.git.branch("live", chart(app()));
    const [sha, docs] = [await repository.push(1, DROP_CLAIM), await repository.push(2, { "README.md": "Hello" })];
    await first.idle();
    expect(repository.conclusion(sha)).toBe("success");
    await first.stop("SIGKILL");
    repository.git.branch("live", newImage(1));
    repository.git.commit({ "docs/other.md": "Base moves too" });
    const second = await start({ port: first.port });
    await expect.poll(() => repository.conclusion(sha)).toBe("failure");
    await second.idle();
    expect(repository.checksOn(docs)[0].history).toEqual(["success"]);
  });

  test("on a removed release that base has since given a claim", async () => {
    const finalizers = ["resources-finalizer.argocd.argoproj.io"];
    const syncPolicy = { automated: { prune: true } };
    const app = application("web", { path: "chart" }, { syncPolicy });
    const root = application("root", { path: "apps" }, { syncPolicy });
    const files = {
      ...DROP_CLAIM,
      "root.yaml": documents(root),
      "apps/web.yaml": documents({ ...app, metadata: { ...app.metadata, finalizers } }),
      "apps/other.yaml": documents(application("other", { path: "chart" })),
    };
    const { repository, sha, becomes } = await reviewed(files, { "apps/web.yaml": null }, SWEEPING);
    expect(repository.conclusion(sha)).not.toBe("failure");
    repository.git.commit(newImage(1));
    await becomes("failure");
  });

  test("that git's outage turned red", async () => {
    const { github, repository, becomes } = await reviewed(SHOP, newImage(2), SWEEPING);
    github.fault = (line) => (line.includes(".git/") ? "before" : undefined);
    const sha = await repository.push(1, newImage(3));
    await becomes("failure", sha);
    github.fault = () => undefined;
    await becomes("success", sha);
  });

  test("whose comment lags its check", async () => {
    const { github, repository, becomes } = await reviewed(SHOP, newImage(2), SWEEPING);
    github.fault = (line) => (/^PATCH .*comments/.test(line) ? "before" : undefined);
    await becomes("failure", await repository.push(1, DROP_CLAIM));
    expect(repository.ownComments(1)[0].body).toContain("Nothing blocks");
    github.fault = () => undefined;
    await expect.poll(() => repository.ownComments(1)[0].body).toContain("Blocked");
  });
});

test.each([
  ["by its event", {}, true],
  ["by the sweep", SWEEPING, false],
])("a pull request turns green %s when its blocked twin closes", async (_, options, isTold) => {
  const { repository, sha, becomes } = await reviewed(SHOP, DROP_CLAIM, options);
  await repository.send("pull_request", repository.moveHead(2, sha));
  await expect.poll(() => repository.ownComments(2)).toHaveLength(1);
  await repository.say(2, "maintainer", ackIn(repository.ownComments(2)[0].body));
  await expect.poll(() => repository.checksOn(sha).at(-1).output?.title).toContain("has the same commit");
  const twin = Object.assign(repository.pulls.get(1), { state: "closed" });
  if (isTold) await repository.send("pull_request", { action: "closed", pull_request: twin });
  await becomes("success");
});

test("a queue entry answers for the deletion that it carries, with that one's acknowledgement", async () => {
  const { server, repository, becomes } = await reviewed(SHOP, DROP_CLAIM);
  await repository.push(2, { "README.md": "Hello" });
  const entry = (number, base_sha, files) => {
    const name = `gh-readonly-queue/main/pr-${number}-${base_sha}`;
    repository.git.git("branch", name, base_sha);
    return { head_ref: `refs/heads/${name}`, base_sha, head_sha: repository.git.branch(name, files) };
  };
  const ahead = entry(1, repository.git.git("rev-parse", "main"), DROP_CLAIM);
  const behind = entry(2, ahead.head_sha, { "README.md": "Hello" });
  repository.queueRefs = [ahead, behind].map(({ head_ref, head_sha }) => ({
    ref: head_ref,
    object: { sha: head_sha },
  }));
  const enqueue = () => repository.send("merge_group", { action: "checks_requested", merge_group: behind });
  await enqueue();
  await becomes("failure", behind.head_sha);
  await repository.say(1, "maintainer", ackIn(repository.ownComments(1)[0].body));
  await server.idle();
  await enqueue();
  await becomes("success", behind.head_sha);
});

describe("our comment", () => {
  test("keeps its place and its acknowledgements with text around it", async () => {
    const { server, repository, becomes } = await reviewed(SHOP, DROP_CLAIM);
    const [comment] = repository.ownComments(1);
    await repository.say(1, "maintainer", ackIn(comment.body));
    await becomes("success");
    comment.body = `Read this!\r\n\r\n${comment.body.replaceAll("\n", "\r\n")}\r\n\r\nThanks.`;
    const sha = await repository.push(1, { "README.md": "Hello" });
    await server.idle();
    expect([repository.conclusion(sha), repository.ownComments(1).length]).toEqual(["success", 1]);
  });

  test("may be deleted: the check's id is taken, and the acknowledgement outlasts a push", async () => {
    const { server, repository, sha, becomes } = await reviewed(SHOP, DROP_CLAIM);
    const remove = () => repository.comments.splice(repository.comments.indexOf(repository.ownComments(1)[0]), 1);
    remove();
    await repository.say(1, "maintainer", ackIn(repository.checksOn(sha)[0].output.summary));
    await becomes("success");
    await server.idle();
    remove();
    await becomes("success", await repository.push(1, { "README.md": "Hello" }));
    expect(repository.ownComments(1)).toHaveLength(1);
  });
});

describe("git and tokens", () => {
  test("a pull request is reviewed before its ref appears, and waited for until its commit does", async () => {
    const { github, start } = await freshGitHub();
    const server = await start();
    const repository = github.host(SHOP);
    const event = repository.commitTo(1, newImage(2));
    const { sha } = event.pull_request.head;
    const commit = `${repository.git.git("cat-file", "commit", sha)}\n`;
    for (const ref of ["refs/pull/1/head", "refs/heads/change-1"]) repository.git.git("update-ref", "-d", ref);
    repository.git.write({ [`.git/objects/${sha.slice(0, 2)}/${sha.slice(2)}`]: null });
    await repository.send("pull_request", event);
    await expect.poll(() => github.requests.filter((line) => line.includes("info/refs")).length).toBeGreaterThan(3);
    repository.git.write({ commit });
    repository.git.git("hash-object", "-w", "-t", "commit", "commit");
    await server.idle();
    expect(repository.checksOn(sha)[0].history).toEqual(["success"]);
  });

  test.each(["/pulls/", "/check-runs/"])("a token that is revoked at %s is replaced", async (moment) => {
    const { github, repository, becomes } = await reviewed(SHOP, newImage(2));
    github.fault = (line) => {
      if (!line.includes(moment)) return;
      github.tokens.clear();
      github.fault = () => undefined;
    };
    await becomes("success", await repository.push(2, newImage(3)));
  });

  test("a token that only git refuses is replaced", async () => {
    const { github, repository, becomes } = await reviewed(SHOP, newImage(2));
    github.fault = (line) => {
      if (!line.includes("info/refs")) return;
      github.tokens.clear();
      github.fault = () => undefined;
    };
    await becomes("success", await repository.push(2, newImage(3)));
  });

  test("a stalled connection is ended with its review, and leaves nothing in the way", async () => {
    const { github, server, repository, becomes } = await reviewed(SHOP, newImage(2), {
      settings: { limits: { reviewSeconds: 6 } },
    });
    holdGit(github);
    const stalled = await repository.push(2, newImage(3));
    await expect.poll(() => github.requests.at(-1)).toContain("info/refs");
    const store = readdirSync(server.scratch, { recursive: true }).find((name) => name.endsWith("/shallow"));
    writeFileSync(join(server.scratch, `${store}.lock`), "");
    github.fault = () => undefined;
    await becomes("failure", stalled);
    await becomes("success", await repository.push(3, newImage(4)));
  });

  test("history is fetched only back to where the branch parted", async () => {
    const { github, start } = await freshGitHub();
    const server = await start();
    const repository = github.host({ ...SHOP, "video.bin": randomBytes(3_000_000) });
    const moveOn = (commits) =>
      Array.from({ length: commits }, (_, index) =>
        repository.git.commit({ "video.bin": null, note: `${commits} ${index}` }),
      );
    moveOn(12);
    const event = repository.commitTo(1, newImage(2));
    repository.git.commit({
      "chart/templates/new.yaml": manifest({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "new" } }),
    });
    moveOn(4);
    await repository.send("pull_request", event);
    await server.idle();
    expect(repository.conclusion(event.pull_request.head.sha)).toBe("success");
    expect(repository.ownComments(1)[0].body).not.toContain("removed");
    expect(repository.bytesSent).toBeLessThan(100_000);
  });

  test("a further push to a long branch takes one fetch", async () => {
    const { github, repository, becomes } = await reviewed(SHOP, newImage(2));
    for (const version of [3, 4]) repository.commitTo(1, newImage(version));
    await becomes("success", await repository.push(1, newImage(5)));
    const asked = github.requests.length;
    await becomes("success", await repository.push(1, newImage(6)));
    expect(github.requests.slice(asked).filter((line) => line.endsWith("/info/refs"))).toHaveLength(1);
  });
});
