import { describe, expect, test } from "vitest";
import { isIncomplete } from "../../src/report/report.ts";
import { catalogOf, ORIGIN, reviewOf } from "../support/catalog.ts";
import { application, documents, PRUNING } from "../support/gitops.ts";
import { chartOf, claim, configMap, deployment, readsAll } from "../support/plain.ts";
import { CONFIG_FILE } from "../support/shop.ts";

const at = (path, more = {}) => ({ repoURL: ORIGIN, path, ...more });
const app = (...sources) => ({ "apps/web.yaml": documents(application("web", null, { ...PRUNING, sources })) });
const files = (...more) => ({
  ...app(at("extra"), at("charts/web"), ...more),
  ...chartOf("web", deployment("web", readsAll("settings"))),
  "extra/settings.yaml": documents(configMap("settings")),
  "extra/claim.yaml": documents(claim("data")),
});
const ELSEWHERE = at("chart", { repoURL: "https://github.com/other/charts", helm: { releaseName: "other" } });

describe("an Application with several sources", () => {
  test("is one release, named by its first chart, and claims every chart", async () => {
    const second = at("charts/db", { helm: { releaseName: "db" } });
    const catalog = await catalogOf({ ...files(second), ...chartOf("db", deployment("db")) });
    expect(catalog).toMatchObject({ lines: ["shop/web charts/web"], withoutChart: [] });
  });

  test("must keep what another of its sources needs", async () => {
    const report = await reviewOf(files(), { "extra/settings.yaml": null });
    expect(report).toMatchObject({ reviewed: ["shop/web"], unread: [] });
    expect(report.introduced).toContain("error pending-deletion settings");
  });

  test("loses nothing when an object moves to another source", async () => {
    const moved = chartOf("web", deployment("web", readsAll("settings")), claim("data"));
    const report = await reviewOf(files(), { ...moved, "extra/claim.yaml": null });
    expect(report).toMatchObject({ findings: [], diff: [] });
    expect(isIncomplete(report)).toBe(false);
  });

  test("prunes what a dropped source held", async () => {
    const report = await reviewOf(files(), app(at("charts/web")));
    expect(report.introduced).toContain("error pending-deletion data");
  });

  test("applies the last of a repeated object", async () => {
    const base = { ...files(at("late")), "late/settings.yaml": documents(configMap("settings", { MODE: "late" })) };
    const changed = documents(configMap("settings", { MODE: "fast" }));
    expect(await reviewOf(base, { "extra/settings.yaml": changed })).toMatchObject({ diff: [], findings: [] });
    expect((await reviewOf(base, { "late/settings.yaml": changed })).diff.join()).toContain("MODE");
  });

  test("has pending deletions, and base stands in for a source that the stored manifest lacks", async () => {
    const deployed = {
      [CONFIG_FILE]: "releases: [{from: apps, deployed: {file: state.yaml}}]",
      "state.yaml": documents(deployment("web", readsAll("settings")), claim("old")),
    };
    const report = await reviewOf({ ...files(), ...deployed }, { "extra/claim.yaml": null });
    const deletions = report.findings.map(({ object, origin }) => `${object.name} ${origin}`);
    expect(deletions.sort()).toEqual(["data introduced", "old existing"]);
  });

  test("is judged without a source that is out of reach", async () => {
    const report = await reviewOf(files(ELSEWHERE), { "extra/claim.yaml": null });
    expect(report.introduced).toEqual(["error pending-deletion data"]);
    expect(report.unchecked).toContain("the source `chart`");
    expect(isIncomplete(report)).toBe(false);
  });

  test("is not green where the source that is out of reach changes", async () => {
    const report = await reviewOf(files(ELSEWHERE), files({ ...ELSEWHERE, targetRevision: "v2" }));
    expect([isIncomplete(report), report.introduced]).toEqual([true, []]);
  });

  test("does not take a source that it can no longer follow for deleted", async () => {
    const report = await reviewOf(files(), app(at("extra", { plugin: { name: "vault" } }), at("charts/web")));
    expect([isIncomplete(report), report.introduced]).toEqual([true, []]);
  });
});
