import { execFileSync } from "node:child_process";
import { expect, test, vi } from "vitest";
import { parseAllDocuments } from "yaml";
import { withCharts } from "../../src/producers/kustomize/helm-charts.ts";
import { Tree } from "../../src/sources/git/tree.ts";
import { closureOf } from "../../src/sources/kustomize/closure.ts";
import { buildDocuments } from "../../src/sources/kustomize/documents.ts";
import { catalogOf, reviewOf, runOn, shopRepository } from "../support/catalog.ts";
import { chartRepository, serve } from "../support/chart-server.ts";
import { application, documents, fluxKustomization, holder, kustomization, PRUNING } from "../support/gitops.ts";
import { temporaryFolder } from "../support/repository.ts";

const hook = (name, event) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}, annotations: {helm.sh/hook: ${event}}}\n`;
const CHART = {
  "site/charts/web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
  "site/charts/web/values.yaml": "claim: true\na: default\nb: default\nnested: {c: default}\n",
  "site/charts/web/crds/thing.yaml":
    "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: things.acme.example}\n",
  "site/charts/web/templates/hooks.yaml": `${hook("before", "pre-upgrade")}---\n${hook("probe", "test")}`,
  "site/charts/web/templates/all.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  namespace: {{ .Release.Namespace }}
  values: {{ toJson .Values | quote }}
  upgrade: "{{ .Release.IsUpgrade }}"
  api: "{{ .Capabilities.APIVersions.Has "acme.example/v1" }} {{ eq .Capabilities.KubeVersion.Minor "21" }}"
{{- if .Values.claim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{- end }}
`,
  "site/one.yaml": "a: one\nb: null\nnested: {d: one}\n",
  "site/two.yaml": "nested: {c: two}\n",
};
const web = (fields = {}) => ({ name: "web", releaseName: "web", ...fields });
const site = (chart, fields = {}) => ({ "site/kustomization.yaml": kustomization({ helmCharts: [chart], ...fields }) });
const APPLICATION = { "apps/web.yaml": documents(application("web", { path: "site" }, PRUNING)) };
const patchOf = (name) => ({
  patch: documents({ ...holder("ConfigMap", name, { patched: "yes" }), metadata: { name } }),
});
const generator = (fields) =>
  documents({ apiVersion: "builtin", kind: "HelmChartInflationGenerator", metadata: { name: "a" }, ...web(fields) });
const inline = { a: "inline", nested: { c: "inline" } };
const nulls = { a: null, b: "inline", nested: { c: null, d: null } };
const above = (fields) => ({ "top/kustomization.yaml": kustomization({ resources: ["../site"], ...fields }) });

test.each([
  ["defaults", site({ name: "web" })],
  ["inline values over a file", site(web({ valuesFile: "one.yaml", valuesInline: inline }))],
  ["nulls over a file", site(web({ valuesFile: "one.yaml", valuesInline: nulls }))],
  ["nulls under a file", site(web({ valuesFile: "one.yaml", valuesInline: nulls, valuesMerge: "merge" }))],
  ["inline values under the defaults", site(web({ valuesInline: { ...inline, e: 1 }, valuesMerge: "merge" }))],
  [
    "inline values in a file's place",
    site(web({ valuesFile: "one.yaml", valuesInline: nulls, valuesMerge: "replace" })),
  ],
  ["additional files", site(web({ valuesInline: inline, additionalValuesFiles: ["one.yaml", "two.yaml"] }))],
  ["definitions, and no tests", site(web({ includeCRDs: true, skipTests: true }))],
  [
    "capabilities, and no hooks",
    site(web({ skipHooks: true, kubeVersion: "1.21.0", apiVersions: ["acme.example/v1"] })),
  ],
  ["a patch and a prefix", site(web(), { patches: [patchOf("web")], namePrefix: "new-" })],
  [
    "a generator in a file of its own",
    {
      "site/kustomization.yaml": kustomization({ namespace: "site", generators: ["more/web.yaml"] }),
      "site/more/web.yaml": generator({ valuesFile: "one.yaml", valuesInline: inline }),
    },
  ],
  ["its own namespace", site(web({ namespace: "own" }), { namespace: "site" })],
  ["the namespace of an overlay", { ...site(web()), ...above({ namespace: "top" }) }],
  ["the nearest namespace", { ...site(web(), { namespace: "site" }), ...above({ namespace: "top" }) }],
  [
    "a pulled chart in another home",
    {
      ...site(web({ repo: "https://charts.example", version: "1.0.0" }), { helmGlobals: { chartHome: "vendor" } }),
      "site/vendor/web-1.0.0/web": { link: "../../charts/web" },
    },
  ],
])("`helmCharts` give what `kustomize build --enable-helm` gives: %s", async (_, files) => {
  const repository = shopRepository({ ...CHART, ...files });
  const folder = files["top/kustomization.yaml"] ? "top" : "site";
  const flags = ["--enable-helm", `--helm-command=${process.env.HELM_BIN}`, "--load-restrictor=LoadRestrictionsNone"];
  const real = execFileSync(process.env.KUSTOMIZE_BIN, ["build", ...flags, folder], { cwd: repository.folder });

  const run = await runOn(repository);
  const tree = await Tree.open(run.git.store, repository.git("rev-parse", "HEAD"));
  const { closure } = await withCharts(run, await closureOf(tree, folder, {}, run.engine.limits), { apis: [] });
  const built = await buildDocuments(run, tree, closure);
  expect(built.documents.map(({ document }) => document)).toEqual(parseAllDocuments(`${real}`).map((it) => it.toJS()));
});

