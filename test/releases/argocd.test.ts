import { describe, expect, test } from "vitest";
import { catalogOf, ORIGIN, reviewOf, shopRepository } from "../support/catalog.ts";
import { archive, serve } from "../support/chart-server.ts";
import { application, documents, FINALIZED, holder, kustomization, PRUNING } from "../support/gitops.ts";
import { CHART, manifest } from "../support/objects.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { CLAIM, deletes, webChart } from "../support/web-chart.ts";

const NO_CLAIM = "persistence: false\nmode: fast\nimage: {tag: latest}\n";
const withApp = (...args) => ({ ...webChart(), "apps/web.yaml": documents(application("web", ...args)) });

describe("a source", () => {
  test.each([
    "git@github.com:acme/shop.git",
    "git@github.com/acme/shop",
    "ssh://git@github.com:22/Acme/Shop.git/",
    "https://git.internal/mirrors/shop-deploy",
  ])("at %s is this repository", async (repoURL) => {
    expect((await reviewOf(withApp({ repoURL }), { "charts/web/values.yaml": NO_CLAIM })).introduced).toContain(
      deletes("web"),
    );
  });

  test("in another repository is unknown, not red and not green", async () => {
    const elsewhere = (mode) =>
      withApp({ repoURL: "https://github.com/other/charts", helm: { valuesObject: { mode } } });
    const report = await reviewOf(elsewhere("fast"), elsewhere("slow"));
    expect(report).toMatchObject({ conclusion: "neutral", errors: [], introduced: [] });
    expect(report.unchecked).toContain("github.com/other/charts");
  });

  test.each(["v1.0.0", "1.*"])(
    "pinned to %s deploys that tag, whatever happens to the chart",
    async (targetRevision) => {
      const repository = shopRepository(withApp({ targetRevision }));
      repository.git("tag", "v1.0.0");
      const edited = await reviewOf(repository, { "charts/web/values.yaml": NO_CLAIM });
      expect(edited).toMatchObject({ conclusion: "success", reviewed: [], unread: [] });
      repository.git("tag", "v2.0.0");
      const promoted = await reviewOf(repository, {
        "apps/web.yaml": documents(application("web", { targetRevision: "v2.0.0" })),
      });
      expect(promoted.introduced).toEqual([deletes("web")]);
    },
  );

  test("takes globs, build variables and files of another source, in order", async () => {
    const valueFiles = [
      "$values/envs/last.yaml",
      "$values/envs/*.yaml",
      "/by-name/$ARGOCD_APP_NAME.yaml",
      "missing.yaml",
    ];
    const sources = [
      { repoURL: ORIGIN, path: "charts/web", helm: { valueFiles, ignoreMissingValueFiles: true } },
      { repoURL: ORIGIN, ref: "values" },
    ];
    const files = { ...withApp(null, { sources }), "envs/a.yaml": "", "envs/last.yaml": "", "by-name/web.yaml": "" };
    expect((await catalogOf(files)).lines).toEqual([
      "shop/web charts/web envs/last.yaml envs/a.yaml by-name/web.yaml charts/web/missing.yaml",
    ]);
    expect((await reviewOf(files, { "envs/b.yaml": NO_CLAIM })).introduced).toEqual([deletes("web")]);
  });

  test.each([".argocd-source.yaml", ".argocd-source-web.yaml"])("is overridden by %s", async (name) => {
    const override = "helm:\n  parameters: [{name: persistence, value: 'false'}]\n";
    expect((await reviewOf(withApp(), { [`charts/web/${name}`]: override })).introduced).toEqual([deletes("web")]);
  });

  test("passes a file as a parameter", async () => {
    const files = {
      ...withApp({ helm: { fileParameters: [{ name: "mode", path: "/mode.txt" }] } }),
      "mode.txt": "a,b",
    };
    expect((await reviewOf(files, { "mode.txt": "c,d" })).diff.join("\n")).toContain("MODE");
  });

  test.each([
    [
      "a plugin",
      { plugin: { name: "vault" } },
      { "charts/web/values.yaml": `# Why\n${webChart()["charts/web/values.yaml"]}` },
      "a plugin renders it",
    ],
    ["an unknown field", { helm: { novel: 1 } }, withApp({ helm: { novel: 2 } }), "`novel` is not known"],
  ])("with %s is unread when that changes", async (_, source, head, reason) => {
    const report = await reviewOf({ ...withApp(source), "plain/a.yaml": "" }, head);
    expect(report).toMatchObject({ conclusion: "neutral", unread: [{ reason: expect.stringContaining(reason) }] });
  });

  test("has the other objects of its file unread when they change", async () => {
    const beside = (a) => ({ "apps/web.yaml": documents(application("web"), holder("ConfigMap", "extra", { a })) });
    expect((await reviewOf({ ...webChart(), ...beside("1") }, beside("2"))).unreadPaths).toEqual(["apps/web.yaml"]);
  });

  test("that moves to another cluster is not green", async () => {
    const report = await reviewOf(withApp(), withApp({}, { destination: { name: "other", namespace: "shop" } }));
    expect([report.conclusion, report.unchecked]).toEqual([
      "neutral",
      expect.stringContaining("moves to another place"),
    ]);
  });
});

