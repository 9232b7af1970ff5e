import { describe, expect, test } from "vitest";
import { matchesGlob, pathMatcher } from "../../src/model/deployers/argocd-glob.ts";
import { catalogOf, ORIGIN, reviewOf } from "../support/catalog.ts";
import { application, documents, holder, kustomization, PRUNING } from "../support/gitops.ts";
import { claim, object } from "../support/objects.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { deletes, webChart } from "../support/web-chart.ts";

const app = (...args) => ({ "apps/web.yaml": documents(application("web", ...args)) });
const withApp = (...args) => ({ ...webChart(), ...app(...args) });
const onArgo = (argocd) => ({ [CONFIG_FILE]: `deployers: {argocd: "${argocd}"}` });
const releaseOf = async (files) => (await catalogOf(files)).releases[0];
const messagesOf = ({ findings }, wanted) =>
  findings.filter(({ rule }) => rule === wanted).map(({ message }) => message);
const EXTRA = documents(holder("ConfigMap", "extra", { a: "1" }));
const CLAIM = { ...claim(), metadata: { name: "web-data" } };
const REFUSED = "error definition-refused";

test.each([
  ["**/*.yaml", "a.yaml", false],
  ["*.yaml", "deep/a.yaml", true],
  ["{a,b/*}.yaml", "b/c.yaml", true],
  ["[!a]?.yaml", "b1.yaml", true],
  ["a+b.(yaml)", "a+b.(yaml)", true],
  ["{a", "a", false],
])("the glob %s on %s is %s", (pattern, text, expected) => expect(matchesGlob(pattern, text)).toBe(expected));

test.each([
  ["apps/*", true],
  ["apps/**", true],
  ["**", false],
  ["./apps/*", false],
  ["apps/*/", false],
  ["apps/{web,db}", false],
])("the directory pattern %s on apps/web is %s", (pattern, expected) =>
  expect(pathMatcher(pattern)("apps/web")).toBe(expected),
);

describe("the tool", () => {
  const BESIDE = {
    "charts/web/kustomization.yaml": kustomization({ resources: ["extra.yaml"] }),
    "charts/web/extra.yaml": EXTRA,
  };

  test("is Kustomize where a kustomization lies beside the chart", async () => {
    expect((await reviewOf(withApp(), BESIDE)).introduced).toContain(deletes("web"));
  });

  test.each([
    [{ helm: { releaseName: "web" } }, BESIDE],
    [{ directory: { recurse: false }, kustomize: {} }, {}],
  ])("is Helm with %j", async (source, more) => {
    expect((await catalogOf({ ...withApp(source), ...more })).lines).toEqual(["shop/web charts/web"]);
  });

  test("is that Helm for a configured chart too", async () => {
    const config = 'deployers: {argocd: "3.4"}\nreleases: [{chart: charts/web, deployer: argocd}]';
    expect((await releaseOf({ ...webChart(), [CONFIG_FILE]: config })).source.target.likelyHelm).toBe(3);
  });

  test("is the Helm that this version of Argo CD has", async () => {
    const [newest, older] = [await releaseOf(withApp()), await releaseOf({ ...withApp(), ...onArgo("3.4") })];
    expect([newest.source.target.likelyHelm, older.source.target.likelyHelm]).toEqual([4, 3]);
    expect([newest.source.notes, older.source.notes]).toEqual([[expect.stringContaining("3.5 was assumed")], []]);
  });
});

test("every `$name` in a parameter is expanded, and an unknown one is empty", async () => {
  const value = `$ARGOCD_APP_NAME \${ARGOCD_APP_NAMESPACE}x $host.$1a $$5 $ $`;
  const { source } = await releaseOf(withApp({ helm: { parameters: [{ name: "mode", value }] } }));
  expect(source.set).toEqual([{ flag: "set", text: "mode=web shopx .a $5 $ $" }]);
});

test.each([
  ["3.1", "oci://registry.example/charts/web", "oci://registry.example/charts", 0],
  ["3.1", "oci://registry.example/charts", "oci://registry.example", 1],
  ["3.0", "oci://registry.example/charts", "oci://registry.example/charts", 0],
  ["3.1", "registry.example/charts", "oci://registry.example/charts", 0],
])("under Argo CD %s, %s with a chart lies in %s", async (version, repoURL, repository, refusals) => {
  const { source } = await releaseOf({
    ...app({ repoURL, chart: "web", path: ".", targetRevision: "1.0.0" }),
    ...onArgo(version),
  });
  expect([source.chart.repository, source.refusals.length]).toEqual([repository, refusals]);
});

test.each([
  ["two tools", app({ helm: { releaseName: "web" }, directory: { recurse: true } }), "may have only one"],
  ["a folder that is gone", { "charts/web": null }, "does not exist"],
  ["Kustomize's settings without a kustomization", app({ kustomize: { namePrefix: "a-" } }), "has no kustomization"],
  [
    "two names for its cluster",
    app({}, { destination: { name: "a", server: "https://a", namespace: "shop" } }),
    "both",
  ],
  [
    "a `ref` that no source has",
    app(null, {
      sources: [
        { repoURL: ORIGIN, path: "charts/web", helm: { valueFiles: ["$other/a.yaml"], ignoreMissingValueFiles: true } },
      ],
    }),
    "no source has that `ref`",
  ],
])("an Application with %s is refused, and deletes nothing", async (_, head, why) => {
  const report = await reviewOf(withApp(), head);
  expect(report.introduced).toEqual([REFUSED]);
  expect(messagesOf(report, "definition-refused")).toEqual([expect.stringContaining(why)]);
});

