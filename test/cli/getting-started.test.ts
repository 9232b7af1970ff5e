import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { freePort } from "../../scripts/free-port.ts";
import { dependingOn, storeChart } from "../support/chart-server.ts";
import { check, WEB } from "../support/check.ts";
import { APP_ID, PRIVATE_KEY, WEBHOOK_SECRET } from "../support/github.ts";
import { freshGitHub } from "../support/recovery.ts";
import { CLI, cli, cliJson, Repository, ROOT, temporaryFile, temporaryFolder } from "../support/repository.ts";
import { config, DROP_CLAIM, newImage, SHOP } from "../support/shop.ts";

const APP_MANIFEST = parse(readFileSync(join(ROOT, "app.yml"), "utf8"));

test("SARIF is valid against its schema, for a review, a gap, an audit and a bad call", async () => {
  const require = createRequire(createRequire(import.meta.url).resolve("@microsoft/jest-sarif"));
  const Ajv = require("ajv");
  const ajv = new Ajv({ schemaId: "auto" }).addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"));
  const isValid = ajv.compile(require("./schemas/sarif-2.1.0-rtm.5.json"));
  const report = await check(SHOP, { ...DROP_CLAIM, "chart/values qa.yaml": null, "envs/secrets.enc.yaml": "a: 1" });
  const others = await Promise.all(
    [["audit"], ["check", "--base", "nowhere"], ["check", "--typo"]].map((args) =>
      cli([...args, "--format", "sarif"], { cwd: report.repository.folder }),
    ),
  );
  const logs = [await report.as("sarif"), ...others.map(({ stdout }) => stdout)].map((text) => JSON.parse(text));
  for (const log of logs) expect([isValid(log), isValid.errors]).toEqual([true, null]);
  expect(isValid({ ...logs[0], version: "2" })).toBe(false);
  expect(logs[0].runs[0].results[0]).toMatchObject({
    ruleId: "pending-deletion",
    level: "error",
    partialFingerprints: { "chartDrift/v1": report.findings[0].id },
  });
  expect(logs[2].runs[0]).toMatchObject({
    invocations: [{ executionSuccessful: false }],
    results: [{ ruleId: "could-not-check" }],
  });
});

test("a dependency that was built into an ignored charts/ is used, and is no change", async () => {
  const sides = ["1.0.0", "^1.1.0"].map((version) => dependingOn({ repository: "http://127.0.0.1:9", version }));
  const repository = new Repository({ ...sides[0], ".gitignore": "*.tgz" });
  repository.write({
    "chart/charts/store-1.0.0.tgz": storeChart("1.0.0"),
    "chart/charts/store-1.2.0.tgz": storeChart("1.2.0"),
  });
  expect((await cliJson(["check", ...WEB], { cwd: repository.folder })).releases).toEqual([]);
  repository.write(sides[1]);
  const { errors, releases } = await cliJson(["check", ...WEB], { cwd: repository.folder });
  expect([errors, releases[0].diff.at(-1)]).toEqual([[], "+ data.V: 1.2.0"]);
});

test("--comment with an App's token edits its comment, and leaves a person's copy alone", async () => {
  const { github } = await freshGitHub();
  const repository = github.host(SHOP);
  github.tokens.set("app-token", { login: "deploy-bot[bot]" });
  const env = {
    GITHUB_TOKEN: "app-token",
    GITHUB_REPOSITORY: `acme/${repository.name}`,
    GITHUB_API_URL: github.apiUrl,
  };
  repository.addComment(4, "author", "<!-- chart-drift -->\nmine");
  for (const files of [DROP_CLAIM, newImage(2)]) {
    repository.git.write(files);
    await cli(["check", "--comment", "--pr", "4"], { cwd: repository.git.folder, env });
  }
  expect(repository.comments.map(({ body }) => body)).toEqual([
    expect.stringContaining("mine"),
    expect.stringContaining("Nothing blocks"),
  ]);
});

