import { describe, expect, test } from "vitest";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { applicationSet, documents, FINALIZED, holder } from "../support/gitops.ts";
import { deletes, webChart } from "../support/web-chart.ts";

const GO = { goTemplate: true };
const STRICT = { ...GO, goTemplateOptions: ["missingkey=error"] };
const A = { id: "a" };
const NO_CLAIM = { "charts/web/values.yaml": "persistence: false\nmode: fast\nimage: {tag: latest}\n" };
const list = (...elements) => ({ list: { elements } });
const set = (...args) => ({ "set.yaml": documents(applicationSet(...args)) });
const withSet = (...args) => ({ ...webChart(), ...set(...args) });
const namesOf = async (files) => (await catalogOf(files)).releases.map(({ id }) => id.name);

test.each([
  [
    "a matrix that disagrees",
    [{ matrix: { generators: [list(A), list({ id: "b" })] } }],
    "{{id}}",
    {},
    "disagree on `id`",
  ],
  ["a matrix of one", [{ matrix: { generators: [list(A)] } }], "{{id}}", {}, "two generators"],
  ["a merge key twice", [{ merge: { mergeKeys: ["id"], generators: [list(A, A), list(A)] } }], "{{id}}", {}, "twice"],
  ["a number in a list", [list({ ...A, size: 1 })], "{{id}}", {}, "must be text"],
  ["one name twice", [list(A, { id: "b" })], "a", {}, "more than once"],
  ["a default for a missing key", [list(A)], '{{ .m | default "a" }}', STRICT, "does not exist"],
  ["a malformed template", [list(A)], "{{ if .id }}", GO, "malformed"],
])("%s stops the set, and deletes nothing", async (_, generators, name, spec, why) => {
  const report = await reviewOf(withSet([list(A)], "{{id}}", {}), set(generators, name, {}, spec));
  expect(report.introduced).toEqual(["error definition-refused"]);
  expect(report.findings[0].message).toContain(why);
});

test.each([
  ["the first half of a matrix wins", [{ matrix: { generators: [list(A), list({ id: "b" })] } }], "{{ .id }}", GO],
  ["a missing key takes its default", [list(A)], '{{ .m | default "a" }}', GO],
  [
    "strict keys pass where they exist",
    [list({ x: A, all: [A] })],
    '{{ range $it := .all }}{{ if eq $.x.id $it.id "x.y" }}{{ .id }}{{ end }}{{ end }}{{ dig "no" "" . }}',
    STRICT,
  ],
  [
    "a generator's empty fields give way",
    [{ list: { elements: [A], template: { metadata: { name: "" } } } }],
    "{{ .id }}",
    GO,
  ],
])("with goTemplate, %s", async (_, generators, name, spec) => {
  expect(await namesOf(withSet(generators, name, {}, spec))).toEqual(["a"]);
});

test("a missing key in a value is printed as Go prints it", async () => {
  const { releases } = await catalogOf(withSet([list(A)], "a", { helm: { values: "mode: {{ .m }}" } }, GO));
  expect(releases[0].source.values).toMatchObject([{ text: "mode: <no value>" }]);
});

describe("a set's policy", () => {
  const policy = (applicationsSync) => ({ syncPolicy: { applicationsSync } });
  const BARE = { helm: { values: "persistence: false" } };
  const CREATES = withSet([list(A)], "{{id}}", {}, policy("create-only"));

  test("that only creates holds back the template's change, but not the chart's", async () => {
    const head = set([list(A)], "{{id}}", BARE, policy("create-only"));
    expect(await reviewOf(CREATES, head)).toMatchObject({ introduced: ["warning not-deployed"], unread: [] });
    expect((await reviewOf(CREATES, NO_CLAIM)).introduced).toEqual([deletes("a")]);
  });

  test("gives way to the controller's", async () => {
    const controller = documents(
      holder("ConfigMap", "argocd-cmd-params-cm", { "applicationsetcontroller.policy": "sync" }),
    );
    const head = set([list(A)], "{{id}}", BARE, policy("create-only"));
    expect((await reviewOf({ ...CREATES, "params.yaml": controller }, head)).introduced).toEqual([deletes("a")]);
  });

  test.each([
    ["create-update", "sync", true],
    ["sync", "create-update", false],
  ])("from %s to %s decides on an element that goes", async (before, after, isDeleted) => {
    const base = withSet([list(A, { id: "b" })], "{{id}}", {}, policy(before));
    const report = await reviewOf(base, set([list(A)], "{{id}}", {}, policy(after)));
    expect(report.introduced.includes(deletes("b"))).toBe(isDeleted);
  });

  test.each([
    [{}, true],
    [FINALIZED, false],
  ])("spares the Applications of a deleted set only with a finalizer: %j", async (more, isDeleted) => {
    const stated = applicationSet([list(A)], "{{id}}", {}, policy("create-only"));
    const base = { ...webChart(), "set.yaml": documents({ ...stated, metadata: { ...stated.metadata, ...more } }) };
    expect((await reviewOf(base, { "set.yaml": null })).introduced.includes(deletes("a"))).toBe(isDeleted);
  });
});

describe("with no cluster to ask", () => {
  const clusters = (tier) => [{ clusters: { selector: { matchLabels: { tier } } } }];

  test("one guessed cluster has the template reviewed", async () => {
    const source = {
      helm: { values: 'region: {{ .metadata.labels.region }}-{{ index .metadata.annotations "a/b" }}' },
    };
    const report = await reviewOf(withSet(clusters("live"), "{{ .metadata.labels.tier }}", source, STRICT), NO_CLAIM);
    expect(report).toMatchObject({ introduced: [deletes("live")], releases: [{ guessed: true }], unread: [] });
  });

  test("files that a cluster's name picks stay unread, and their absence is no fault", async () => {
    const files = withSet(clusters("live"), "web-{{name}}", { helm: { valueFiles: ["values-{{name}}.yaml"] } });
    const report = await reviewOf(
      { ...files, "charts/web/values-eu.yaml": "mode: a" },
      { "charts/web/values-eu.yaml": "mode: b" },
    );
    expect(report).toMatchObject({ conclusion: "neutral", introduced: [], unreadPaths: ["charts/web/values-eu.yaml"] });
    expect(report.unread[0].settleWith).not.toContain("unrelated");
  });

  test("a changed selector is unread", async () => {
    const report = await reviewOf(
      withSet(clusters("live"), "web-{{name}}", {}),
      set(clusters("trial"), "web-{{name}}", {}),
    );
    expect(report).toMatchObject({ conclusion: "neutral", introduced: [], unreadPaths: ["set.yaml"] });
  });
});
