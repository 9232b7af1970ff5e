// What kustomize-controller and Flux Operator apply, and what stops them.
import { describe, expect, test } from "vitest";
import { catalogOf, ORIGIN, reviewOf, shopRepository } from "../support/catalog.ts";
import { documents, fluxKustomization, fluxSource, helmRelease, holder, kustomization } from "../support/gitops.ts";
import { claim } from "../support/objects.ts";
import { deletes, webChart } from "../support/web-chart.ts";

const variable = (name) => `\${${name}}`;
const apps = (spec = {}) => ({ "clusters/home/apps.yaml": documents(fluxKustomization("apps", "./apps", spec)) });
const applying = (...objects) => ({ "apps/all.yaml": documents(...objects) });
const settings = (entries) => holder("ConfigMap", "settings", entries);
const BASE = { ...apps(), ...applying(settings({ a: "1" })) };
const REGION = { postBuild: { substitute: { REGION: "north" } } };
const refusalsIn = ({ findings }) =>
  findings.filter(({ rule }) => rule === "definition-refused").map(({ severity, message }) => `${severity} ${message}`);

describe("a Kustomization applies nothing", () => {
  test.each([
    ["lacks a namespace", applying({ ...settings({}), metadata: { name: "settings" } }), "has no namespace"],
    ["misspells a field", applying(helmRelease("web", { valeus: {} })), "`spec.valeus`"],
    ["repeats a key", { "apps/all.yaml": `${BASE["apps/all.yaml"]}data: {b: two}\n` }, "repeats a key"],
    ["counts in days", apps({ interval: "1d" }), "no duration"],
    ["is no manifest", { "apps/values.yaml": "mode: fast\n" }, "is no manifest"],
    ["takes its folder away", { "apps/all.yaml": null }, "`apps` does not exist"],
    ["breaks the root", { "clusters/home/kustomization.yaml": kustomization({ resources: ["no.yaml"] }) }, "build"],
  ])("where a change %s", async (_, head, words) => {
    const [refusal] = refusalsIn(await reviewOf({ ...webChart(), ...BASE }, head));
    expect(refusal).toMatch(/^error Flux applies nothing of /);
    expect(refusal).toContain(words);
  });

  test("where an API is gone, which is sure only if the version of Flux is known", async () => {
    const head = applying({ ...helmRelease("web"), apiVersion: "helm.toolkit.fluxcd.io/v2beta2" });
    const base = { ...webChart(), ...BASE };
    expect(refusalsIn(await reviewOf(base, head))).toEqual([expect.stringMatching(/^warning .*Flux 2.8 removed/)]);
    const known = { ...base, ".github/chart-drift.yml": 'deployers: {flux: "2.8"}' };
    expect(refusalsIn(await reviewOf(known, head))).toEqual([expect.stringMatching(/^error .*Flux 2.8 removed/)]);
  });

  test("where a variable has no value, since 2.9", async () => {
    const head = applying(settings({ a: variable("REGOIN") }));
    const base = { ...BASE, ...apps(REGION) };
    expect(refusalsIn(await reviewOf(base, head))).toEqual([expect.stringMatching(/^error .*`REGOIN`/)]);
    const older = { ...base, ".github/chart-drift.yml": 'deployers: {flux: "2.8"}' };
    expect(refusalsIn(await reviewOf(older, head))).toEqual([expect.stringMatching(/^warning .*`REGOIN`/)]);
  });
});

test("with no variables at all, nothing is substituted unless the strategy says so", async () => {
  const head = applying(settings({ a: variable("HOME") }));
  expect((await reviewOf({ ...BASE, ...apps({ postBuild: {} }) }, head)).introduced).toEqual([]);
  const always = { ...BASE, ...apps({ postBuild: { substituteStrategy: "Always" } }) };
  expect((await reviewOf(always, head)).introduced).toContain("error definition-refused");
});

test("commonMetadata reaches every object", async () => {
  const report = await reviewOf(BASE, apps({ commonMetadata: { labels: { team: "shop" } } }));
  expect(report).toMatchObject({ unread: [], releases: [{ effects: { changed: ["ConfigMap/settings"] } }] });
});

test.each([
  [{}, ["error upgrade-fails data"]],
  [{ "kustomize.toolkit.fluxcd.io/ssa": "IfNotPresent" }, []],
  [{ "kustomize.toolkit.fluxcd.io/reconcile": "disabled" }, []],
  [{ "kustomize.toolkit.fluxcd.io/force": "Enabled" }, ["error pending-deletion data"]],
])("with the marks %j, an immutable change gives %j", async (annotations, introduced) => {
  const of = (storageClassName) => {
    const { spec, ...rest } = claim({ metadata: { name: "data", namespace: "shop", annotations } });
    return applying({ ...rest, spec: { ...spec, storageClassName } });
  };
  expect((await reviewOf({ ...apps(), ...of("fast") }, of("slow"))).introduced).toEqual(introduced);
});

describe("a source", () => {
  const sourceRef = { kind: "GitRepository", name: "stable", namespace: "shop" };
  const following = (ref) => ({
    ...apps({ sourceRef }),
    "clusters/home/source.yaml": documents(
      fluxSource("GitRepository", "stable", { url: "https://github.com/acme/shop.git", ref }),
    ),
  });

  test("that is pinned to a tag deploys what the tag holds", async () => {
    const repository = shopRepository({ ...BASE, ...following({ tag: "v1" }) });
    repository.git("tag", "v1");
    repository.commit(applying(settings({ a: "2" })));
    repository.git("tag", "v2");
    expect((await reviewOf(repository, applying(settings({ a: "3" })))).reviewed).toEqual([]);
    const { releases } = await reviewOf(repository, following({ tag: "v2" }));
    expect(releases).toMatchObject([{ name: "apps", effects: { changed: ["ConfigMap/settings"] } }]);
  });

  test("that follows another branch holds a change back", async () => {
    const report = await reviewOf({ ...BASE, ...following({ branch: "stable" }) }, applying(settings({ a: "2" })));
    expect(report).toMatchObject({ reviewed: ["flux-system/apps"], findings: [{ rule: "not-deployed" }] });
  });
});

