import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { catalogOf, shopRepository } from "../support/catalog.ts";
import { CHART } from "../support/objects.ts";
import { cli, cliJson } from "../support/repository.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { webChart } from "../support/web-chart.ts";

const entry = (...lines) => ({ [CONFIG_FILE]: `releases:\n  - ${lines.join("\n    ")}\n` });
const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, ""]));

test("placeholders in values enumerate releases, and fill set", async () => {
  const { lines, releases } = await catalogOf({
    ...webChart(),
    ...empty("clusters/dev/a.yaml", "clusters/prod/a.yaml", "clusters/prod/b.yaml", "common/prod.yaml"),
    ...entry(
      "chart: charts/web",
      'values: ["common/{environment}.yaml", "clusters/{environment}/{name}.yaml"]',
      'set: {host: "{name}.{environment}", format: "{level}"}',
    ),
  });
  expect(lines).toEqual([
    "default/a (dev) charts/web clusters/dev/a.yaml",
    "default/a (prod) charts/web common/prod.yaml clusters/prod/a.yaml",
    "default/b (prod) charts/web common/prod.yaml clusters/prod/b.yaml",
  ]);
  expect(releases[0].source.set.map(({ text }) => text)).toEqual(["host=a.dev", "format=\\{level}"]);
});

test("a file that is named after another chart stays that chart's", async () => {
  const values = 'values: "envs/{environment}/{name}.yaml"';
  const { lines } = await catalogOf({
    ...webChart(),
    ...webChart("charts/api"),
    ...empty("envs/prod/web.yaml", "envs/prod/api.yaml"),
    [CONFIG_FILE]: `releases: [{chart: charts/web, ${values}}, {chart: charts/api, ${values}}]`,
  });
  expect(lines).toEqual([
    "default/api (prod) charts/api envs/prod/api.yaml",
    "default/web (prod) charts/web envs/prod/web.yaml",
  ]);
});

test.each([
  ['namespace: "shop-{environment}"', ":3`: `releases[0].namespace`: nothing fills `{environment}`"],
  ['values: ["envs/{region}.yaml"]', ":3`: `releases[0].values[0]`: `{region}` is no placeholder"],
  ['set: {a: "{enviroment}"}', ":3`: `releases[0].set.a`: `{enviroment}` is no placeholder"],
  ['values: ["none/{name}.yaml"]', ":2`: the entry for `charts/web` matches no release"],
])("%s is an error with its line", async (line, message) => {
  expect((await catalogOf({ ...webChart(), ...entry("chart: charts/web", line) })).fault).toContain(message);
});

test("a path that the configuration names is no fixture", async () => {
  const script = { "e2e/deploy.sh": "helm upgrade site charts/web" };
  expect((await catalogOf({ ...webChart(), ...script })).lines).toEqual(["default/web charts/web"]);
  expect((await catalogOf({ ...webChart(), ...script, ...entry("from: [e2e]") })).lines).toEqual([
    "default/site charts/web",
  ]);
});

test("init writes one pattern for 500 releases, and they stay the same", async () => {
  const names = Array.from({ length: 100 }, (_, index) => `app${index}`);
  const files = names.flatMap((name) => [
    [`apps/${name}/Chart.yaml`, CHART.replace("web", name)],
    ...["a", "b", "c", "d", "e"].map((stage) => [`apps/${name}/values-${stage}.yaml`, ""]),
  ]);
  const { folder } = shopRepository(Object.fromEntries(files));
  const list = async () => (await cliJson(["releases", "--repo", folder])).releases;
  const discovered = await list();
  await cli(["init", "--repo", folder]);
  expect(readFileSync(join(folder, CONFIG_FILE), "utf8").split("\n").length).toBeLessThan(15);
  expect([discovered.length, await list()]).toEqual([500, discovered.map((it) => ({ ...it, guessed: false }))]);
  expect(discovered[0]).toEqual({
    name: "app0",
    namespace: "default",
    environment: "a",
    guessed: true,
    deployer: "helm",
    chart: "apps/app0",
    values: ["apps/app0/values-a.yaml"],
  });
});
