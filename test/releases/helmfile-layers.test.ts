import { expect, test } from "vitest";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { deletes, webChart } from "../support/web-chart.ts";

const WEB = "releases: [{name: web, namespace: shop, chart: charts/web, values: [web.yaml.gotmpl]}]";
const KEEPS_DISK = "persistence: {{ if .Values.disk }}true{{ else }}false{{ end }}";
const shop = (state, more = {}) => ({
  ...webChart(),
  "helmfile.yaml": state,
  "web.yaml.gotmpl": KEEPS_DISK,
  "prod.yaml": "disk: true",
  ...more,
});
const prod = (fields = "values: [prod.yaml]") => `environments: {prod: {${fields}}}\n`;
const sourceOf = async (files) => (await catalogOf(files)).releases[0].source;

test.each([
  [
    "the first file wins under `fallback`",
    shop(`${prod("mergeStrategy: fallback, values: [prod.yaml, {disk: true}]")}---\n${WEB}`),
  ],
  [
    "a nested state that is passed values runs in its parent's environment",
    shop(`${prod("")}---\nhelmfiles: [{path: web.yaml, values: [prod.yaml]}]`, { "web.yaml": WEB }),
  ],
  [
    "a nested state inherits the environment",
    shop(`${prod()}---\nhelmfiles: [{path: web.yaml, inherits: [environments]}]`, { "web.yaml": WEB }),
  ],
  [
    "an optional file on the deploy host is passed over",
    shop(`${prod("missingFileHandler: Warn, values: [/etc/facts.yaml, prod.yaml]")}---\n${WEB}`),
  ],
  [
    "so is a release's",
    shop(`${prod()}---\nmissingFileHandler: Warn\n${WEB.replace("values: [", "values: [/etc/facts.yaml, ")}`),
  ],
])("%s", async (_, files) => {
  expect((await reviewOf(files, { "prod.yaml": "disk: false" })).introduced).toEqual([deletes("web")]);
});

test("a bare `no` is text, except in a state that only helmfile 0.x takes", async () => {
  const valuesWith = async (separator) =>
    (await sourceOf(shop(`${prod()}${separator}${WEB}`, { "prod.yaml": "disk: no" }))).values[0].text;
  expect(await valuesWith("---\n")).toBe("persistence: true");
  expect(await valuesWith("")).toBe("persistence: false");
});

test.each([
  ["a state value that is null", "{{ .Values.disk }}", /^<no value>$/],
  ["a derived password", '{{ derivePassword 1 "long" (requiredEnv "MASTER") "web" "admin" }}', /^supplied/],
])("a values template may print %s", async (_, template, expected) => {
  const files = shop(`${prod()}---\n${WEB}`, { "prod.yaml": "disk: null", "web.yaml.gotmpl": template });
  expect((await sourceOf(files)).values[0].text).toMatch(expected);
});

test("braces in the inline values of a plain state are the chart's", async () => {
  const state = "releases: [{name: web, chart: charts/web, values: [{mode: '{{ `a` }}'}]}]";
  expect((await sourceOf(shop(state))).values[0].text).toBe('{"mode":"{{ `a` }}"}');
});

test("a key that only the deploy host's file can set is supplied, and the release says so", async () => {
  const state = `${prod("missingFileHandler: Warn, values: [/etc/facts.yaml]")}---\n${WEB}`;
  const { values, gaps } = await sourceOf(shop(state, { "web.yaml.gotmpl": "mode: {{ .Values.site.mode }}" }));
  expect(values[0].text).toMatch(/^mode: supplied/);
  expect(gaps).toMatchObject([{ reason: expect.stringContaining("`/etc/facts.yaml`") }]);
});

test.each([
  ["as it is spelled", "1.10", {}, "1.10"],
  ["from the lock file", "~1.2", { "helmfile.lock": "dependencies: [{name: web, version: 1.2.3}]" }, "1.2.3"],
  [
    "as stated, where the lock is stale",
    "~1.3",
    { "helmfile.lock": "dependencies: [{name: web, version: 1.2.3}]" },
    "~1.3",
  ],
])("a version is taken %s", async (_, stated, files, version) => {
  const state = `repositories: [{name: a, url: "https://charts.example"}]\nreleases: [{name: b, chart: a/web, version: ${stated}}]`;
  expect((await sourceOf({ "helmfile.yaml": state, ...files })).chart).toMatchObject({ kind: "remote", version });
});

test("an entry's selectors pick among the nested releases", async () => {
  const { lines } = await catalogOf({
    ...webChart(),
    "helmfile.yaml": "helmfiles: [{path: all.yaml, selectors: ['tier=front,name!=c']}]",
    "all.yaml": `releases:
- {name: a, chart: charts/web, labels: {tier: front}}
- {name: b, chart: charts/web}
- {name: c, chart: charts/web, labels: {tier: front}}`,
  });
  expect(lines).toEqual(["default/a charts/web"]);
});
