// What helm-controller and source-controller make of a change to a HelmRelease or its chart.
import { describe, expect, test } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { documents, fluxKustomization, helmRelease, holder } from "../support/gitops.ts";
import { configMap, manifest } from "../support/objects.ts";
import { deletes, webChart } from "../support/web-chart.ts";

const cluster = (objects, spec = {}) => ({
  ...webChart(),
  ...chartNamed("web", "1.0.0"),
  "clusters/home/apps.yaml": documents(fluxKustomization("apps", "./apps", spec)),
  "apps/web.yaml": documents(...objects),
});
const chartNamed = (name, version) => ({
  "charts/web/Chart.yaml": `apiVersion: v2\nname: ${name}\nversion: ${version}\n`,
});
const web = (spec = {}, ...more) => ({ "apps/web.yaml": documents(helmRelease("web", spec), ...more) });
const fluxIs = (version) => ({ ".github/chart-drift.yml": `deployers: {flux: "${version}"}` });
const BASE = cluster([helmRelease("web")]);
const NEXT_VERSION = chartNamed("web", "1.1.0");
const BY_REVISION = { chart: { spec: { ...helmRelease("web").spec.chart.spec, reconcileStrategy: "Revision" } } };

describe("Flux uninstalls first", () => {
  test("for a chart of another name, unless told to update in place", async () => {
    const renamed = await reviewOf(BASE, chartNamed("store", "1.0.0"));
    expect(renamed.introduced).toContain(deletes("web"));
    expect(renamed.notes.join()).toContain("Flux 2.9 was assumed, the newest");
    const inPlace = web({ upgrade: { chartNameChangeStrategy: "InPlaceUpdate" } });
    expect((await reviewOf(BASE, { ...chartNamed("store", "1.0.0"), ...inPlace })).introduced).toEqual([]);
  });

  test.each([{ storageNamespace: "records" }, { releaseName: "store" }])(
    "for %j, even without pruning",
    async (spec) => {
      const report = await reviewOf(cluster([helmRelease("web")], { prune: false }), web(spec));
      expect(report.releases.flatMap(({ effects }) => effects.recreated ?? effects.created)).toContainEqual(
        expect.stringMatching(/^Deployment/),
      );
      expect(report.introduced).toContain(deletes("web"));
    },
  );
});

describe("a chart from git whose version stays", () => {
  const NO_CLAIM = { "charts/web/templates/claim.yaml": null };

  test("is judged as what its next version ships", async () => {
    expect((await reviewOf(BASE, NO_CLAIM)).introduced).toEqual([deletes("web"), "warning not-deployed"]);
    expect((await reviewOf(BASE, { ...NO_CLAIM, ...NEXT_VERSION })).introduced).toEqual([deletes("web")]);
  });

  test("gets new values with its old templates", async () => {
    const claim = BASE["charts/web/templates/claim.yaml"].replace("persistence", "disk");
    const head = { "charts/web/templates/claim.yaml": claim, ...web({ values: { persistence: false, disk: true } }) };
    const report = await reviewOf(BASE, head);
    expect(report.introduced).toContain(deletes("web"));
    expect(report.releases.map(({ effects }) => effects.deleted)).toEqual([["PersistentVolumeClaim/web-data"]]);
  });

  test("by Revision has the commit in its version, which a label cannot hold", async () => {
    const labelled = { ...configMap({}, "chart"), metadata: { name: "chart", labels: { v: "v{{ .Chart.Version }}" } } };
    const head = { "charts/web/templates/chart.yaml": manifest(labelled) };
    expect((await reviewOf({ ...BASE, ...web(BY_REVISION) }, head)).introduced).toEqual(["error upgrade-fails chart"]);
  });
});

test("a key that a template repeats stops the release", async () => {
  const twice = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: twice}\ndata:\n  a: one\n  a: two\n";
  const { findings } = await reviewOf(BASE, { ...NEXT_VERSION, "charts/web/templates/twice.yaml": twice });
  expect(findings).toMatchObject([{ rule: "render-fails", file: { path: "charts/web/templates/twice.yaml" } }]);
});

