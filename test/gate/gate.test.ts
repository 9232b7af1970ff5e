import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { readPrediction } from "../../src/gate/prediction-file.ts";
import { outcomeOf } from "../../src/github/outcome.ts";
import { reviewOf, shopRepository } from "../support/catalog.ts";
import { application, documents } from "../support/gitops.ts";
import { chart, claim, configMap, deployment, env, manifest, secret } from "../support/objects.ts";
import { cli, cliJson, Repository, ROOT, temporaryFile, temporaryFolder } from "../support/repository.ts";
import { CONFIG_FILE, config, DROP_CLAIM, RELEASE, SHOP } from "../support/shop.ts";

const web = (tag, token) => [
  deployment({ image: `web:${tag}`, env: env({ MODE: "safe", SEEN: token }) }),
  secret({ TOKEN: "committed-secret" }),
  configMap({ KEY: "value" }, `web-${tag}`),
];
const CHART = chart(web("{{ .Values.tag }}", "{{ .Values.seen | b64enc }}"));
const configured = (more = "") => ({
  ...CHART,
  "state.yaml": manifest([...web("old", "stored-text"), claim()]),
  [CONFIG_FILE]: `releases: [{name: web, namespace: shop, chart: chart, supplied: [tag, seen], deployed: {file: state.yaml}}]\n${more}`,
});
const GIVEN = ["--set", "tag=canary-tag", "-f", temporaryFile("seen: canary-seen")];
const textIn = (folder) =>
  readdirSync(folder)
    .map((name) => readFileSync(join(folder, name), "utf8"))
    .join();

test.concurrent("an error blocks and says how to accept it, and no given value is printed or written", async ({
  expect,
}) => {
  const { folder: cwd } = new Repository(configured());
  const out = temporaryFolder();
  const flags = [...GIVEN, "--diff", "--save", join(out, "prediction.json"), "--write-objects", out, "--job-summary"];
  const job = { GITHUB_STEP_SUMMARY: join(out, "summary"), GITHUB_OUTPUT: join(out, "output") };
  const { status, stdout, stderr } = await cli(["gate", ...flags], { cwd, env: job });
  expect(status).toBe(1);
  expect(stdout).toMatch(/--accept\s+[\da-f]{8}/);
  expect(readFileSync(job.GITHUB_OUTPUT, "utf8")).toBe("conclusion=failure\n");
  expect(readFileSync(join(out, "shop_web.yaml"), "utf8")).toContain("image: web:(supplied)");
  expect(stdout + stderr + textIn(out)).not.toMatch(/canary|Y2FuYXJ5|committed-secret|stored-text/);
});

test.concurrent("`ignore` covers an error, and an id that matches nothing is noted", async ({ expect }) => {
  const { folder: cwd } = new Repository(configured("ignore: [{rule: pending-deletion, reason: moved}]"));
  const report = await cliJson(["gate", ...GIVEN, "--accept", "12345678"], { cwd });
  expect(report.status).toBe(0);
  expect(report.notes).toContain("`--accept 12345678` matches no finding.");
});

test.concurrent("a release with no deployed state cannot be gated", async ({ expect }) => {
  const { folder: cwd } = new Repository(CHART);
  const result = await cli(["gate", "--chart", "chart", ...GIVEN], { cwd });
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("nothing says what is deployed") });
});

test.concurrent("a refused definition stops the gate", async ({ expect }) => {
  const refused = application("web", { path: "web" }, { destination: { namespace: "shop" } });
  const files = { "deploy/web.yaml": documents(refused), "web/map.yaml": documents(configMap({})) };
  const report = await cliJson(["gate"], { cwd: shopRepository(files).folder });
  expect(report.conclusion).toBe("failure");
  expect(report.findings).toMatchObject([{ rule: "definition-refused", origin: "introduced" }]);
});

test.concurrent("check writes the objects with what is committed, and without Secret data", async ({ expect }) => {
  const { folder: cwd } = new Repository(configured());
  const out = join(temporaryFolder(), "objects");
  await cli(["check", "--all", "--write-objects", out], { cwd });
  const objects = parseAllDocuments(textIn(out)).map((document) => document.toJS());
  expect(objects.find(({ kind }) => kind === "Deployment").spec.template.spec.containers[0].env[0]).toEqual({
    name: "MODE",
    value: "safe",
  });
  expect(objects.find(({ kind }) => kind === "Secret")).not.toHaveProperty("data");
});

test("a prediction of version 1 opens whole, and another file is refused by name", () => {
  const text = readFileSync(join(ROOT, "test/fixtures/version-1/prediction.json"), "utf8");
  expect(JSON.parse(JSON.stringify(readPrediction(text, "p.json")))).toEqual(JSON.parse(text));
  expect(() => readPrediction(text.replace('"version": 1', '"version": 2'), "p.json")).toThrow("needs a newer");
  expect(() => readPrediction("{}", "p.json")).toThrow("not a file that `gate --save` wrote");
});

test.concurrent("what a template makes of a given value is neither printed nor written", async ({ expect }) => {
  const made = [
    deployment({ image: "web:{{ .Values.seen | trunc 9 }}", env: env({ MODE: "safe" }) }),
    configMap({ LOGIN: "{{ printf `a:%s` .Values.seen | b64enc }}", SUM: "{{ .Values.seen | sha1sum }}" }),
  ];
  const { folder: cwd } = new Repository({ ...configured(), ...chart(made) });
  const out = temporaryFolder();
  const flags = ["--set", "seen=canaryseenhere", "--save", join(out, "prediction.json"), "--write-objects", out];
  const written = (await cli(["gate", ...flags], { cwd })).stdout + textIn(out);
  const sum = createHash("sha1").update("canaryseenhere").digest("hex");
  expect(written).not.toMatch(new RegExp(`canary|${btoa("a:canaryseenhere").slice(0, 12)}|${sum}`));
  expect(written).toMatch(/image: web:\(supplied\)[\s\S]*value: safe/);
});

test.concurrent("the id of a comment's row for two environments is accepted in each", async ({ expect }) => {
  const releases = ["staging", "prod"].map((environment) => ({ ...RELEASE, environment }));
  const repository = shopRepository({ ...SHOP, ...config({}, { releases }) });
  const { comment } = outcomeOf(await reviewOf(repository, DROP_CLAIM), String);
  const ids = [...comment.matchAll(/\/drift ack (\w{8})/g)].map(([, id]) => id);
  expect(ids).toHaveLength(1);
  const gate = (...flags) => cli(["gate", "--environment", "prod", ...flags], { cwd: repository.folder });
  expect([(await gate()).status, (await gate("--accept", ids[0])).status]).toEqual([1, 0]);
});

test.concurrent("the branch that merges go to does not tell a gate what is deployed", async ({ expect }) => {
  const files = { ...CHART, [CONFIG_FILE]: "releases: [{name: web, chart: chart, deployed: {ref: main}}]" };
  const result = await cli(["gate", ...GIVEN], { cwd: new Repository(files).folder });
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("holds what is merged") });
});

test.concurrent("an image with a supplied tag is written with its repository", async ({ expect }) => {
  const out = temporaryFolder();
  const flags = ["--chart", "chart", "--supplied", "tag", "--all", "--write-objects", out];
  await cli(["check", ...flags], {
    cwd: new Repository(chart([deployment({ image: "web:{{ .Values.tag }}" })])).folder,
  });
  expect(textIn(out)).toContain("image: web:(supplied)");
});
