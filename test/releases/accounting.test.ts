import { describe, expect, test } from "vitest";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { check } from "../support/check.ts";
import { chart, configMap, manifest, object } from "../support/objects.ts";
import { CONFIG_FILE, config, SHOP } from "../support/shop.ts";
import { webChart } from "../support/web-chart.ts";

const configured = (more = "") => ({
  ...webChart(),
  "envs/prod.yaml": "mode: fast\nteam: shop",
  [CONFIG_FILE]: `releases: [{chart: charts/web, values: envs/prod.yaml}]\n${more}`,
});
const helmRelease = (values) =>
  manifest(
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "site", {
      spec: { chart: { spec: { chart: "charts/web", sourceRef: { kind: "GitRepository", name: "self" } } }, values },
    }),
  );

describe("is unread", () => {
  test.each([
    ["values beside those of a release", "envs/asia.yaml", "team: other", "values: [envs/asia.yaml]"],
    ["a file with the chart's keys", "ops/big.yaml", "persistence: false", "chart: charts/web, values: [ops/big.yaml]"],
    ["values inside the chart", "charts/web/values-asia.yaml", "a: 1", "values: [charts/web/values-asia.yaml]"],
    ["encrypted values", "secrets/prod.yaml", "\0GITCRYPT\0x", "values: [secrets/prod.yaml]"],
    ["a definition that is not named", "clusters/site.yaml", helmRelease({ mode: "a" }), "from: clusters/site.yaml"],
    ["a deploy command that is not named", "go.sh", "helm upgrade other charts/web", "from: go.sh"],
    ["a chart that no release deploys", "db/Chart.yaml", "name: db\nversion: 1.0.0", "chart: db"],
  ])("%s, unless base calls it unrelated", async (_, path, content, line) => {
    const { conclusion, unread } = await reviewOf(configured(), { [path]: content });
    expect([conclusion, unread]).toMatchObject(["neutral", [{ path, settleWith: expect.stringContaining(line) }]]);
    const settled = configured(`unrelated: [${path}]`);
    expect(await reviewOf(settled, { [path]: content })).toMatchObject({ conclusion: "success", unread: [] });
    expect((await reviewOf(configured(), { ...settled, [path]: content })).unreadPaths).toEqual([path]);
  });

  test("a deleted values file, and the comment says so above its folds", async () => {
    const result = await check({ ...configured(), "envs/asia.yaml": "mode: a" }, { "envs/asia.yaml": null });
    const [top] = (await result.as("markdown")).split("<details");
    expect(top).toMatch(/not everything was checked[\s\S]*Not read.*`envs\/asia.yaml`[\s\S]*To settle it/);
  });
});

test.each([
  ["code", "src/app.py", "print(1)"],
  ["the chart's README", "charts/web/README.md", "Hello"],
  ["an API description", "openapi.yaml", "openapi: 3.1.0\npaths: {}"],
  ["a compose file", "docker-compose.yml", "image: a"],
  ["the application's settings", "src/main/resources/application-prod.yml", "mode: a\nspring: {}"],
  ["a workflow", ".github/workflows/test.yml", "jobs: {test: {steps: [{run: helm lint charts/web}]}}"],
  ["a fixture", "test/fixtures/values.yaml", "mode: a"],
  ["chart-testing's values", "charts/web/ci/small-values.yaml", "mode: a"],
])("%s is unrelated", async (_, path, content) => {
  expect(await reviewOf(configured(), { [path]: content })).toMatchObject({
    conclusion: "success",
    reviewed: [],
    unread: [],
  });
});

test("one environment's values touch only that one, unless the chart reads its files", async () => {
  const base = { ...webChart(), "charts/web/values-dev.yaml": "", "charts/web/values-prod.yaml": "" };
  const head = { "charts/web/values-dev.yaml": "mode: slow" };
  expect((await reviewOf(base, head)).releases).toMatchObject([{ environment: "dev" }]);
  const reader = { "charts/web/templates/x.yaml": "# {{ .Files.Get `values-dev.yaml` | len }}" };
  expect((await reviewOf({ ...base, ...reader }, head)).releases).toHaveLength(2);
});

test.each([
  ["clusters/test/site.yaml", {}, "default/site (test) charts/web"],
  ["deploy/test/site.yaml", { "deploy/prod/README.md": "" }, "default/site (test) charts/web"],
  ["test/site.yaml", {}, "default/web charts/web"],
])("%s is an environment only among environments", async (path, more, line) => {
  expect((await catalogOf({ ...webChart(), ...more, [path]: helmRelease({}) })).lines).toEqual([line]);
});

describe("a release that never rendered", () => {
  const broken = (note = "") => chart([configMap({ NOTE: note }), "{{ .Values.a.b }}"]);
  const accepting = (fingerprints) => ({
    request: {
      acknowledgementOf: (id, fingerprint) =>
        fingerprints.get(id) === fingerprint ? { by: "a", reason: "b" } : undefined,
    },
  });

  test("is neutral once acknowledged, and red again after the next change to it", async () => {
    const { fingerprints } = await reviewOf(SHOP, broken());
    expect((await reviewOf(SHOP, broken(), accepting(fingerprints))).conclusion).toBe("neutral");
    expect((await reviewOf(SHOP, broken("later"), accepting(fingerprints))).conclusion).toBe("failure");
  });

  test("is neutral with the rule switched off", async () => {
    const base = { ...SHOP, ...config({}, { rules: { "render-fails": "off" } }) };
    expect((await reviewOf(base, broken())).conclusion).toBe("neutral");
  });
});
