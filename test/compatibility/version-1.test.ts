// The files in test/fixtures/version-1 were written by the release f3c9c61, and snapshot-with-types.json by 8617462.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { jobSchema } from "../../src/github/jobs.ts";
import { pullMemorySchema, readMemory, seal } from "../../src/github/memory.ts";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { check } from "../support/check.ts";
import { chart, configMap, deployment } from "../support/objects.ts";
import { ROOT } from "../support/repository.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { webChart } from "../support/web-chart.ts";

const sample = (name) => readFileSync(`${ROOT}/test/fixtures/version-1/${name}`, "utf8");
const { base, heads } = JSON.parse(sample("pull-requests.json"));

test("a report keeps every field, and every finding its id", async () => {
  const { commits, releases, findings, ...rest } = JSON.parse(sample("report.json"));
  const summaries = releases.map(({ receipt, diff, ...summary }) => ({
    ...summary,
    receipt: { renderHash: receipt.renderHash },
  }));
  expect(await check(base, heads.changed)).toMatchObject({ ...rest, findings, releases: summaries });
});

test.each(["changed", "broken"])("the acknowledgements of a %s chart still hold", async (name) => {
  const { acknowledgements } = readMemory(sample("comment.md"), pullMemorySchema, "key", "pull 1");
  const acknowledgementOf = (id, fingerprint) =>
    acknowledgements.find(({ seals }) => seals[id] === seal("key", fingerprint));
  const { findings } = await reviewOf(base, heads[name], { request: { acknowledgementOf } });
  const errors = findings.filter(({ severity, origin }) => severity === "error" && origin === "introduced");
  expect(new Set(errors.map(({ acknowledged }) => acknowledged?.by))).toEqual(new Set(["maintainer"]));
});

test("a snapshot opens, and its user values are supplied", async () => {
  const files = { ...webChart("chart"), "state.json": sample("snapshot.json") };
  const config = {
    [CONFIG_FILE]: "releases: [{name: web, namespace: shop, chart: chart, deployed: {file: state.json}}]",
  };
  const { introduced, unchecked } = await reviewOf({ ...files, ...config }, { "chart/templates/claim.yaml": null });
  expect([introduced, unchecked]).toEqual([
    ["error pending-deletion web-data"],
    expect.stringContaining("`image.tag`"),
  ]);
});

test("a snapshot with types opens, and its one-off value is weighed", async () => {
  const container = {
    image: "registry.example/web:{{ .Values.tag }}",
    resources: { limits: { memory: "{{ .Values.memory }}" } },
  };
  const files = {
    ...chart([configMap({ MODE: "fast" }), deployment(container)]),
    "chart/values.yaml": "memory: 256Mi",
    "prod.yaml": "tag: v1",
    "deploy.sh": "helm upgrade web chart -n shop -f prod.yaml",
    "state.json": sample("snapshot-with-types.json"),
    [CONFIG_FILE]: "releases: [{from: deploy.sh, deployed: {file: state.json}}]",
  };
  const { errors, findings, releases } = await reviewOf(files, { "prod.yaml": "tag: v2" });
  expect([errors, releases[0].stored.revision]).toEqual([[], 1]);
  expect(findings).toMatchObject([
    { rule: "hand-edit-reverted", message: expect.stringContaining("`4Gi` becomes `256Mi`") },
  ]);
});

test("a configuration from init, and queued jobs, open whole", async () => {
  const files = { ...webChart("chart"), "chart/values-prod.yaml": "", [CONFIG_FILE]: sample("chart-drift.yml") };
  expect((await catalogOf(files)).lines).toEqual(["default/web (prod) chart chart/values-prod.yaml"]);
  const jobs = JSON.parse(sample("jobs.json"));
  expect(jobs.map((job) => jobSchema.parse(job))).toEqual(jobs);
});
