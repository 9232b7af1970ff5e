import { describe, expect, test } from "vitest";
import { check, WEB } from "../support/check.ts";
import { CHART, chart, configMap, deployment, env, FROM_CONFIG, manifest } from "../support/objects.ts";
import { cliJson, Repository } from "../support/repository.ts";
import { CONFIG_FILE } from "../support/shop.ts";

const TEMPLATE = `apiVersion: v1
kind: ConfigMap
metadata: {name: web-config}
data:
  MODE: {{ .Values.mode | quote }}
  LEVEL: {{ .Values.level | default "info" | quote }}
  HOST: {{ .Values.host | default .Values.oldHost | quote }}
  WORKERS: {{ .Values.workers | quote }}
  {{- if .Values.cache.enabled }}
  CACHE: {{ .Values.cache.size | quote }}
  {{- end }}
`;
const BASE = {
  ...chart(TEMPLATE),
  "chart/values.yaml": "mode: fast\nhost: a\nworkers: 1\ncache: {enabled: false, size: 1}\n",
  "common.yaml": "",
  "prod.yaml": "",
};
const FLAGS = [...WEB, "-f", "common.yaml", "-f", "prod.yaml"];
const releases = (environments, rest = {}) => ({
  [CONFIG_FILE]: JSON.stringify({
    releases: [{ name: "web", chart: "chart", environments, values: ["common.yaml", "{environment}.yaml"] }],
    ...rest,
  }),
});

describe("dead-value", () => {
  test.each([
    [
      "a typo beside live changes",
      {},
      { "prod.yaml": "mode: slow\nworkers: 2\nmdoe: slow\n" },
      "warning dead-value mdoe",
      "Did you mean `mode`?",
    ],
    [
      "a typo that takes the place of an override",
      { "prod.yaml": "mode: slow\n" },
      { "prod.yaml": "mdoe: slower\n" },
      "warning dead-value mdoe",
      "Did you mean `mode`?",
    ],
    [
      "a later file",
      { "prod.yaml": "\nmode: slow\n" },
      { "common.yaml": "mode: other\n" },
      "warning dead-value mode",
      "`prod.yaml:2` overrides it",
    ],
    [
      "a value that another outranks",
      {},
      { "prod.yaml": "oldHost: b\n" },
      "warning dead-value oldHost",
      "takes `host` instead",
    ],
    [
      "a quoted false",
      { "prod.yaml": "cache: {enabled: true}" },
      { "prod.yaml": "cache: {enabled: 'false'}" },
      "warning dead-value cache.enabled",
      "Remove the quotes",
    ],
    [
      "a disabled feature",
      {},
      { "prod.yaml": "cache:\n  size: 2\n" },
      "notice dead-value cache.size",
      "`cache.enabled` is off",
    ],
    [
      "the chart's own default",
      { "prod.yaml": "mode: slow\n" },
      { "chart/values.yaml": BASE["chart/values.yaml"].replace("fast", "x") },
      "notice dead-value mode",
      "overrides it",
    ],
  ])("%s", async (_, base, head, finding, words) => {
    const { introduced, findings } = await check({ ...BASE, ...base }, head, FLAGS);
    expect(introduced).toEqual([finding]);
    expect(`${findings[0].message} ${findings[0].remedy}`).toContain(words);
    const { path, line } = findings[0].file;
    expect(head[path].split("\n")[line - 1]).toContain(findings[0].key.split(".").at(-1));
  });

  test.each([
    ["a default that is spelled out", "mode: fast\nlevel: info\n"],
    ["a feature switched on with its setting", "cache: {enabled: true, size: 2}\n"],
    ["an anchor that only holds shared values", "x-shared: &shared {mode: slow}\n<<: *shared\n"],
  ])("%s is not dead", async (_, text) => {
    expect((await check(BASE, { "prod.yaml": text }, FLAGS)).introduced).toEqual([]);
  });

  test("values under a subchart's name are dead when it has an alias", async () => {
    const dependencies = "dependencies: [{name: redis, alias: queue, version: 1.0.0}]\n";
    const subchart = {
      "chart/charts/redis/Chart.yaml": CHART.replace("web", "redis"),
      "chart/charts/redis/templates/a.yaml": manifest(configMap({ A: "a{{ .Values.size }}" }, "r")),
    };
    const { findings } = await check(
      { ...BASE, ...subchart, "chart/Chart.yaml": CHART + dependencies },
      { "prod.yaml": "redis: {size: 2}\nqueue: {size: 3}\n" },
      FLAGS,
    );
    expect(findings).toMatchObject([{ key: "redis.size", remedy: "Move it under `queue`." }]);
  });

  test("a value that matters in another environment is not dead", async () => {
    const base = { ...BASE, ...releases(["dev", "prod"]), "dev.yaml": "cache: {enabled: true}\n" };
    expect((await check(base, { "common.yaml": "cache: {size: 5}\n" })).introduced).toEqual([]);
  });

  test("past its budget it says what it did not try", async () => {
    const { introduced, unchecked } = await check(BASE, { "prod.yaml": "mdoe: slow\n" }, FLAGS, {
      settings: { limits: { deadValueRenders: 0 } },
    });
    expect([introduced, unchecked]).toEqual([[], expect.stringContaining("whether `mdoe` has an effect")]);
  });
});

