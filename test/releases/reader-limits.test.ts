import { expect, onTestFinished, test } from "vitest";
import { parseYaml, startAliasBudget } from "../../src/kube/yaml.ts";
import { catalogOf } from "../support/catalog.ts";
import { webChart } from "../support/web-chart.ts";

const UPGRADE = "helm upgrade site charts/web";
const times = (count, line, between = "\n") => Array.from({ length: count }, (_, n) => line(n)).join(between);
const nested = (count, before, inner, after) => `${before.repeat(count)}${inner}${after.repeat(count)}`;
const script = (...lines) => ({ "x.sh": lines.join("\n") });
const makefile = (...lines) => ({ Makefile: lines.join("\n") });

test.each([
  ["thirty nested substitutions", script(`${UPGRADE} --set mode=${nested(30, "$(echo ", "a", ")")}`)],
  [
    "a chain of 5,000 targets",
    makefile(
      times(5000, (n) => `t${n}: t${n + 1}`),
      "t5000:",
      `\t${UPGRADE} --set mode=a`,
    ),
  ],
  ["150,000 prerequisites", makefile(`all: ${times(150_000, (n) => `t${n}`, " ")}`, `\t${UPGRADE} --set mode=a`)],
  ["2,000 negations", script(`[ ${"! ".repeat(2000)} a = a ] && ${UPGRADE} --set mode=a`)],
])("%s are followed", async (_, files) => {
  const { releases, unfollowed } = await catalogOf({ ...webChart(), ...files });
  expect(unfollowed).toEqual([]);
  expect(releases.map(({ source }) => source.set)).toEqual([[{ flag: "set", text: "mode=a" }]]);
});

const eightOf = (name) => times(8, () => name, ", ");
const states = (field) =>
  Object.fromEntries(
    Array.from({ length: 9 }, (_, n) => [
      n === 0 ? "helmfile.yaml" : `s${n}.yaml`,
      n === 8 ? "{}" : `${field}: [${eightOf(`s${n + 1}.yaml`)}]`,
    ]),
  );
const templates = times(9, (n) => `  t${n}: {inherit: [${n === 8 ? "" : eightOf(`{template: t${n + 1}}`)}]}`);
const doublingSteps = times(30, () => `  - run: echo "A=$A$A" >> $GITHUB_ENV`);

test.each([
  [
    "a doubled variable",
    script(
      "A=a",
      times(30, () => "A=$A$A"),
      UPGRADE,
    ),
    "200000 characters",
  ],
  [
    "a doubled array",
    script(
      "A=(a)",
      times(30, () => `A=("$\{A[@]}" "$\{A[@]}")`),
      UPGRADE,
    ),
    "10000 words",
  ],
  [
    "a doubled Make variable",
    makefile(
      "A := a",
      times(30, () => "A := $(A)$(A)"),
      `a:\n\t${UPGRADE} $(A)`,
    ),
    "limit of",
  ],
  [
    "a doubled empty one",
    makefile(
      "A :=",
      times(30, () => "A := $(A)$(A)"),
      `a:\n\t${UPGRADE} $(A)`,
    ),
    "200000 steps",
  ],
  ["a Make variable that names itself", makefile("A = $(A) a", `a:\n\t${UPGRADE} $(A)`), "200 levels"],
  [
    "a variable that each step doubles",
    { ".github/workflows/a.yml": `jobs:\n a:\n  steps:\n${doublingSteps}\n  - run: ${UPGRADE}` },
    "200000 characters",
  ],
  ["a path of 5,000 keys", script(`${UPGRADE} --set ${"a.".repeat(5000)}a=$A`), "30 keys"],
  ["a list of 150,000 items", script(`for a in ${"a ".repeat(150_000)}; do ${UPGRADE}; done`), "10000 words"],
  ["5,000 nested groups", script(nested(5000, "{ ", `${UPGRADE};`, " }")), "200 levels"],
  [
    "5,000 variables",
    script(
      times(5000, (n) => `A${n}=1`),
      UPGRADE,
    ),
    "2000 variables",
  ],
  ["bases that multiply", states("bases"), "200 files"],
  ["nested states that multiply", states("helmfiles"), "2000 states"],
  [
    "templates that multiply",
    {
      "helmfile.yaml": `templates:\n${templates}\nreleases: [{name: a, chart: charts/web, inherit: [{template: t0}]}]`,
    },
    "100 templates",
  ],
])("%s is refused, with the file and the limit", async (_, files, limit) => {
  const { unfollowed } = await catalogOf({ ...webChart(), ...files });
  const refusal = unfollowed.find((line) => line.includes(limit));
  expect(Object.keys(files)).toContain(refusal?.split(":")[0]);
});

test.each([
  ["lists", `a: &a [${times(30, () => "1", ",")}]\nb: [${times(30, () => "*a", ",")}]`],
  ["a long text", `a: &a ${"x".repeat(3200)}\nb: [${times(100, () => "*a", ",")}]`],
])("aliases of %s count over all documents of a review, and plain documents cost nothing", (_, document) => {
  const limits = { yamlDepth: 100, yamlNodes: 2000 };
  onTestFinished(() => startAliasBudget({ ...limits, yamlNodes: Number.POSITIVE_INFINITY }));
  startAliasBudget(limits);
  parseYaml(document, limits);
  expect(() => times(10, () => parseYaml(document, limits))).toThrow("with those read before");
  expect(parseYaml(`[${times(1500, () => "1", ",")}]`, limits)[0]).toHaveLength(1500);
  startAliasBudget(limits);
  expect(parseYaml(document, limits)).toHaveLength(1);
});