test.each([
  ["2.9", undefined, true],
  ["2.9", "nohooks", false],
  ["2.7", undefined, false],
])("under Flux %s with the strategy %s, that a post-renderer reaches hooks is %s", async (version, strategy, fails) => {
  const hook = { ...configMap({}), metadata: { name: "hook", annotations: { "helm.sh/hook": "pre-upgrade" } } };
  const patch = JSON.stringify([{ op: "add", path: "/metadata/labels", value: { a: "not valid" } }]);
  const postRenderers = [{ kustomize: { patches: [{ target: { name: "hook" }, patch }] } }];
  const base = { ...BASE, ...fluxIs(version), "charts/web/templates/hook.yaml": manifest(hook) };
  const report = await reviewOf(base, web({ postRenderers, postRenderStrategy: strategy }));
  expect(report.introduced).toEqual(fails ? ["error upgrade-fails hook"] : []);
});

test.each([
  ["wins over inline values", [], true],
  ["loses where an earlier entry sets its parent", [{ kind: "ConfigMap", name: "tags" }], false],
])("a nested targetPath %s", async (_, earlier, wins) => {
  const valuesFrom = [...earlier, { kind: "ConfigMap", name: "tags", valuesKey: "tag", targetPath: "image.tag" }];
  const of = (tag) =>
    web(
      { valuesFrom, values: { image: { tag: "inline" } } },
      holder("ConfigMap", "tags", { tag, "values.yaml": "image: {tag: earlier}" }),
    );
  const { releases } = await reviewOf({ ...BASE, ...of("one") }, of("two"));
  expect(releases.map(({ effects }) => effects.changed)).toEqual([wins ? ["Deployment/web"] : []]);
});

test.each([
  [{}, ["error upgrade-fails widgets.example.com"]],
  [{ serverSideApply: "disabled" }, []],
  [{ serverSideApply: "disabled", crds: "CreateReplace" }, ["error upgrade-fails widgets.example.com"]],
  [{ crds: "Skip" }, []],
])("with the upgrade %j, dropping a stored version in crds/ gives %j", async (upgrade, introduced) => {
  const names = { kind: "Widget", plural: "widgets" };
  const definitionOf = (name) => ({
    "charts/web/crds/widgets.yaml": manifest({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "widgets.example.com" },
      spec: { group: "example.com", scope: "Namespaced", names, versions: [{ name, served: true, storage: true }] },
    }),
  });
  const base = { ...BASE, ...web({ upgrade }), ...definitionOf("v1") };
  const report = await reviewOf(base, { ...NEXT_VERSION, ...definitionOf("v2") });
  expect(report.introduced.filter((it) => it.includes("upgrade-fails"))).toEqual(introduced);
});

test("a suspension is a warning when it is new, and a notice after that", async () => {
  const suspended = (values) => web({ suspend: true, values });
  expect((await reviewOf(BASE, suspended({}))).introduced).toEqual(["warning not-deployed"]);
  const later = await reviewOf(cluster([helmRelease("web")], { suspend: true }), web({ values: { mode: "slow" } }));
  expect(later.findings).toMatchObject([{ rule: "not-deployed", severity: "notice", origin: "existing" }]);
});

test("values that leave the repository, or lose their key, stop the release", async () => {
  const of = (name, key) =>
    web({ valuesFrom: [{ kind: "ConfigMap", name: "values" }] }, holder("ConfigMap", name, { [key]: "mode: a" }));
  const base = { ...BASE, ...of("values", "values.yaml") };
  expect((await reviewOf(base, of("other", "values.yaml"))).introduced).toContain("error definition-refused");
  expect((await reviewOf(base, of("values", "other.yaml"))).introduced).toContain("error definition-refused");
});

test("a chart that outlives its release is not guessed to be another", async () => {
  const report = await reviewOf(cluster([helmRelease("web", {}, { namespace: "default" })]), {
    "apps/web.yaml": documents(holder("ConfigMap", "other", {})),
  });
  expect(report.introduced).toContain(deletes("web"));
  expect(report.releases.filter(({ guessed }) => guessed)).toEqual([]);
});