const DELETES = ["error pending-deletion data"];

test.each([
  ["inline values", site(web({ valuesFile: "one.yaml", valuesInline: { claim: false } }))],
  ["values file", { "site/one.yaml": "claim: false" }],
  ["defaults", { "site/charts/web/values.yaml": "claim: false" }],
])("a change to a chart's %s is reviewed with the Application, and with no guess", async (_, head) => {
  const base = { ...CHART, ...APPLICATION, ...site(web({ valuesFile: "one.yaml" })) };
  expect(await reviewOf(base, head)).toMatchObject({ reviewed: ["shop/web"], introduced: DELETES, unread: [] });
});

test("a chart beside Applications is reviewed, and they are still followed", async () => {
  const base = {
    ...CHART,
    ...site(web({ valuesFile: "one.yaml" }), { resources: ["child.yaml"], patches: [patchOf("web")] }),
    ...APPLICATION,
    "site/child.yaml": documents(application("child", { path: "child" })),
    "child/config.yaml": documents(holder("ConfigMap", "child", {})),
  };
  expect((await catalogOf(base)).withoutChart).toEqual(["shop/child child", "shop/web site"]);
  expect(await reviewOf(base, { "site/one.yaml": "claim: false" })).toMatchObject({ introduced: DELETES, unread: [] });
});

test("what is random, or comes from `lookup`, is no change", async () => {
  const secret = `apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nimmutable: true\nstringData:
  password: {{ (lookup "v1" "Secret" "shop" "login").data | default (randAlphaNum 16) | quote }}`;
  const base = { ...CHART, ...APPLICATION, ...site(web()), "site/charts/web/templates/secret.yaml": secret };
  const report = await reviewOf(base, site(web({ valuesInline: { a: "other" } })));
  expect(report).toMatchObject({ introduced: [], unread: [] });
  expect(JSON.stringify(report.diff)).toContain("ConfigMap");
  expect(JSON.stringify(report.diff)).not.toContain("login");
});

test("a chart that does not render fails the check", async () => {
  const head = { "site/charts/web/templates/hooks.yaml": "{{ .Values.no.such }}" };
  const report = await reviewOf({ ...CHART, ...APPLICATION, ...site(web()) }, head);
  expect(report.findings).toMatchObject([
    { rule: "render-fails", file: { path: "site/charts/web/templates/hooks.yaml" } },
  ]);
});

test("a chart is fetched only from a repository that the base branch names", async () => {
  vi.stubEnv("CHART_DRIFT_CACHE", temporaryFolder());
  const [named, other] = [await chartRepository(), await chartRepository()];
  const store = ({ url }, version) => site({ name: "store", repo: url, version });
  const base = { ...APPLICATION, ...store(named, "1.0.0") };
  expect((await reviewOf(base, store(named, "2.0.0"))).introduced).toEqual([
    expect.stringContaining("error pending-deletion"),
  ]);
  expect((await reviewOf(base, store(other, "2.0.0"))).waiting).toHaveLength(1);
  expect(other.requests).toEqual([]);
});

test("a chart that cannot be downloaded costs only what it holds", async () => {
  const { url } = await serve({}, "Basic private");
  const withChart = (resources) =>
    site({ name: "store", repo: url, version: "1.0.0" }, { resources, patches: [patchOf("store")] });
  const claim = CHART["site/charts/web/templates/all.yaml"].split(/---\n|\{\{- end/)[1];
  const report = await reviewOf(
    { ...APPLICATION, ...withChart(["claim.yaml"]), "site/claim.yaml": claim },
    withChart([]),
  );
  expect(report).toMatchObject({
    introduced: DELETES,
    unchecked: expect.stringContaining("its chart `store` is not rendered"),
  });
});

test("Flux cannot enable Helm", async () => {
  const base = {
    ...CHART,
    "clusters/home/site.yaml": documents(fluxKustomization("site", "./site")),
    "site/config.yaml": documents(holder("ConfigMap", "own", {})),
    "site/kustomization.yaml": "resources: [config.yaml]",
  };
  const report = await reviewOf(base, site(web(), { resources: ["config.yaml"] }));
  expect(report.introduced).toContain("error definition-refused");
});

test("a change to a chart's generator is reviewed", async () => {
  const base = {
    ...CHART,
    ...APPLICATION,
    "site/kustomization.yaml": "generators: [web.yaml]",
    "site/web.yaml": generator(),
  };
  const head = { "site/web.yaml": generator({ valuesInline: { claim: false } }) };
  expect(await reviewOf(base, head)).toMatchObject({ introduced: DELETES, unread: [] });
});