test("an Application that its kustomization leaves out blocks nothing", async () => {
  const base = { ...withApp(), "apps/kustomization.yaml": kustomization({ resources: [] }) };
  expect((await reviewOf(base, { "charts/web": null })).introduced).toEqual(["warning definition-refused"]);
});

test("a new `releaseName` prunes the objects of the old one", async () => {
  const report = await reviewOf(withApp({}, PRUNING), app({ helm: { releaseName: "site" } }, PRUNING));
  expect(report.introduced).toContain(deletes("web"));
});

test("an Application that is not reconciled deploys nothing yet", async () => {
  const paused = app({}, {}, { annotations: { "argocd.argoproj.io/skip-reconcile": "true" } });
  expect((await reviewOf(withApp(), paused)).introduced).toEqual(["warning not-deployed"]);
});

describe("a plain folder", () => {
  const folder = (spec = PRUNING) => ({
    ...app({ path: "k8s" }, spec),
    "k8s/claim.yaml": documents(CLAIM),
    "k8s/extra.yaml": EXTRA,
  });

  test.each([
    [
      "a file that is marked to be skipped",
      { "k8s/claim.yaml": `# +argocd:skip-file-rendering\n${documents(CLAIM)}` },
      [deletes("web")],
    ],
    ["YAML that is no manifest", { "k8s/notes.yaml": "owner: shop\n" }, []],
    ["a document without a kind", { "k8s/extra.yaml": `${EXTRA}---\nowner: shop\n` }, [REFUSED]],
    ["JSON that is no manifest", { "k8s/settings.json": '{"owner": "shop"}' }, [REFUSED]],
    [
      "a list of one kind",
      { "k8s/claim.yaml": documents({ apiVersion: "v1", kind: "PersistentVolumeClaimList", items: [CLAIM] }) },
      [],
    ],
  ])("with %s", async (_, head, expected) => {
    expect((await reviewOf(folder(), head)).introduced).toEqual(expected);
  });

  test("is emptied by an automated sync only with `allowEmpty`", async () => {
    const emptied = { "k8s/claim.yaml": "", "k8s/extra.yaml": null };
    const refused = await reviewOf(folder(), emptied);
    expect(refused.introduced).toEqual(["error upgrade-fails"]);
    expect(messagesOf(refused, "upgrade-fails")).toEqual([expect.stringMatching(/allowEmpty.*PersistentVolumeClaim/)]);
    const allowed = await reviewOf(folder({ syncPolicy: { automated: { prune: true, allowEmpty: true } } }), emptied);
    expect(allowed.introduced).toContain(deletes("web"));
  });
});

describe("a project", () => {
  const project = (spec) => ({
    "projects/shop.yaml": documents({
      ...application("shop"),
      kind: "AppProject",
      spec: { sourceRepos: ["https://github.com/Acme/*"], destinations: [{ server: "*", namespace: "shop" }], ...spec },
    }),
  });
  const base = (spec) => ({ ...app({ path: "k8s" }, { project: "shop" }), "k8s/extra.yaml": EXTRA, ...project(spec) });
  const ROLE = {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRole",
    metadata: { name: "reader" },
    rules: [],
  };
  const GLOBAL = { "argocd-cm.yaml": documents(holder("ConfigMap", "argocd-cm", { globalProjects: "[]" })) };

  test.each([
    ["a cluster-scoped kind that it does not list", base(), ROLE, ["error upgrade-fails reader"]],
    ["the same beside a global project", { ...base(), ...GLOBAL }, ROLE, ["warning upgrade-fails reader"]],
    ["one that it lists", base({ clusterResourceWhitelist: [{ group: "*", kind: "Cluster*" }] }), ROLE, []],
    ["another namespace", base(), holder("ConfigMap", "far", {}, "other"), ["error upgrade-fails far"]],
    [
      "a kind that it denies",
      base({ namespaceResourceBlacklist: [{ group: "", kind: "ServiceAccount" }] }),
      object("v1", "ServiceAccount", "a"),
      ["error upgrade-fails a"],
    ],
  ])("meets %s", async (_, files, added, expected) => {
    expect((await reviewOf(files, { "k8s/new.yaml": documents(added) })).introduced).toEqual(expected);
  });

  test("that no file defines is a warning where it is newly named", async () => {
    const moved = app({ path: "k8s" }, { project: "shpo" });
    expect((await reviewOf(base(), moved)).introduced).toEqual(["warning definition-refused"]);
    const later = await reviewOf({ ...base(), ...moved }, app({ path: "k8s" }, { project: "shpo", ...PRUNING }));
    expect(later.findings).toEqual([]);
  });

  test.each([
    [{ sourceRepos: ["*", "!https://github.com/acme/shop"] }, [REFUSED]],
    [{ sourceRepos: ["https://github.com/*"] }, [REFUSED]],
    [
      {
        destinations: [
          { server: "*", namespace: "*" },
          { server: "*", namespace: "!sh*" },
        ],
      },
      [REFUSED],
    ],
    [{ destinations: [{ server: "https://other", namespace: "*" }] }, [REFUSED]],
    [{ destinations: [{ name: "any-name", namespace: "shop" }] }, []],
  ])("that changes to %j finds %j", async (spec, expected) => {
    expect((await reviewOf(base(), project(spec))).introduced).toEqual(expected);
  });
});
