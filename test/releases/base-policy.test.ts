// A pull request says where a release's files are, but not what they are checked against.
import { expect, test } from "vitest";
import { fateOfRemoved } from "../../src/releases/fate.ts";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { documents, fluxKustomization, helmRelease } from "../support/gitops.ts";
import { chart, configMap, manifest } from "../support/objects.ts";
import { app, config, DROP_CLAIM, RELEASE, SHOP } from "../support/shop.ts";
import { deletes, webChart } from "../support/web-chart.ts";

const ROOT = { "clusters/home/apps.yaml": documents(fluxKustomization("apps", "./apps")) };

test("it cannot name another stored release, which lacks what it deletes", async () => {
  const base = { ...SHOP, "state/other.yaml": manifest(app()) };
  const report = await reviewOf(base, { ...DROP_CLAIM, ...config({ deployed: { file: "state/other.yaml" } }) });
  expect([report.conclusion, report.introduced]).toEqual(["failure", ["error pending-deletion data"]]);
});

test("nor any stored release for one that it adds", async () => {
  const added = { ...RELEASE, name: "copy", chart: "copy" };
  const report = await reviewOf(SHOP, {
    ...chart(configMap({ A: "1" }), "copy"),
    ...config({}, { releases: [RELEASE, added] }),
  });
  expect(report.releases.map(({ name, stored }) => [name, stored.source])).toEqual([["copy", "base"]]);
});

test("moving a release's record to another namespace is not taken for an upgrade", async () => {
  const storedIn = (storageNamespace) => ({ "apps/web.yaml": documents(helmRelease("web", { storageNamespace })) });
  const report = await reviewOf({ ...webChart(), ...ROOT, ...storedIn("shop") }, storedIn("records"));
  expect(report.introduced).toContain(deletes("web"));
});

test("a release that only leaves the configuration is not said to be uninstalled", async () => {
  const { releases } = await catalogOf({ ...webChart(), ...ROOT, "apps/web.yaml": documents(helmRelease("web")) });
  const release = releases.find(({ id }) => id.name === "web");
  const parents = release.source.definition.orphaning;
  const naming = (entries) => ({ config: { releases: entries }, releases: new Map(), uninstalled: [], parents });
  const base = naming([{ from: "clusters" }]);
  expect([fateOfRemoved(release, base, base), fateOfRemoved(release, base, naming([]))]).toEqual([
    "deleted",
    "unknown",
  ]);
});

test("`unrelated` does not hide a file that a release renders", async () => {
  const base = { ...SHOP, ...config({}, { unrelated: ["chart/**"] }) };
  const report = await reviewOf(base, DROP_CLAIM);
  expect([report.conclusion, report.files]).toMatchObject(["failure", [{ fate: "read" }]]);
});

test("it cannot escape a finding by giving its release an environment that is ignored", async () => {
  const ignore = [{ rule: "pending-deletion", environment: "preview", reason: "thrown away" }];
  const head = { ...DROP_CLAIM, ...config({ environment: "preview" }, { ignore }) };
  const report = await reviewOf({ ...SHOP, ...config({}, { ignore }) }, head);
  expect(report.introduced).toContain("error pending-deletion data");
});
