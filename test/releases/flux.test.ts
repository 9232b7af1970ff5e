import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { baseCatalogAt } from "../../src/releases/catalog.ts";
import { catalogOf, reviewOf, runOn, shopRepository } from "../support/catalog.ts";
import { chartRepository } from "../support/chart-server.ts";
import { documents, fluxKustomization, fluxSource, helmRelease, holder, kustomization } from "../support/gitops.ts";
import { deletes, webChart } from "../support/web-chart.ts";

const NO_CLAIM = "persistence: false\n";
const cluster = (objects, spec = {}) => ({
  ...webChart(),
  "clusters/home/apps.yaml": documents(fluxKustomization("apps", "./apps", spec)),
  "apps/web.yaml": documents(...objects),
});
const patchOf = (kind, path, value) => ({ target: { kind }, patch: JSON.stringify([{ op: "add", path, value }]) });

describe("from a cluster's entry point", () => {
  const overlay = (values) =>
    kustomization({ resources: ["../base"], patches: [patchOf("HelmRelease", "/spec/values", values)] });
  const TWO = {
    ...webChart(),
    "clusters/east/apps.yaml": documents(fluxKustomization("apps", "./apps/east")),
    "clusters/test/apps.yaml": documents(fluxKustomization("apps", "./apps/test", { targetNamespace: "trial" })),
    "apps/base/kustomization.yaml": kustomization({ resources: ["web.yaml", "extra.yaml"] }),
    "apps/base/web.yaml": documents(helmRelease("web")),
    "apps/base/extra.yaml": documents(holder("ConfigMap", "extra", { a: "1" })),
    "apps/base/unused.yaml": documents(helmRelease("unused")),
    "apps/east/kustomization.yaml": overlay({ mode: "a" }),
    "apps/test/kustomization.yaml": overlay({ mode: "b" }),
  };

  test("each overlay gives its own release, and a file that nothing applies gives none", async () => {
    expect(await catalogOf(TWO)).toMatchObject({
      lines: ["shop/web (east) charts/web", "trial/web (test) charts/web"],
      unfollowed: [expect.stringContaining("apps/base/unused.yaml: no Flux Kustomization")],
    });
  });

  test("a patch reviews only its cluster", async () => {
    const report = await reviewOf(TWO, { "apps/east/kustomization.yaml": overlay({ mode: "a", persistence: false }) });
    expect(report).toMatchObject({
      reviewed: ["shop/web"],
      introduced: [deletes("web")],
      unread: [],
    });
  });

  test("an object beside the releases is reviewed when it changes, and a comment is not", async () => {
    const changed = await reviewOf(TWO, {
      "apps/base/extra.yaml": documents(holder("ConfigMap", "extra", { a: "2" })),
    });
    expect(changed).toMatchObject({ unreadPaths: [], reviewed: ["flux-system/apps", "flux-system/apps"] });
    const commented = await reviewOf(TWO, { "apps/base/extra.yaml": `# Why\n${TWO["apps/base/extra.yaml"]}` });
    expect(commented).toMatchObject({ conclusion: "success", unread: [], reviewed: [] });
  });

  test("a release that a kustomization stops listing is deleted, although its file stays", async () => {
    const head = { "apps/base/kustomization.yaml": kustomization({ resources: ["unused.yaml", "extra.yaml"] }) };
    expect((await reviewOf(TWO, head)).introduced).toContain(deletes("web"));
  });

  test("an archived Kustomization takes its releases with it, unless the cluster's folder goes too", async () => {
    const head = { "clusters/east/apps.yaml": null, "archive/apps.yaml": TWO["clusters/east/apps.yaml"] };
    const sync = {
      "clusters/east/flux-system/gotk-sync.yaml": documents(fluxKustomization("flux-system", "./clusters/east")),
    };
    expect((await reviewOf({ ...TWO, ...sync }, head)).introduced).toContain(deletes("web"));
    expect((await reviewOf({ ...TWO, ...sync }, { "clusters/east": null })).introduced).toEqual([
      "warning release-changed web",
      "warning release-changed apps",
    ]);
  });

  test("a change to what Flux ignores is unread", async () => {
    expect((await reviewOf(TWO, { ".sourceignore": "charts/web/templates/claim.yaml" })).unreadPaths).toEqual([
      ".sourceignore",
    ]);
  });

  test("a broken overlay costs only its own releases, and drops none", async () => {
    const report = await reviewOf(TWO, {
      "apps/east/kustomization.yaml": kustomization({ resources: ["../nowhere"] }),
    });
    expect(report).toMatchObject({
      conclusion: "failure",
      introduced: ["error definition-refused"],
      unreadPaths: ["apps/east/kustomization.yaml"],
    });
  });

  test("what a base commit deploys is kept between reviews", async () => {
    const repository = shopRepository(TWO);
    const run = await runOn(repository);
    run.git.sharedAs = "as in the App";
    const open = () => baseCatalogAt(run, repository.git("rev-parse", "HEAD"));
    const first = await open();
    expect((await open()).releases).toBe(first.releases);
    repository.commit({ "apps/base/web.yaml": documents(helmRelease("other")) });
    expect([...(await open()).releases.keys()]).toContain("east/shop/other");
  });

  test("a parent patches its child Kustomizations", async () => {
    const nested = (values) => ({
      ...cluster([fluxKustomization("web", "./web")], {
        patches: [patchOf("Kustomization", "/spec/patches", [patchOf("HelmRelease", "/spec/values", values)])],
      }),
      "web/release.yaml": documents(helmRelease("web")),
    });
    expect(await reviewOf(nested({ mode: "a" }), nested({ mode: "a", persistence: false }))).toMatchObject({
      introduced: [deletes("web")],
      unread: [],
    });
  });

  test("an artifact may be one folder of the repository, and a generator may move its paths", async () => {
    const sourceRef = { kind: "OCIRepository", name: "flux-system" };
    const generator = {
      apiVersion: "source.extensions.fluxcd.io/v1beta1",
      kind: "ArtifactGenerator",
      metadata: { name: "parts" },
      spec: {
        sources: [{ alias: "repo", ...sourceRef }],
        artifacts: [{ name: "web", copy: [{ from: "@repo/apps/web/**", to: "@artifact/" }] }],
      },
    };
    const files = {
      ...webChart(),
      "kubernetes/clusters/home/all.yaml": documents(fluxKustomization("all", "./parts", { sourceRef })),
      "kubernetes/parts/web.yaml": documents(
        generator,
        fluxKustomization("web", "./", { sourceRef: { kind: "ExternalArtifact", name: "web" } }),
      ),
      "kubernetes/apps/web/release.yaml": documents(helmRelease("web")),
      Makefile: "web:\n\thelm upgrade --install web charts/web -n shop\n",
    };
    expect(await catalogOf(files)).toMatchObject({
      lines: ["shop/web charts/web"],
      unfollowed: [expect.stringContaining("Makefile: it only installs")],
    });
  });

  test("a circle is refused, with its file", async () => {
    const files = {
      ...cluster([fluxKustomization("b", "./b")]),
      "b/back.yaml": documents(fluxKustomization("apps", "./apps")),
    };
    expect((await catalogOf(files)).unfollowed).toEqual([
      expect.stringMatching(/^b\/back.yaml: .*leads back to itself/),
    ]);
  });

  test.each([
    [{ prune: true }, {}, "failure"],
    [{ prune: false }, {}, "neutral"],
    [{ prune: true }, { annotations: { "kustomize.toolkit.fluxcd.io/prune": "disabled" } }, "neutral"],
  ])("under %j and %j, a dropped release is a %s", async (spec, metadata, conclusion) => {
    const kept = helmRelease("admin");
    const report = await reviewOf(cluster([kept, helmRelease("web", {}, metadata)], spec), cluster([kept], spec));
    expect(report).toMatchObject({ conclusion, reviewed: ["shop/web"] });
  });
});

