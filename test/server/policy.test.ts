// A team's policy, through the App.

import { expect, test } from "vitest";
import { APP_ID, PRIVATE_KEY, WEBHOOK_SECRET } from "../support/github.ts";
import { Refusal } from "../support/github-routes.ts";
import { chart, claim } from "../support/objects.ts";
import { freshGitHub } from "../support/recovery.ts";
import { cliJson } from "../support/repository.ts";
import { app, CONFIG_FILE, config, DROP_CLAIM, newImage, SHOP } from "../support/shop.ts";

const SWEEPING = { settings: { queue: { sweepSeconds: 1, retrySeconds: 0.01 } } };
const acknowledge = [{ environments: ["prod"], by: ["@acme/platform"], author: false }];

test("only an active member of the team, who is not the author, may acknowledge", async () => {
  const { github, start } = await freshGitHub();
  const server = await start();
  github.teams = { platform: { author: "active", maintainer: "active", invited: "pending" } };
  const repository = github.host({ ...SHOP, ...config({}, { acknowledge }) });
  repository.writers.push("invited");
  const sha = await repository.push(1, DROP_CLAIM);
  await server.idle();
  const [review] = repository.ownComments(1);
  expect(review.body).toContain("a member of `@acme/platform`");
  const command = `${/\/drift ack \w{8}/.exec(review.body)[0]} intended`;
  const answerTo = async (login) => {
    const { id } = await repository.say(1, login, command);
    await server.idle();
    const reply = repository.ownComments(1).find(({ body }) => body.includes(`reply ${id}`));
    return [repository.conclusion(sha), reply?.body ?? repository.comments.find((it) => it.id === id).reactions];
  };

  expect(await answerTo("maintainer")).toEqual(["failure", expect.stringContaining("permission Members")]);
  github.app.permissions.members = "read";
  expect(await answerTo("author")).toEqual(["failure", expect.stringMatching(/author\. It may be .*@acme\/platform/)]);
  expect(await answerTo("invited")).toEqual(["failure", expect.stringContaining("does not name them")]);
  expect(await answerTo("maintainer")).toEqual(["success", ["+1"]]);
});

test("an extended policy holds for an outside author, and a change to it is noticed", async () => {
  const { github, start } = await freshGitHub(SWEEPING);
  await start();
  const policies = github.host({ [CONFIG_FILE]: "mode: observe\n" });
  const files = { ...SHOP, ...config({}, { extends: `acme/${policies.name}` }) };
  const repository = github.host(files, { installation: policies.installation });
  const sha = await repository.push(1, DROP_CLAIM, "stranger");
  await expect.poll(() => repository.conclusion(sha)).toBe("neutral");

  repository.git.git("remote", "add", "origin", github.apiUrl.replace("api/v3", `acme/${repository.name}.git`));
  const env = { GITHUB_SERVER_URL: new URL(github.apiUrl).origin, GITHUB_TOKEN: "workflow-token" };
  const local = await cliJson(["check", "--base", "main", "--head", sha], { cwd: repository.git.folder, env });
  expect(local).toMatchObject({ status: 0, mode: "observe", findings: [{ rule: "pending-deletion" }] });

  policies.git.commit({ [CONFIG_FILE]: "# Ours\nmode: watch\n" });
  await expect.poll(() => repository.conclusion(sha)).toBe("failure");
  expect(repository.ownComments(1)[0].body).toContain(`acme/${policies.name}/${CONFIG_FILE}:2`);
});

test("doctor asks for the Members permission where the policy names a team", async () => {
  const { github } = await freshGitHub();
  const asksForIt = async (policy) => {
    const repository = github.host({ [CONFIG_FILE]: JSON.stringify(policy) });
    const { stdout } = await cliJson(["doctor", "--repository", `acme/${repository.name}`], {
      cwd: repository.git.folder,
      env: { APP_ID: String(APP_ID), PRIVATE_KEY, WEBHOOK_SECRET, GITHUB_API_URL: github.apiUrl },
    });
    return stdout.includes("members: read");
  };
  expect([await asksForIt({ acknowledge }), await asksForIt({ acknowledge: [{ by: "ada" }] })]).toEqual([true, false]);
});

test("an audit whose issue GitHub refused is tried again by a later sweep", async () => {
  const { github, start } = await freshGitHub(SWEEPING);
  const policies = github.host({ [CONFIG_FILE]: "audit: {enabled: true}\n" });
  const files = { [CONFIG_FILE]: `extends: acme/${policies.name}\n` };
  const repository = github.host(files, { installation: policies.installation });
  let refusals = 0;
  github.fault = (line) => {
    // As many as one job tries.
    if (line === `POST /repos/acme/${repository.name}/issues` && refusals++ < 3) throw new Refusal(403, "Forbidden");
  };
  await start();
  await expect.poll(() => repository.issues.length).toBe(1);
});

test("a bot's change above the held risk waits for a maintainer, commit by commit", async () => {
  const { github, start } = await freshGitHub({ settings: { trustedBots: ["renovate[bot]"] } });
  const server = await start();
  const repository = github.host({
    ...SHOP,
    ...config({}, { hold: { authors: ["renovate[bot]"], above: "routine" } }),
  });
  const pushed = async (files) => {
    const sha = await repository.push(1, files, "renovate[bot]");
    await server.idle();
    return sha;
  };
  const limited = chart([...app({ resources: { limits: { memory: "1Gi" } } }), claim()]);
  expect(repository.conclusion(await pushed(limited))).toBe("success");
  const major = await pushed(newImage(2));
  expect(repository.conclusion(major)).toBe("action_required");
  await repository.say(1, "maintainer", "/drift");
  await server.idle();
  expect(repository.conclusion(major)).toBe("success");
  expect(repository.conclusion(await pushed(newImage(3)))).toBe("action_required");
});
