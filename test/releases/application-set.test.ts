import { expect, test } from "vitest";
import { catalogOf, ORIGIN, reviewOf } from "../support/catalog.ts";
import { applicationSet, documents, holder } from "../support/gitops.ts";
import { deletes, webChart } from "../support/web-chart.ts";

const GO = { goTemplate: true };
const list = (...elements) => ({ list: { elements } });
const git = (settings) => ({ git: { repoURL: ORIGIN, revision: "HEAD", ...settings } });
const FILES = {
  ...webChart(),
  "teams/Red_Team/config.json": '{"team": {"size": 10000000}}',
  "teams/blue/config.json": '{"team": {"size": 2}}',
  "teams/old/README.md": "",
};
const withSet = (...args) => ({ ...FILES, "set.yaml": documents(applicationSet(...args)) });
const namesOf = async (files) => (await catalogOf(files)).releases.map(({ id }) => id.name);
const TEAMS = git({ directories: [{ path: "teams/*" }, { path: "teams/old", exclude: true }] });
const CONFIGS = git({ files: [{ path: "teams/**/config.json" }] });

test.each([
  ["a list", [list({ id: "a" }, { id: "b" })], "web-{{id}}", "web-{{ .id }}", ["web-a", "web-b"]],
  [
    "folders",
    [TEAMS],
    "{{path[0]}}-{{ path.basenameNormalized }}",
    "{{ index .path.segments 0 }}-{{ .path.basename | normalize }}",
    ["teams-red-team", "teams-blue"],
  ],
  ["files", [CONFIGS], "size-{{team.size}}", "size-{{ .team.size }}", ["size-10000000", "size-2"]],
  [
    "a matrix",
    [{ matrix: { generators: [list({ id: "a" }, { id: "b" }), list({ m: "x" })] } }],
    "{{id}}-{{m}}",
    "{{.id}}-{{.m}}",
    ["a-x", "b-x"],
  ],
  [
    "a merge",
    [
      {
        merge: {
          mergeKeys: ["id"],
          generators: [list({ id: "a", m: "x" }, { id: "b", m: "x" }), list({ id: "b", m: "w" }, { id: "c", m: "z" })],
        },
      },
    ],
    "{{id}}-{{m}}",
    "{{.id}}-{{.m}}",
    ["a-x", "b-w"],
  ],
  [
    "a selector",
    [
      {
        ...list({ id: "a" }, { id: "b" }),
        selector: { matchExpressions: [{ key: "id", operator: "NotIn", values: ["a"] }] },
      },
    ],
    "{{id}}",
    "{{.id}}",
    ["b"],
  ],
])("%s gives the same Applications in both syntaxes", async (_, generators, plain, go, names) => {
  expect(await namesOf(withSet(generators, plain, {}))).toEqual(names);
  expect(await namesOf(withSet(generators, go, {}, GO))).toEqual(names);
});

test("the second generator of a matrix may use the first one's parameters", async () => {
  const generators = [
    list({ team: "blue" }),
    git({ files: [{ path: "teams/{{ .team }}/config.json" }], values: { id: "{{ .path.basename }}" } }),
  ];
  expect(await namesOf(withSet([{ matrix: { generators } }], "web-{{ .values.id }}", {}, GO))).toEqual(["web-blue"]);
});

test("a change to a generator's file reviews that Application, through templatePatch", async () => {
  const templatePatch = "{{ if .bare }}\nspec: {source: {helm: {values: 'persistence: false'}}}\n{{ end }}";
  const files = withSet([CONFIGS], "{{ .path.basenameNormalized }}", {}, { ...GO, templatePatch });
  const report = await reviewOf(files, { "teams/blue/config.json": '{"bare": true}' });
  expect(report).toMatchObject({ reviewed: ["shop/blue"], introduced: [deletes("blue")], unread: [] });
});

test.each([
  [{}, "failure"],
  [{ syncPolicy: { preserveResourcesOnDeletion: true } }, "neutral"],
])("with %j, an element that goes is a %s", async (spec, conclusion) => {
  const of = (...names) => withSet([list(...names.map((id) => ({ id })))], "{{id}}", {}, spec);
  expect(await reviewOf(of("a", "b"), of("a"))).toMatchObject({ conclusion, reviewed: ["shop/b"] });
});

test("clusters come from their Secrets in the repository", async () => {
  const cluster = (name, tier) => {
    const secret = holder("Secret", name, { name, server: `https://${name}`, config: "canary" }, "argocd");
    return {
      ...secret,
      metadata: { ...secret.metadata, labels: { "argocd.argoproj.io/secret-type": "cluster", tier } },
    };
  };
  const clusters = { "clusters.yaml": documents(cluster("eu", "live"), cluster("lab", "trial")) };
  const of = (settings) => ({ ...withSet([{ clusters: settings }], "web-{{name}}", {}), ...clusters });
  expect(await namesOf(of({ selector: { matchLabels: { tier: "live" } } }))).toEqual(["web-eu"]);
  expect(await namesOf(of({}))).toEqual(["web-in-cluster", "web-eu", "web-lab"]);
});

const MANY = list(...Array.from({ length: 50 }, (_, id) => ({ id })));

test.each([
  ["pull requests", [{ pullRequest: {} }], "{{number}}", {}, "`pullRequest` generator needs facts"],
  ["too many Applications", [{ matrix: { generators: [MANY, MANY] } }], "{{.id}}", GO, "more than 2000"],
  ["a missing key", [list({ id: "a" })], "{{ .m }}", GO, "a key that does not exist"],
  ["a missing parameter", [list({ id: "a" })], "{{m}}", {}, "a parameter that it is not given"],
  ["a function that reads the environment", [list({ id: "a" })], '{{ env "HOME" }}', GO, "calls `env`"],
])("a set with %s is refused, and what it names is unread", async (_, generators, name, spec, reason) => {
  const files = withSet(generators, name, {}, spec);
  expect((await catalogOf(files)).unfollowed).toEqual([expect.stringMatching(new RegExp(`^set.yaml: .*${reason}`))]);
  const report = await reviewOf(files, {
    "charts/web/values.yaml": "persistence: true\nmode: slow\nimage: {tag: latest}",
  });
  expect(report).toMatchObject({ conclusion: "neutral", unreadPaths: ["charts/web/values.yaml"] });
});
