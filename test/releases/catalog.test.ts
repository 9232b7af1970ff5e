import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check } from "../support/check.ts";
import { CHART, chart, claim, configMap, manifest, object } from "../support/objects.ts";
import { cli, cliJson, Repository } from "../support/repository.ts";
import { CONFIG_FILE, config, DROP_CLAIM, newImage, SHOP } from "../support/shop.ts";

const OPTIONAL_CLAIM = [configMap({ A: "1" }), `{{ if .Values.disk }}\n${manifest(claim())}\n{{ end }}`];
const reviewed = ({ releases }) =>
  releases.map(({ name, environment, namespace }) => [namespace, name, environment].filter(Boolean).join(" "));

describe("discovery", () => {
  const application = (helm) =>
    manifest(
      object("argoproj.io/v1alpha1", "Application", "site", {
        spec: { source: { repoURL: "https://git.example/x", path: "chart", helm }, destination: { namespace: "shop" } },
      }),
    );
  const flux = (values) =>
    manifest(
      object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "site", {
        metadata: { namespace: "shop" },
        spec: { chart: { spec: { chart: "./chart", sourceRef: { kind: "GitRepository", name: "self" } } }, values },
      }),
    );
  const helmfile = (rest) =>
    `releases:\n- ${JSON.stringify({ name: "site", namespace: "shop", chart: "../chart", ...rest })}\n`;

  test.each([
    ["Argo CD values", "apps/prod/any.yml", (disk) => application({ values: `disk: ${disk}` }), "shop site prod"],
    [
      "Argo CD parameters",
      "apps/any.yaml",
      (disk) => application({ parameters: [{ name: "disk", value: String(disk) }] }),
      "shop site",
    ],
    ["Flux", "clusters/staging/any.yaml", (disk) => flux({ disk }), "shop site staging"],
    ["helmfile", "ops/any.yaml", (disk) => helmfile({ values: [{ disk }] }), "shop site"],
    ["values-ENV", "chart/values-prod.yaml", (disk) => `disk: ${disk}`, "default web prod"],
    ["values.ENV", "chart/values.prod-eu.yml", (disk) => `disk: ${disk}`, "default web prod-eu"],
    ["a nearby folder", "envs/prod/chart.yaml", (disk) => `disk: ${disk}`, "default web prod"],
    ["defaults", "chart/values.yaml", (disk) => `disk: ${disk}`, "default web"],
  ])("follows %s, and init writes the same releases", async (_, file, content, release) => {
    const result = await check({ ...chart(OPTIONAL_CLAIM), [file]: content(true) }, { [file]: content(false) });
    expect([reviewed(result), result.introduced]).toEqual([[release], ["error pending-deletion data"]]);
    const isGuessed = /^(chart|envs)\//.test(file);
    expect([result.releases[0].guessed, (await result.as("markdown")).includes("guess")]).toEqual([
      isGuessed,
      isGuessed,
    ]);

    const { folder } = result.repository;
    expect((await cli(["init", "--repo", folder])).status).toBe(0);
    expect(readFileSync(join(folder, CONFIG_FILE), "utf8")).toBe(result.suggestedConfig);
    expect(reviewed(await cliJson(["check", "--repo", folder, "--all"]))).toEqual([release]);
  });

  test("skips library charts and fixtures", async () => {
    const files = (text) => ({
      ...chart(text, "lib"),
      ...chart(text, "test/fixtures/a"),
      "lib/Chart.yaml": `${CHART}type: library\n`,
    });
    expect(await check(files("# one"), files("# two"))).toMatchObject({ conclusion: "success", releases: [] });
  });

  test("is never green for a changed file that it cannot follow", async () => {
    const set = (name) => ({ "apps.yaml": manifest(object("argoproj.io/v1alpha1", "ApplicationSet", name)) });
    expect(await check(set("a"), set("b"))).toMatchObject({
      conclusion: "neutral",
      unread: [{ path: "apps.yaml", reason: expect.stringContaining("ApplicationSet") }],
    });
  });

  test("a chart that has always demanded values blocks nothing, but a new demand is an error", async () => {
    const demanding = chart(configMap({ A: "{{ required `needed` .Values.a }}" }));
    const result = await check(demanding, { "chart/values.yaml": "b: 1" });
    expect(result).toMatchObject({
      conclusion: "neutral",
      findings: [],
      unchecked: expect.stringContaining("name its values files"),
    });
    expect((await check(chart(configMap({})), demanding)).introduced).toEqual(["error render-fails"]);
  });

  test("a deleted chart is reported once, even if its README stays", async () => {
    const result = await check(
      { ...chart(claim()), "chart/README.md": "" },
      { "chart/Chart.yaml": null, "chart/templates": null },
    );
    expect(result.introduced).toEqual(["warning release-changed web"]);
  });

  test("a key with no value is no deletion", async () => {
    const [base, head] = ["1", "2"].map((A) => chart(configMap({ A, BLANK: null })));
    expect((await check(base, head)).findings).toEqual([]);
  });

  test("with no release consulted, concludes neutral at best", async () => {
    const result = await check(chart(configMap({ A: "1" })), chart(configMap({ A: "2" })));
    expect(result).toMatchObject({
      status: 0,
      conclusion: "neutral",
      unchecked: expect.stringContaining("no release was consulted"),
    });
  });
});