describe("variables", () => {
  const variable = (name) => `\${${name}}`;
  const withVariables = (values, postBuild, settings = {}) => ({
    ...cluster([helmRelease("web", { values })], { postBuild }),
    "clusters/home/settings.yaml": documents(holder("ConfigMap", "settings", settings, "flux-system")),
  });
  const FROM = { substituteFrom: [{ kind: "ConfigMap", name: "settings" }] };

  test("from a ConfigMap get their type from YAML, and have defaults", async () => {
    const of = (settings) => withVariables({ persistence: variable("CLAIM:=true") }, FROM, settings);
    expect(await reviewOf(of({}), of({ CLAIM: "false" }))).toMatchObject({ introduced: [deletes("web")], unread: [] });
  });

  test("from an object that is not in the repository are supplied, and an escaped one stays", async () => {
    const postBuild = { substitute: { A: "a" }, substituteFrom: [{ kind: "Secret", name: "elsewhere" }] };
    const { releases } = await catalogOf(
      withVariables({ mode: `${variable("A")} ${variable("B")} $${variable("C")}` }, postBuild),
    );
    expect(JSON.parse(releases[0].source.values[0].text).mode).toMatch(/^a supplied\w+ \$\{C\}$/);
  });
});

describe("a HelmRelease", () => {
  test("merges valuesFrom in order, beneath its values", async () => {
    const valuesFrom = [
      { kind: "ConfigMap", name: "first" },
      { kind: "ConfigMap", name: "second", valuesKey: "claim", targetPath: "persistence" },
    ];
    const of = (claim, values) =>
      cluster([
        helmRelease("web", { valuesFrom, values }),
        holder("ConfigMap", "first", { "values.yaml": NO_CLAIM }),
        holder("ConfigMap", "second", { claim }),
      ]);
    expect(await reviewOf(of("true"), of("false"))).toMatchObject({ introduced: [deletes("web")], unread: [] });
    const overridden = await reviewOf(of("true", { persistence: true }), of("false", { persistence: true }));
    expect(overridden.introduced).not.toContain(deletes("web"));
  });

  test("reads a generated ConfigMap as the file that it is made of", async () => {
    const files = {
      ...cluster([helmRelease("web", { valuesFrom: [{ kind: "ConfigMap", name: "values" }] })]),
      "apps/values.yaml": "mode: a\n",
      "apps/names.yaml": kustomization({
        nameReference: [{ kind: "ConfigMap", fieldSpecs: [{ kind: "HelmRelease", path: "spec/valuesFrom/name" }] }],
      }),
      "apps/kustomization.yaml": kustomization({
        namespace: "shop",
        resources: ["web.yaml"],
        configurations: ["names.yaml"],
        configMapGenerator: [{ name: "values", files: ["values.yaml"] }],
      }),
    };
    expect((await catalogOf(files)).lines).toEqual(["shop/web charts/web apps/values.yaml"]);
    expect(await reviewOf(files, { "apps/values.yaml": `mode: a\n${NO_CLAIM}` })).toMatchObject({
      introduced: [deletes("web")],
      unread: [],
    });
  });

  test("never shows a Secret's values, and a change to them is not green", async () => {
    const of = (mode) =>
      cluster([
        helmRelease("web", { valuesFrom: [{ kind: "Secret", name: "s" }] }),
        holder("Secret", "s", { "values.yaml": `mode: ${mode}` }),
      ]);
    const report = await reviewOf(of("canary1"), of("canary2"));
    expect(report.unreadPaths).toEqual(["apps/web.yaml"]);
    expect(JSON.stringify(report)).not.toContain("canary");
  });

  test("has valuesFiles in place of the chart's values.yaml", async () => {
    const { chart } = helmRelease("web").spec;
    const withFiles = helmRelease("web", { chart: { spec: { ...chart.spec, valuesFiles: ["./only.yaml"] } } });
    const report = await reviewOf(
      { ...cluster([helmRelease("web")]), "only.yaml": "mode: fast\nimage: {tag: latest}" },
      cluster([withFiles]),
    );
    expect(report.introduced).toEqual([deletes("web")]);
  });

  test("goes through its post-renderers, and one that fails is a render that fails", async () => {
    const of = (patch) => cluster([helmRelease("web", { postRenderers: [{ kustomize: { patches: [patch] } }] })]);
    const patched = await reviewOf(
      cluster([helmRelease("web")]),
      of(patchOf("PersistentVolumeClaim", "/spec/volumeMode", "Block")),
    );
    expect(patched.findings).toMatchObject([
      { rule: "upgrade-fails", file: { path: "charts/web/templates/claim.yaml" } },
    ]);
    const broken = await reviewOf(cluster([helmRelease("web")]), of(patchOf("ConfigMap", "/no/such", "canary")));
    expect([broken.introduced, JSON.stringify(broken).includes("canary")]).toEqual([["error render-fails"], false]);
  });

  test("takes its chart from its source object", async () => {
    const { url } = await chartRepository();
    const of = (version) =>
      cluster([
        helmRelease("web", { chart: undefined, chartRef: { kind: "HelmChart", name: "store" } }),
        fluxSource("HelmChart", "store", {
          chart: "store",
          version,
          sourceRef: { kind: "HelmRepository", name: "charts" },
        }),
        fluxSource("HelmRepository", "charts", { url }),
      ]);
    expect(await reviewOf(of("1.x"), of("2.x"))).toMatchObject({
      introduced: ["error pending-deletion data"],
      unread: [],
    });
  });

  test("takes its source object as the overlay patches it", async () => {
    const release = helmRelease("web", { chart: undefined, chartRef: { kind: "OCIRepository", name: "store" } });
    const source = fluxSource("OCIRepository", "store", { url: "oci://registry.example/store", ref: { tag: "1.0.0" } });
    const { releases } = await catalogOf(
      cluster([release, source], { patches: [patchOf("OCIRepository", "/spec/ref/tag", "2.0.0")] }),
    );
    expect(releases[0].source.chart.version).toBe("2.0.0");
  });

  test.each([
    [{ tag: "1.0.0" }, "1.0.0"],
    [{ tag: "1.0.0", semver: "2.x" }, "2.x"],
    [{ semver: "2.x", digest: "sha256:ab" }, "sha256:ab"],
  ])("of an OCIRepository with %j has the version %s", async (ref, version) => {
    const release = helmRelease("web", { chart: undefined, chartRef: { kind: "OCIRepository", name: "store" } });
    const { releases } = await catalogOf(
      cluster([release, fluxSource("OCIRepository", "store", { url: "oci://registry.example/store", ref })]),
    );
    expect(releases[0].source.chart).toEqual({
      kind: "remote",
      repository: "oci://registry.example",
      name: "store",
      version,
    });
  });

  test("with a targetNamespace is named as Flux names it, and keeps its record at home", async () => {
    const name = `web-${"x".repeat(50)}`;
    const [{ id, policy }] = (await catalogOf(cluster([helmRelease(name, { targetNamespace: "live" })]))).releases;
    const hash = createHash("sha256").update(`live-${name}`).digest("hex").slice(0, 12);
    expect([id.name, id.namespace, policy.storageNamespace]).toEqual([
      `live-web-${"x".repeat(31)}-${hash}`,
      "live",
      "shop",
    ]);
  });
});
