import { describe, expect, test } from "vitest";
import { outcomeOf } from "../../src/github/outcome.ts";
import { check, WEB } from "../support/check.ts";
import { APP, written } from "../support/judge.ts";
import {
  chart,
  claim,
  configMap,
  deployment,
  env,
  FROM_CONFIG,
  hook,
  job,
  manifest,
  secret,
  service,
} from "../support/objects.ts";
import { cli, Repository, temporaryFile } from "../support/repository.ts";
import { config } from "../support/shop.ts";

const aboveFolds = async (report) => (await report.as("markdown")).split("<details>")[0];
const deployed = (base, head, args = []) =>
  check(chart(base), chart(head), [...WEB, ...args], { stored: manifest(base) });
const liveFile = (...objects) => ["--live", temporaryFile(manifest(objects))];

describe("what the deploy does", () => {
  const database = (image, spec = {}) =>
    deployment({ image }, { kind: "StatefulSet", name: "db", spec: { volumeClaimTemplates: [claim()], ...spec } });

  test("names each restart with its cause, gravest first, and counts the rest", async () => {
    const report = await deployed(
      [deployment({ image: "web:4.1" }), database("postgres:15.4"), configMap({}, "old")],
      [deployment({ image: "web:4.2" }), database("postgres:16.1"), service(), hook(job("migrate"))],
    );
    expect(await aboveFolds(report)).toContain(
      "🟡 **web** · Restarts `StatefulSet/db` (image `15.4` → `16.1`, a major version; has a volume) and `Deployment/web` (image `4.1` → `4.2`). Creates `Service/web`. Changes 2, deletes 1 object. Runs `Job/migrate`.",
    );
    expect(report.releases[0].effects).toMatchObject({
      created: ["Service/web"],
      deleted: ["ConfigMap/old"],
      restarts: [
        { workload: "Deployment/web" },
        { hasVolume: true, images: [{ from: "postgres:15.4", isMajor: true }] },
      ],
    });
  });

  const marked = (annotations) => deployment({}, { template: { annotations } });
  const reloaded = deployment(
    { envFrom: FROM_CONFIG },
    { metadata: { annotations: { "reloader.stakater.com/auto": "true" } } },
  );
  const held = (image) => database(image, { updateStrategy: { type: "OnDelete" } });
  test.each([
    [
      "a checksum",
      [marked({ "checksum/config": "a" })],
      [marked({ "checksum/config": "b" })],
      "Restarts `Deployment/web` (configuration).",
    ],
    [
      "Reloader",
      [reloaded, configMap({ A: "1" })],
      [reloaded, configMap({ A: "2" })],
      "(configuration, through Reloader)",
    ],
    ["a random annotation", [marked({})], [marked({ roll: "{{ randAlpha 5 }}" })], "estart"],
    [
      "more replicas",
      [deployment()],
      [deployment({}, { spec: { replicas: 3 } })],
      "Restarts nothing. Changes 1 object.",
    ],
    ["no replicas", [deployment()], [deployment({}, { spec: { replicas: 0 } })], "Stops `Deployment/web`."],
    [
      "a build's number",
      [deployment({ image: "web:411" })],
      [deployment({ image: "web:412" })],
      "(image `411` → `412`).",
    ],
    ["`OnDelete`", [held("db:1.0")], [held("db:1.1")], "Restarts nothing."],
    [
      "a date as the tag",
      [deployment({ image: "web:2024.1" })],
      [deployment({ image: "web:2025.1" })],
      "(image `2024.1` → `2025.1`).",
    ],
  ])("with %s", async (_, base, head, words) => {
    expect(await aboveFolds(await deployed(base, head))).toContain(words);
  });

  test("releases that behave alike share a line, and a repeated change stands once", async () => {
    const named = (image) => chart(deployment({ image }, { name: "{{ .Release.Name }}" }));
    const releases = ["a", "b", "c"].map((name) => ({ name, chart: "chart" }));
    const report = await check({ ...named("web:1.0"), ...config({}, { releases }) }, named("web:1.1"));
    const comment = await report.as("markdown");
    expect(comment).toContain("**a, b and c** · Each: Restarts `Deployment` (image `1.0` → `1.1`). Changes 1 object.");
    expect(comment.match(/^\+ .*image/gm)).toHaveLength(1);
  });
});