describe("sync options", () => {
  const annotated = (options) => ({
    "charts/web/templates/claim.yaml": manifest({
      ...CLAIM,
      metadata: { ...CLAIM.metadata, annotations: { "argocd.argoproj.io/sync-options": options } },
    }),
  });

  test("Prune=false on the Application keeps what leaves the chart", async () => {
    const files = withApp({}, { syncPolicy: { syncOptions: ["Prune=false"] } });
    expect((await reviewOf(files, { "charts/web/values.yaml": NO_CLAIM })).introduced).not.toContain(deletes("web"));
  });

  test.each([
    ["Force=true,Replace=true", [deletes("web")]],
    ["Replace=true", []],
  ])("%s on a claim finds %j", async (options, found) => {
    expect((await reviewOf(withApp(), annotated(options))).introduced).toEqual(found);
  });
});

describe("an app-of-apps", () => {
  const CHILD = documents(
    application("{{ .name }}", { helm: { values: "persistence: {{ .claim }}" } }, PRUNING, FINALIZED),
  );
  const parentChart = (folder, template) => ({
    [`${folder}/Chart.yaml`]: CHART.replace("web", "apps"),
    [`${folder}/templates/apps.yaml`]: template,
  });
  const apps = (claims) => JSON.stringify({ apps: Object.entries(claims).map(([name, claim]) => ({ name, claim })) });
  const PARENT = {
    ...webChart(),
    ...parentChart("charts/apps", `{{ range .Values.apps }}\n---\n${CHILD}{{ end }}`),
    "charts/apps/values-prod.yaml": apps({ web: true, admin: true }),
  };
  const ROOT = {
    "root.yaml": documents(
      application("root", { path: "charts/apps", helm: { valueFiles: ["values-prod.yaml"] } }, PRUNING),
    ),
  };

  test.each([
    ["a root Application", ROOT, "shop/root"],
    ["convention", {}, "default/apps"],
    [
      "the configuration",
      { [CONFIG_FILE]: "releases: [{chart: charts/apps, values: [charts/apps/values-prod.yaml]}]" },
      "default/apps",
    ],
  ])("that %s deploys has only its changed child reviewed", async (_, root, parent) => {
    const report = await reviewOf(
      { ...PARENT, ...root },
      { "charts/apps/values-prod.yaml": apps({ web: true, admin: false }) },
    );
    expect(report).toMatchObject({ reviewed: [parent, "shop/admin"], introduced: [deletes("admin")], unread: [] });
  });

  test("may be a configured chart that prints what its values file holds", async () => {
    const extra = (claim) => ({
      "prod.yaml": JSON.stringify({
        extra: application("admin", { helm: { values: `persistence: ${claim}` } }, PRUNING),
      }),
    });
    const base = {
      ...webChart(),
      ...parentChart("charts/apps", "{{ toYaml .Values.extra }}"),
      ...extra(true),
      [CONFIG_FILE]: "releases: [{chart: charts/apps, values: [prod.yaml]}]",
    };
    expect((await reviewOf(base, extra(false))).introduced).toEqual([deletes("admin")]);
  });

  test("deletes a dropped child's objects with it", async () => {
    const report = await reviewOf({ ...PARENT, ...ROOT }, { "charts/apps/values-prod.yaml": apps({ web: true }) });
    expect(report.introduced).toEqual(expect.arrayContaining([deletes("admin"), "warning release-changed admin"]));
  });

  test("whose chart stops rendering drops no child", async () => {
    const report = await reviewOf(
      { ...PARENT, ...ROOT },
      { "charts/apps/templates/apps.yaml": `{{ fail "no" }}\n${CHILD}` },
    );
    expect(report.introduced).toEqual(["error render-fails"]);
  });

  const folderOf = (root, child) => ({
    ...webChart(),
    "apps/root.yaml": documents(application("root", { path: "apps" }, root, FINALIZED)),
    "apps/web.yaml": documents(application("web", {}, {}, child)),
    "apps/admin.yaml": documents(application("admin")),
  });

  test.each([
    ["with the finalizer goes with its objects", PRUNING, FINALIZED, "failure"],
    ["without the finalizer leaves them", PRUNING, {}, "neutral"],
    ["of a parent that never prunes stays", { syncPolicy: { syncOptions: ["Prune=false"] } }, FINALIZED, "neutral"],
  ])("in a folder, a dropped child %s", async (_, root, child, conclusion) => {
    const report = await reviewOf(folderOf(root, child), { "apps/web.yaml": null });
    expect(report).toMatchObject({ conclusion, reviewed: ["shop/web"] });
    expect(report.introduced.includes(deletes("web"))).toBe(conclusion === "failure");
  });

  test("deletes a child whose file is archived, but not one that moves within its reach", async () => {
    const files = folderOf(PRUNING, FINALIZED);
    const movedTo = (path) => reviewOf(files, { "apps/web.yaml": null, [path]: files["apps/web.yaml"] });
    expect((await movedTo("archive/prod/web.yaml")).introduced).toContain(deletes("web"));
    expect((await movedTo("apps/old/web.yaml")).introduced).toContain(deletes("web"));
    expect(await movedTo("apps/site.yaml")).toMatchObject({ introduced: [], unread: [] });
  });

  test("says that a renamed child may lose its objects", async () => {
    const renamed = application("site", { helm: { releaseName: "web" } }, {}, FINALIZED);
    const report = await reviewOf(folderOf(PRUNING, FINALIZED), { "apps/web.yaml": documents(renamed) });
    expect(report.unchecked).toContain("its definition is renamed");
  });

  test("may move its chart", async () => {
    const head = {
      "charts/web": null,
      ...webChart("helm/web"),
      "apps/web.yaml": documents(application("web", { path: "helm/web" })),
    };
    expect(await reviewOf(withApp(), head)).toMatchObject({ introduced: [], unread: [] });
  });

  test("that applies its own file is no cycle, and one broken file costs only itself", async () => {
    const catalog = await catalogOf({
      ...folderOf({}, {}),
      "apps/bad.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application\n[",
    });
    expect(catalog.lines).toEqual(["shop/admin charts/web", "shop/web charts/web"]);
    expect(catalog.unfollowed).toEqual([expect.stringMatching(/^apps\/bad.yaml: it is not valid YAML/)]);
  });

  test("in a circle is refused, with its file", async () => {
    const files = {
      "a/b.yaml": documents(application("b", { path: "b" })),
      "b/a.yaml": documents(application("a", { path: "a" })),
    };
    expect((await catalogOf(files)).unfollowed).toEqual([expect.stringMatching(/^a\/b.yaml: .*leads back to itself/)]);
  });

  test("through overlays has each one's patches", async () => {
    const overlay = (values) =>
      kustomization({
        resources: ["../../base"],
        patches: [
          {
            target: { kind: "Application" },
            patch: JSON.stringify([{ op: "add", path: "/spec/source/helm", value: { values } }]),
          },
        ],
      });
    const files = {
      ...webChart(),
      "base/web.yaml": documents(application("web")),
      "base/kustomization.yaml": kustomization({ resources: ["web.yaml"] }),
      "overlays/dev/kustomization.yaml": overlay("mode: a"),
      "overlays/prod/kustomization.yaml": overlay("mode: b"),
    };
    expect((await catalogOf(files)).lines).toEqual(["shop/web (dev) charts/web", "shop/web (prod) charts/web"]);
    const report = await reviewOf(files, {
      "overlays/prod/kustomization.yaml": overlay("mode: b\npersistence: false"),
    });
    expect(report).toMatchObject({
      releases: [{ environment: "prod" }],
      introduced: [deletes("web")],
      unread: [],
    });
  });

  test("in the values of a remote chart is fetched, and a failed fetch costs only what lay inside", async () => {
    const chart = archive({
      "store/Chart.yaml": "apiVersion: v2\nname: store\nversion: 1.0.0\n",
      "store/templates/all.yaml": "{{ toYaml .Values.object }}",
    });
    const { url } = await serve({
      "/index.yaml": "entries: {store: [{version: 1.0.0, urls: [s.tgz]}]}",
      "/s.tgz": chart,
    });
    const root = (repoURL) => ({
      ...webChart(),
      "root.yaml": documents(
        application("root", {
          repoURL,
          path: undefined,
          chart: "store",
          targetRevision: "1.0.0",
          helm: { valuesObject: { object: application("web") } },
        }),
      ),
    });
    expect((await catalogOf(root(url))).lines).toEqual([`shop/root ${url}/store`, "shop/web charts/web"]);
    const failed = await catalogOf(root(`${url}/gone`));
    expect([failed.lines[1], failed.unfollowed]).toEqual([
      `shop/root ${url}/gone/store`,
      [expect.stringContaining("what `root` defines is not known")],
    ]);
  });

  test("of a guessed chart may have an environment called base", async () => {
    const named = (name) => `environment: ${name}\n${name === "base" ? "apps: [{name: web, claim: true}]" : ""}`;
    const files = {
      ...PARENT,
      "charts/apps/values-prod.yaml": named("prod"),
      "charts/apps/values-base.yaml": named("base"),
    };
    expect((await catalogOf(files)).lines).toEqual([
      "default/apps (base) charts/apps charts/apps/values-base.yaml",
      "default/apps (prod) charts/apps charts/apps/values-prod.yaml",
      "shop/web (base) charts/web",
    ]);
  });
});

test("an Application in a JSON file is followed", async () => {
  const base = { ...webChart(), "apps/web.json": JSON.stringify(application("site", {}, PRUNING), null, 2) };
  expect((await reviewOf(base, { "charts/web/values.yaml": NO_CLAIM })).introduced).toContain(deletes("site"));
});

test("a chart of Applications gets the values that its own Application, among its templates, gives it", async () => {
  const own = application("root", { path: "root/", helm: { valueFiles: ["../shared.yaml"] } });
  const child = application("web", { helm: { valuesObject: { mode: "{{ .Values.site.mode }}" } } });
  const files = {
    ...webChart(),
    "shared.yaml": "site: {mode: slow}",
    "root/Chart.yaml": CHART.replace("web", "root"),
    "root/templates/root.yaml": documents(own),
    "root/templates/web.yaml": documents(child),
  };
  const report = await reviewOf(files, { "charts/web/values.yaml": NO_CLAIM });
  expect(report).toMatchObject({ reviewed: ["shop/web"], releases: [{ guessed: false }], unread: [] });
});