test("serve --setup registers the App, stores its credentials and serves with them", async () => {
  const { github } = await freshGitHub();
  const [cwd, port] = [temporaryFolder(), await freePort()];
  const env = { GITHUB_API_URL: github.apiUrl, PORT: String(port), HOST: "127.0.0.1" };
  const args = ["serve", "--setup", "https://drift.example/", "--organization", "acme"];
  const child = execa(process.execPath, [CLI, ...args], { cwd, env, reject: false });
  onTestFinished(() => void child.kill("SIGKILL"));
  let log = "";
  child.stdout.on("data", (chunk) => {
    log += chunk;
  });
  await expect.poll(() => log).toContain("Open ");

  const page = await (await fetch(/http\S+/.exec(log)[0])).text();
  const [action, value] = ["action", "value"].map((name) =>
    new RegExp(`${name}="([^"]*)"`).exec(page)[1].replace(/&#(\d+);/g, (_, number) => String.fromCharCode(number)),
  );
  const manifest = JSON.parse(value);
  expect(new URL(action).pathname).toBe("/organizations/acme/settings/apps/new");
  expect(manifest).toMatchObject({
    ...APP_MANIFEST,
    public: false,
    hook_attributes: { url: "https://drift.example/api/github/webhooks" },
  });

  github.registrations.set("once", {
    id: APP_ID,
    html_url: "https://github.example/apps/drift",
    pem: PRIVATE_KEY,
    webhook_secret: WEBHOOK_SECRET,
  });
  const comeBack = async (code, state) =>
    (await fetch(`${manifest.redirect_url}?${new URLSearchParams({ code, state })}`)).status;
  const state = new URL(action).searchParams.get("state");
  expect([await comeBack("once", "forged"), await comeBack("expired", state), await comeBack("once", state)]).toEqual([
    403, 502, 200,
  ]);
  expect(statSync(join(cwd, "chart-drift.env")).mode & 0o777).toBe(0o600);

  await expect.poll(() => log).toContain("listening");
  github.webhookUrls = [`http://127.0.0.1:${port}/api/github/webhooks`];
  const repository = github.host(SHOP);
  const sha = await repository.push(1, DROP_CLAIM);
  await expect.poll(() => repository.conclusion(sha)).toBe("failure");
  expect(log).not.toMatch(new RegExp(`PRIVATE KEY|${WEBHOOK_SECRET}`));
  expect(await cli(args, { cwd, env })).toMatchObject({ status: 2, stderr: expect.stringContaining("exists already") });
});

describe("doctor", () => {
  const ailments = ({ diagnoses }) =>
    diagnoses.filter(({ status }) => status === "error").map(({ message, remedy }) => `${message}. ${remedy}`);

  test("says what to do about a tool, a source and a chart", async () => {
    const run = (files, env = {}) => cliJson(["doctor"], { cwd: new Repository({ ...SHOP, ...files }).folder, env });
    expect(await run({})).toMatchObject({ status: 0 });
    expect(ailments(await run({}, { HELM_BIN: "/no/helm" }))[0]).toMatch(/HELM_BIN names.*Install it/);
    expect(ailments(await run({ "state/web.yaml": null }))).toEqual([
      expect.stringMatching(/does not exist.*Correct `deployed`/),
    ]);
    expect(ailments(await run({ "chart/templates/a.yaml": "{{ nope }}" }))).toEqual([
      expect.stringContaining("does not render"),
    ]);
  });

  test("checks the App's credentials, permissions, installation and grants", async () => {
    const { github } = await freshGitHub();
    const repository = github.host({ ...SHOP, ...config({ deployed: { cluster: "prod" } }) });
    const run = (name, more = {}) =>
      cliJson(["doctor", "--repository", `acme/${name}`, "--settings", temporaryFile("clusters: {prod: {}}")], {
        cwd: repository.git.folder,
        env: { APP_ID: String(APP_ID), PRIVATE_KEY, WEBHOOK_SECRET, GITHUB_API_URL: github.apiUrl, ...more },
      });
    Object.assign(github.app, { permissions: APP_MANIFEST.default_permissions, events: APP_MANIFEST.default_events });
    expect(ailments(await run(repository.name))).toEqual([expect.stringContaining("`clusters.prod.grants`")]);
    expect(ailments(await run("other"))[0]).toContain("not installed there");
    expect(ailments(await run(repository.name, { PRIVATE_KEY: "canary" }))[0]).toContain("private key");
    github.app.permissions = { ...github.app.permissions, checks: "read" };
    expect(ailments(await run(repository.name))[0]).toContain("it lacks `checks: write`");
  });
});