describe("configuration", () => {
  test("patterns stand for many releases, and only touched ones are reviewed", async () => {
    const patterns =
      'releases:\n- chart: apps/*\n  namespace: "{name}-{environment}"\n  values: ["envs/{environment}/{name}.yaml"]\n';
    const base = {
      ...chart(OPTIONAL_CLAIM, "apps/a"),
      ...chart(OPTIONAL_CLAIM, "apps/b"),
      [CONFIG_FILE]: patterns,
      "envs/dev/a.yaml": "",
      "envs/prod/a.yaml": "",
      "envs/prod/b.yaml": "",
    };
    expect(reviewed(await check(base, { "apps/a/values.yaml": "# edit" }))).toEqual(["a-dev a dev", "a-prod a prod"]);
    expect(reviewed(await check(base, { "envs/prod/b.yaml": "# edit" }))).toEqual(["b-prod b prod"]);
  });

  test("is read as people save it, from paths with spaces and accents", async () => {
    const text =
      "\uFEFFreleases:\r\n  - &web {name: web, chart: ./café chart/, environment: a}\r\n  - {<<: *web, environment: b}\r\nrules:\r\nignore:\r\n";
    const result = await check(
      { ".github/chart-drift.yaml": text, ...chart([configMap({}), claim()], "café chart") },
      chart(configMap({}), "café chart"),
    );
    expect(result.introduced).toEqual(["error pending-deletion data", "error pending-deletion data"]);
  });

  test("may end its lines with a carriage return alone", async () => {
    expect(
      (await check({ ...SHOP, [CONFIG_FILE]: "releases:\r  - chart: chart\r    name: web\r" }, DROP_CLAIM)).status,
    ).toBe(1);
  });

  test("sets severities and ignores findings, and reports an unused entry", async () => {
    const ignore = [
      { rule: "pending-*", object: "PersistentVolumeClaim/*", reason: "moved" },
      { rule: "env-shadow", key: "GONE", reason: "old" },
    ];
    const ignored = await check({ ...SHOP, ...config({}, { ignore }) }, DROP_CLAIM);
    expect(ignored).toMatchObject({ status: 0, findings: [] });
    expect(ignored.notes.join()).toMatch(/Ignored 1 finding.*`env-shadow GONE` is unused/);
    expect(
      (await check({ ...SHOP, ...config({}, { rules: { "pending-deletion": "notice" } }) }, DROP_CLAIM)).introduced,
    ).toEqual(["notice pending-deletion data"]);
  });

  test.each([
    ["edit the state file", { "state/web.yaml": manifest(configMap({})) }, []],
    ["delete the state file", { "state/web.yaml": null }, ["warning release-changed web"]],
    ["delete the configuration", { [CONFIG_FILE]: null }, ["warning release-changed web"]],
    ["rename the release", config({ name: "other" }), ["warning release-changed web"]],
    [
      "point it at a copy",
      {
        ...config({ chart: "copy" }),
        "copy/Chart.yaml": CHART,
        "copy/templates/all.yaml": SHOP["chart/templates/all.yaml"],
      },
      ["notice release-changed web"],
    ],
  ])("a pull request cannot %s to hide a deletion", async (_, files, more) => {
    const { status, introduced } = await check(SHOP, { ...DROP_CLAIM, ...files });
    expect([status, [...new Set(introduced)]]).toEqual([1, ["error pending-deletion data", ...more]]);
  });

  const DISK = {
    ...SHOP,
    ...chart(OPTIONAL_CLAIM),
    ...config({ values: ["a.yaml"] }),
    "a.yaml": "disk: true",
    "state/web.yaml": manifest(configMap({ A: "1" }), claim()),
  };
  const NO_RELEASES = { [CONFIG_FILE]: "releases: []" };
  test.each([
    [
      "dropping the release and its values file",
      DISK,
      { ...chart(configMap({ A: "1" })), ...NO_RELEASES, "a.yaml": null },
    ],
    [
      "setting a value in the configuration alone",
      DISK,
      { "a.yaml": "disk: false", ...config({ values: ["a.yaml"], set: { disk: true } }) },
    ],
    [
      "moving the chart under a new environment",
      DISK,
      { chart: null, ...chart(configMap({ A: "1" }), "new"), ...config({ chart: "new", environment: "other" }) },
    ],
    ["adding an empty configuration", chart([configMap({}), claim()]), { ...chart(configMap({})), ...NO_RELEASES }],
    [
      "ignoring a template of a chart at the root",
      { ...chart(configMap({}), "."), "templates/claim.yaml": manifest(claim()) },
      { ".helmignore": "templates/claim.yaml" },
    ],
  ])("%s hides no deletion", async (_, base, head) => {
    expect((await check(base, head)).introduced).toContain("error pending-deletion data");
  });

  test("a values file can be renamed, and a pattern can gain one", async () => {
    expect(
      (await check(DISK, { ...config({ values: ["b.yaml"] }), "a.yaml": null, "b.yaml": "disk: true" })).introduced,
    ).toEqual(["notice release-changed web"]);
    const needsMore = { "more.yaml": "more: 1", "chart/templates/more.yaml": "# {{ required `needed` .Values.more }}" };
    expect((await check({ ...DISK, ...config({ values: ["*.yaml"] }) }, needsMore)).introduced).toEqual([]);
  });

  test("a pull request can move the chart", async () => {
    const moved = {
      chart: null,
      ...config({ chart: "new" }),
      "new/Chart.yaml": CHART,
      "new/templates/all.yaml": SHOP["chart/templates/all.yaml"],
    };
    expect(await check(SHOP, moved)).toMatchObject({
      conclusion: "success",
      introduced: ["notice release-changed web"],
    });
  });
});

describe("git", () => {
  test("uncommitted work is reviewed, and nothing is written to the repository", async () => {
    const repository = new Repository(SHOP);
    repository.write({ ...DROP_CLAIM, "chart/templates/new.yaml": manifest(configMap({}, "untracked")) });
    const state = () => repository.git("count-objects") + repository.git("status", "--short");
    const before = state();
    const { status, releases } = await cliJson(["check"], { cwd: join(repository.folder, "chart") });
    expect([status, releases[0].diff, state()]).toEqual([
      1,
      ["- PersistentVolumeClaim/data (removed)", "-   storage: 1Gi", "+ ConfigMap/untracked (new)"],
      before,
    ]);
  });

  test("a conflict falls back to the merge base, and says so", async () => {
    const repository = new Repository(SHOP);
    repository.branch("change", newImage(2));
    repository.commit(newImage(3));
    const { notChecked, releases } = await cliJson(["check", "--repo", repository.folder, "--head", "change"]);
    expect(notChecked[0].reason).toContain("merge base");
    expect(releases[0].diff.join()).toMatch(/web:1.*web:2/);
  });
});