test("the bootstrap Kustomization's own patches reach its children, and a patch for it is no cluster", async () => {
  const patchFor = (value) => ({
    "clusters/home/flux-system/patch.yaml": documents({
      ...fluxKustomization("flux-system", ""),
      spec: {
        patches: [
          {
            target: { name: "apps" },
            patch: JSON.stringify([{ op: "add", path: "/spec/postBuild", value: { substitute: { CLAIM: value } } }]),
          },
        ],
      },
    }),
  });
  const base = {
    ...webChart(),
    ...apps(),
    ...applying(helmRelease("web", { values: { persistence: variable("CLAIM") } })),
    ...patchFor("true"),
    "clusters/home/flux-system/sync.yaml": documents(fluxKustomization("flux-system", "./clusters/home")),
    "clusters/home/flux-system/kustomization.yaml": "resources: [sync.yaml]\npatches: [{path: patch.yaml}]\n",
  };
  expect(await reviewOf(base, patchFor("false"))).toMatchObject({ introduced: [deletes("web")], unread: [] });
});

describe("Flux Operator", () => {
  const ofOperator = (kind, spec) => ({
    apiVersion: "fluxcd.controlplane.io/v1",
    kind,
    metadata: { name: "flux", namespace: "flux-system" },
    spec,
  });
  const values = { persistence: "<< inputs.claim >>", mode: "{{ kept }}" };
  const set = (...inputs) => ({
    ...webChart(),
    ...apps(),
    ...applying(
      ofOperator("ResourceSet", { inputs, resources: [helmRelease("<< inputs.name | lower >>", { values })] }),
    ),
  });

  test("prunes the path that a FluxInstance syncs", async () => {
    const sync = {
      kind: "GitRepository",
      url: "https://github.com/acme/shop.git",
      ref: "refs/heads/main",
      path: "live",
    };
    const base = {
      ...webChart(),
      "live/flux.yaml": documents(ofOperator("FluxInstance", { sync })),
      "live/web.yaml": documents(helmRelease("web")),
    };
    expect((await reviewOf(base, { "live/web.yaml": null })).introduced).toContain(deletes("web"));
  });

  test("makes a ResourceSet's resources once for each input, and prunes them", async () => {
    const [web, admin] = ["Web", "Admin"].map((name) => ({ name, claim: true }));
    const { lines, releases } = await catalogOf(set(web, admin));
    expect(lines).toEqual(["shop/admin charts/web", "shop/web charts/web"]);
    expect(JSON.parse(releases[0].source.values[0].text)).toEqual({ persistence: true, mode: "{{ kept }}" });
    expect((await reviewOf(set(web, admin), set(admin))).introduced).toContain(deletes("web"));
  });

  test("refuses a ResourceSet with an input that lacks a key, and deletes nothing", async () => {
    const report = await reviewOf(set({ name: "web", claim: true }), set({ name: "web" }));
    expect(report.introduced).toEqual(["error definition-refused"]);
  });
});

describe("a Kustomization that a chart renders", () => {
  const root = (path) => ({
    "charts/root/Chart.yaml": "apiVersion: v2\nname: root\nversion: 1.0.0\n",
    "charts/root/values.yaml": `path: ${path}`,
    "charts/root/templates/apps.yaml": documents(fluxKustomization("apps", "PATH")).replace(
      "PATH",
      "{{ .Values.path }}",
    ),
    "go.sh": "helm upgrade --install root charts/root -n flux-system",
  });
  const stored = claim({ metadata: { name: "data", namespace: "shop" } });
  const files = { ...root("apps"), ...applying(stored), "other/all.yaml": documents(settings({ a: "1" })) };

  test.each([
    ["loses its claim", applying(settings({ a: "1" }))],
    ["gets another path from the chart's values", root("other")],
  ])("is reviewed when it %s", async (_, head) => {
    const report = await reviewOf(files, head);
    expect(report).toMatchObject({ introduced: ["error pending-deletion data"], unread: [] });
  });
});

test.each([
  ["flux-system", ["flux-system/apps"]],
  ["tenant", []],
])("with another repository's address, the source %s gives %j", async (name, reviewed) => {
  const source = fluxSource("GitRepository", name, { url: ORIGIN.replace("shop", "former"), ref: { branch: "main" } });
  const base = {
    ...BASE,
    ...apps({ sourceRef: { kind: "GitRepository", name, namespace: "shop" } }),
    "clusters/home/source.yaml": documents(source),
  };
  const report = await reviewOf(base, applying(settings({ a: "2" })));
  expect([report.reviewed, report.unreadPaths.length]).toEqual([reviewed, 1 - reviewed.length]);
});

test.each([
  ["with its own source", true, ["flux-system/media"]],
  ["without", false, []],
])("beside a bootstrapped cluster, a Kustomization that applies itself %s", async (_, hasSource, reviewed) => {
  const source = fluxSource("GitRepository", "flux-system", { url: ORIGIN, ref: { branch: "main" } });
  const roots = [fluxKustomization("start", "./media/flux"), fluxKustomization("media", "./media/apps")];
  const at = (a) => ({ "media/apps/all.yaml": documents(settings({ a })) });
  const base = { ...BASE, ...at("1"), "media/flux/sync.yaml": documents(...roots, ...(hasSource ? [source] : [])) };
  expect((await reviewOf(base, at("2"))).reviewed).toEqual(reviewed);
});