describe("the next deploy, whoever caused it", () => {
  const sized = (replicas, image = "web:1") => deployment({ image }, { spec: { replicas } });
  const scaled = written(sized(9), "kubectl", ["spec", "replicas"]);

  test("undoes a scale-up in the open, and blocks nothing", async () => {
    const report = await deployed([sized(2)], [sized(2, "web:2")], liveFile(scaled));
    expect(report.status).toBe(0);
    expect(await aboveFolds(report)).toMatch(/^### 🟡 .*undoes a hand edit[\s\S]*falls from 9 replicas to 2/);
  });

  test("fails on a conflict, which is listed once and without effects", async () => {
    const mode = (value, image) => deployment({ image, env: env({ MODE: value }) });
    const edited = written(mode("safe", "web:1"), "kubectl-set", [...APP, "env", { name: "MODE" }, "value"]);
    const report = await deployed(
      [mode("fast", "web:1")],
      [mode("fast", "web:2")],
      [...liveFile(edited), "--apply", "server"],
    );
    expect([report.status, report.findings.map(({ rule }) => rule)]).toEqual([0, ["upgrade-fails"]]);
    expect(report.releases[0].effects).toMatchObject({ fails: true, restarts: [] });
    expect(await aboveFolds(report)).toMatch(/^### 🟡 .*the next deploy fails[\s\S]*kubectl-set/);
  });
});

describe("quiet", () => {
  test("`X` becoming `X_FILE` is a rename", async () => {
    const report = await deployed(
      [deployment({ env: env({ DB_URL: "db" }) })],
      [deployment({ env: env({ DB_URL_FILE: "/run/db" }) })],
    );
    expect(report.introduced).toEqual(["notice pending-deletion DB_URL"]);
  });

  test("changing dev first is one notice, and parting a group is a warning", async () => {
    const environments = ["dev", "prod-eu", "prod-us"];
    const base = {
      ...chart(configMap({ A: "{{ .Values.a }}", B: "{{ .Values.b }}" })),
      "chart/values.yaml": "{a: old, b: old}",
      ...config({ environment: undefined, deployed: undefined, environments, values: ["{environment}.yaml"] }),
      ...Object.fromEntries(environments.map((name) => [`${name}.yaml`, "a: old"])),
    };
    expect((await check(base, { "dev.yaml": "{a: new, b: new}" })).introduced).toEqual(["notice variant-drift A"]);
    const apart = await check(base, { "prod-eu.yaml": "a: new", "prod-us.yaml": "{a: old, b: new}" });
    expect(apart.introduced).toEqual(["warning variant-drift A", "warning variant-drift B"]);
  });

  test("a component that goes is one row", async () => {
    const report = await deployed([deployment(), service(), configMap({ A: "1" })], [secret({ A: "1" })]);
    expect(await aboveFolds(report)).toMatch(
      /1 warning\n[\s\S]*The upgrade deletes `\S+`\. Likewise `\S+` and `\S+`\./,
    );
  });

  test("proof is asked in the check run, and only for what no row speaks of", async () => {
    const report = await deployed([claim(), deployment()], [deployment({ resources: { limits: { memory: "1Gi" } } })]);
    expect(await report.as("markdown")).not.toContain("Ask for");
    const proofs = outcomeOf(report, String).summary.match(/\*\*[\w ]+\*\*.*Ask for/g);
    expect(proofs).toEqual([expect.stringContaining("Resource protection")]);
  });

  const atHome = (base, live, ...args) =>
    cli([...args, ...WEB, "--manifest", temporaryFile(manifest(base)), ...liveFile(live)], {
      cwd: new Repository(chart(base)).folder,
    });

  test("`kubectl rollout restart` is no drift", async () => {
    const mark = "kubectl.kubernetes.io/restartedAt";
    const restarted = deployment({}, { template: { annotations: { [mark]: "2026-01-02T03:04:05Z" } } });
    const live = written(restarted, "kubectl-rollout", ["spec", "template", "metadata", "annotations", mark]);
    expect(JSON.parse((await atHome(deployment(), live, "audit", "--format", "json")).stdout).findings).toEqual([]);
  });

  test("`explain` shows a live edit of an entry that the chart sets too", async () => {
    const mode = (value) => deployment({ env: env({ MODE: value }) });
    const live = written(mode("canary"), "kubectl-set", [...APP, "env", { name: "MODE" }, "value"]);
    const { stdout } = await atHome(mode("fast"), live, "explain", "MODE");
    expect(stdout).toMatch(/edited in the cluster.*`kubectl-set` wrote it; the next deploy undoes it/);
    expect(stdout).not.toContain("canary");
    expect((await atHome(mode("fast"), mode("fast"), "explain", "MODE")).stdout).not.toContain("edited");
  });
});
