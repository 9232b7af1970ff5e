import { expect, test } from "vitest";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { deletes, webChart } from "../support/web-chart.ts";

const state = (fields, before = "environments: {staging: {}}") => ({
  ...webChart(),
  "helmfile.yaml.gotmpl": `${before}\n---\nreleases:\n- name: site\n  chart: charts/web\n  ${fields}\n`,
  "envs/staging.json": "{}",
});
const BY_NAME = "values: ['envs/{{ .Environment.Name }}.json']";
const DEFAULT_FILE = { "envs/default.json": "{}" };
const environments = async (files) => (await catalogOf(files)).releases.map(({ id }) => id.environment ?? "default");

test("the default environment is reviewed where a file is there for it alone", async () => {
  const { introduced } = await reviewOf(
    { ...state(BY_NAME), ...DEFAULT_FILE },
    { "envs/default.json": "persistence: false" },
  );
  expect(introduced).toEqual([deletes("site")]);
});

test("and where the state tests for it", async () => {
  const files = state('values: [{persistence: {{ eq .Environment.Name "default" }} }]');
  expect(await environments(files)).toEqual(["staging", "default"]);
});

test.each([
  ["lacks its file", state(BY_NAME)],
  ["may lack its file", state(`${BY_NAME}\n  missingFileHandler: Warn`)],
  ["is the same in every one", state("namespace: shop")],
  ["only names things after it", state("namespace: shop-{{ .Environment.Name }}")],
  ["refuses it", state('{{ if eq .Environment.Name "default" }}{{ fail "pick one" }}{{ end }}')],
  ["needs a named one's values", state("namespace: {{ .Values.to }}", "environments: {staging: {values: [to: a]}}")],
])("a state that %s has only its named environments", async (_, files) => {
  expect(await environments(files)).toEqual(["staging"]);
});

test("a file of a default environment that cannot work is unread", async () => {
  const base = {
    ...state("values: ['envs/{{ .Environment.Name }}.json', '{{ .Environment.Name }}.json']"),
    "staging.json": "{}",
  };
  const { unreadPaths } = await reviewOf({ ...base, ...DEFAULT_FILE }, { "envs/default.json": "persistence: false" });
  expect(unreadPaths).toEqual(["envs/default.json"]);
});

test.each([
  ["helmDefaults", "", "{}", "a", "values-and-defaults"],
  ["helmDefaults ahead of the environment", "", "{kubeContext: b}", "a", "values-and-defaults"],
  ["the release", "kubeContext: c\n  reuseValues: false", "{kubeContext: b}", "c", "nothing"],
])("`kubeContext` and `reuseValues` can come from %s", async (_, fields, environment, destination, reuses) => {
  const before = `helmDefaults: {kubeContext: a, reuseValues: true}\nenvironments: {staging: ${environment}}`;
  const [{ source }] = (await catalogOf(state(fields, before))).releases;
  expect(source).toMatchObject({ definition: { destination }, options: { reuses } });
});

test.each([
  ['now | date "150405.000000000"', /^supplied/],
  ['now | dateModify "1h" | unixEpoch', /^supplied/],
  ["randAlphaNum 8", /^supplied/],
  ['(genCA "a" 1).Cert', /^supplied/],
  ["(now).Year", /^2222$/],
  ['toDate "2006-01-02" "2020-06-15" | date "Jan 2006"', /^Jun 2020$/],
])("`%s` in a values template is the same on both sides", async (action, expected) => {
  const files = { ...state("values: [a.yaml.gotmpl]"), "a.yaml.gotmpl": `{{ ${action} }}` };
  const [{ source }] = (await catalogOf(files)).releases;
  expect(source.values[0].text).toMatch(expected);
});