describe("variant-drift", () => {
  const ENVIRONMENTS = ["prod-eu", "prod-us", "prod-asia", "staging"];
  const files = (...texts) => Object.fromEntries(texts.map((text, index) => [`${ENVIRONMENTS[index]}.yaml`, text]));
  const workload = { "chart/templates/web.yaml": manifest(deployment({ image: "web:{{ .Values.tag | default 1 }}" })) };
  const base = { ...BASE, ...workload, ...releases(ENVIRONMENTS), ...files("", "", "", "mode: debug\nworkers: 9\n") };

  test("a change that misses one of a group gets one finding, with a table", async () => {
    const { introduced, findings } = await check(base, files("mode: slow\n", "mode: slow\n"));
    expect(introduced).toEqual(["warning variant-drift MODE"]);
    expect(findings[0].table.slice(1)).toEqual([
      ["prod-eu", "value A", "value B", "prod-eu.yaml"],
      ["prod-us", "value A", "value B", "prod-us.yaml"],
      ["prod-asia", "value A", "value A", "prod-asia.yaml"],
    ]);
  });

  test.each([
    ["a change to the whole group", files("mode: slow\n", "mode: slow\n", "mode: slow\n")],
    ["the promotion of an image", files("tag: 2\n")],
    ["a field that differed before", { "staging.yaml": "mode: debug\nworkers: 5\n" }],
  ])("%s stays quiet", async (_, head) => {
    expect((await check(base, head)).introduced).toEqual([]);
  });

  test("an intent makes even an image an error", async () => {
    const intent = [
      {
        reason: "One build",
        environments: "prod",
        object: "Deployment/*",
        path: "spec.template.spec.containers[*].image",
        same: true,
      },
    ];
    expect((await check({ ...base, ...releases(ENVIRONMENTS, { intent }) }, files("tag: 2\n"))).introduced).toEqual([
      "error variant-drift web",
    ]);
  });

  test("one cause in 30 environments is one row", async () => {
    const many = Array.from({ length: 30 }, (_, index) => `prod-${index}`);
    const all = { ...BASE, ...releases(many), ...Object.fromEntries(many.map((name) => [`${name}.yaml`, ""])) };
    const result = await check(all, chart(TEMPLATE.replace(/ {2}WORKERS.*\n/, "")));
    expect(result.findings).toHaveLength(30);
    expect((await result.as("markdown")).match(/removes key.*|\*\*prod.*?\*\*/g)).toEqual([
      // Once for what the deploy does, and once for the row.
      "**prod-0, prod-1, prod-2 and 27 more**",
      "**prod-0, prod-1, prod-2 and 27 more**",
      expect.stringContaining("`WORKERS`"),
    ]);
  });
});

test("a contract's schema is read from the pull request, which may extend it", async () => {
  const config = {
    [CONFIG_FILE]: JSON.stringify({ releases: [{ chart: "chart", env: { prefixes: "SHOP_", schema: "env.json" } }] }),
  };
  const base = { ...chart(deployment()), ...config, "env.json": '{"properties": {}}' };
  const head = chart(deployment({ env: env({ SHOP_NEW: "1" }) }));
  expect((await check(base, head)).introduced).toEqual(["error env-contract SHOP_NEW"]);
  expect((await check(base, { ...head, "env.json": '{"properties": {"SHOP_NEW": {}}}' })).introduced).toEqual([]);
});

test("changes are sorted into classes, by field and by configured pattern", async () => {
  const config = { [CONFIG_FILE]: "classes: {capacity: SHOP_POOL*}" };
  const head = chart(
    deployment(
      { env: env({ SHOP_POOL: "1", LOG_LEVEL: "a", OTHER: "a" }), resources: { limits: { cpu: 1 } } },
      { pod: { terminationGracePeriodSeconds: 5 } },
    ),
  );
  expect((await check({ ...chart(deployment()), ...config }, head)).releases[0].classes).toEqual({
    capacity: ["SHOP_POOL"],
    observability: ["LOG_LEVEL"],
    "resource-protection": ["limits"],
    "process-lifecycle": ["terminationGracePeriodSeconds"],
  });
});

test("explain lists each layer in order, with file, line and last commit", async () => {
  const inline = {
    "chart/templates/web.yaml": manifest(deployment({ envFrom: FROM_CONFIG, env: env({ MODE: "canary" }) })),
  };
  const repository = new Repository({ ...BASE, ...inline });
  const commit = repository.commit({ "prod.yaml": "# Production\nmode: slow\n" });
  const explain = (name) => cliJson(["explain", name, "--repo", repository.folder, ...FLAGS]);
  expect((await explain("mode")).explanations[0].layers).toMatchObject([
    { file: { path: "chart/values.yaml", line: 1 }, wins: false },
    { file: { path: "prod.yaml", line: 2 }, wins: true, lastCommit: expect.stringContaining(commit.slice(0, 7)) },
  ]);
  const { explanations, stdout } = await explain("MODE");
  expect(explanations[0].layers).toMatchObject([
    {
      file: { path: "chart/templates/all.yaml", line: 5 },
      wins: false,
      remark: "differs from the winner; most likely from `mode` in `prod.yaml:2`",
    },
    { what: "inline entry", wins: true },
  ]);
  expect(stdout).not.toContain("canary");
});
