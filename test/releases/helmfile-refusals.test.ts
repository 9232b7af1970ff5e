import { expect, test } from "vitest";
import { catalogAt } from "../../src/releases/catalog.ts";
import { reviewOf, runOn, shopRepository } from "../support/catalog.ts";
import { REFUSED_STATES } from "../support/helmfile-refusals.ts";
import { webChart } from "../support/web-chart.ts";

async function refusalsIn(files) {
  const repository = shopRepository({ "echo/Chart.yaml": "apiVersion: v2\nname: echo\nversion: 1.0.0", ...files });
  return (await catalogAt(await runOn(repository), repository.git("rev-parse", "HEAD"))).refusals;
}

const state = (fields, before = "") => ({
  "helmfile.yaml": `${before}releases:\n- name: web\n  chart: charts/web\n  ${fields}\n`,
});
const refusals = ({ findings }) =>
  findings.flatMap(({ rule, origin, severity }) => (rule === "definition-refused" ? `${origin} ${severity}` : []));

test.each(REFUSED_STATES)("%s is refused", async (_, files, words, isCertain) => {
  expect(await refusalsIn(files)).toMatchObject([{ reason: expect.stringContaining(words), isCertain }]);
});

test.each([
  ["another tool's file", { "helmwave.yml": "project: a\nreleases: [{name: web, chart: ./echo, tags: [a]}]" }],
  [
    "a state for any environment, with no file for `default`",
    {
      "helmfile.yaml.gotmpl":
        "environments:\n  {{ .Environment.Name }}:\n    values: [envs/{{ .Environment.Name }}.yaml]\n---\ntemplates: {default: {}}\nreleases: []",
    },
  ],
  [
    "a missing key behind a guard",
    { "helmfile.yaml.gotmpl": 'releases: []\n{{ if hasKey .Values "a" }}namespace: {{ .Values.a }}{{ end }}' },
  ],
  [
    "a state in an environment that it lacks",
    {
      "helmfile.yaml": "environments: {a: {}, b: {}}\n---\nhelmfiles: [one.yaml.gotmpl]",
      "one.yaml.gotmpl": "environments: {a: {values: [{to: a}]}}\n---\nnamespace: {{ .Values.to }}",
    },
  ],
  [
    "a key that a file on the deploy host may set",
    {
      "helmfile.yaml.gotmpl":
        "environments: {a: {missingFileHandler: Warn, values: [/etc/a.yaml]}}\n---\nkubeVersion: {{ .Values.b }}\nreleases: []",
    },
  ],
])("%s is not refused", async (_, files) => {
  expect(await refusalsIn(files)).toEqual([]);
});

test("a change that stops the state fails the check, and takes no release for deleted", async () => {
  const report = await reviewOf({ ...webChart(), ...state("") }, state("name: again\n  values: ["));
  expect(report).toMatchObject({ conclusion: "failure", introduced: ["error definition-refused"] });
});

test("an old refusal blocks nothing, wherever its line moves", async () => {
  const head = state("values: [{mode: slow}]\n  timeout: 10m");
  const report = await reviewOf({ ...webChart(), ...state("timeout: 10m") }, head);
  expect(refusals(report)).toEqual(["existing error"]);
  expect(report.findings[0].file).toEqual({ path: "helmfile.yaml", line: 5 });
});

test("an environment that was already refused is not held against a change to another", async () => {
  const environments = "environments: {prod: {}, local: {values: [mine.yaml]}}\n---\n";
  const base = { ...webChart(), ...state("values: [web.yaml]", environments), "web.yaml": "mode: fast" };
  expect(await refusalsIn(base)).toMatchObject([{ environment: "local" }]);
  expect(refusals(await reviewOf(base, { "web.yaml": "mode: slow" }))).toEqual([]);
});

test("what only helmfile 0.x takes is a warning, unless base shows that it is in use", async () => {
  const legacy = (wait) => state(`wait: {{ ${wait} }}`);
  expect(refusals(await reviewOf({ ...webChart(), ...state("") }, legacy(true)))).toEqual(["introduced warning"]);
  const another = { "other/helmfile.yaml": "releases: [{name: {{ `b` }}, chart: ../charts/web}]" };
  expect(refusals(await reviewOf({ ...webChart(), ...legacy(true) }, { ...legacy(false), ...another }))).toEqual([]);
});
