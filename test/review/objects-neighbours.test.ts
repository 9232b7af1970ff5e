import { describe, expect, test } from "vitest";
import { isIncomplete } from "../../src/report/report.ts";
import { reviewOf } from "../support/catalog.ts";
import { documents, FINALIZED, helmRelease } from "../support/gitops.ts";
import {
  argoApp,
  chartOf,
  claim,
  configMap,
  deployment,
  fluxApp,
  fluxCluster,
  readsAll,
  readsKey,
} from "../support/plain.ts";
import { CONFIG_FILE } from "../support/shop.ts";

const said = (report) => report.findings.map(({ severity, message }) => `${severity}: ${message}`).join("\n");
const SETTINGS = { ...argoApp("config"), "config/all.yaml": documents(configMap("settings", { A: "1", B: "2" })) };
const NO_SETTINGS = { "config/all.yaml": documents(configMap("other", { C: "3" })) };
const web = (container, spec = {}, name = "web") => ({
  ...argoApp(name, "web", spec),
  "web/all.yaml": documents(deployment("web", container)),
});
const BROKEN = {
  ...argoApp("broken", "charts/broken"),
  ...chartOf("broken"),
  "charts/broken/templates/all.yaml": "{{ fail",
};

describe("what an untouched release needs", () => {
  test("must not be pruned from beside its HelmRelease", async () => {
    const base = {
      ...fluxCluster(),
      ...fluxApp("web"),
      ...chartOf("web", deployment("web", readsAll("settings"))),
      "web/release.yaml": documents(helmRelease("web")),
      "web/settings.yaml": documents(configMap("settings")),
    };
    const report = await reviewOf(base, { "web/settings.yaml": null });
    expect(said(report)).toMatch(/^error: .*`ConfigMap\/settings`.*required by `Deployment\/web` of the release/);
  });

  test("is known key by key", async () => {
    const head = { "config/all.yaml": documents(configMap("settings", { C: "3" })) };
    const report = await reviewOf({ ...SETTINGS, ...web(readsKey("settings", "A")) }, head);
    expect(report.introduced).toEqual(["error pending-deletion A", "warning pending-deletion B"]);
  });

  test("must not go with a release that is removed", async () => {
    const base = {
      ...fluxCluster(),
      ...fluxApp("config"),
      ...fluxApp("web"),
      "config/all.yaml": documents(configMap("settings")),
      "web/all.yaml": documents(deployment("web", readsAll("settings"))),
    };
    const report = await reviewOf(base, { "clusters/prod/config.yaml": null });
    expect(report.introduced).toContain("error pending-deletion settings");
  });

  test.each([
    ["another cluster", { destination: { name: "edge", namespace: "shop" } }],
    ["another namespace", { destination: { name: "in-cluster", namespace: "other" } }],
  ])("does not count in %s", async (_, spec) => {
    const report = await reviewOf({ ...SETTINGS, ...web(readsAll("settings"), spec) }, NO_SETTINGS);
    expect(report.introduced).toEqual(["warning pending-deletion settings"]);
  });

  test("does not count in another environment", async () => {
    const base = { ...argoApp("config-dev", "config"), "config/all.yaml": SETTINGS["config/all.yaml"] };
    const report = await reviewOf({ ...base, ...web(readsAll("settings"), {}, "web-prod") }, NO_SETTINGS);
    expect(report.introduced).toEqual(["warning pending-deletion settings"]);
  });
});

describe("a new reference", () => {
  test("that a neighbour satisfies is no finding, and needs no cluster", async () => {
    const report = await reviewOf({ ...SETTINGS, ...web() }, web(readsKey("settings", "A")));
    expect(report.findings).toEqual([]);
    expect(report.unchecked).not.toContain("settings");
  });

  test("to a key that the neighbour lacks is an error", async () => {
    const report = await reviewOf({ ...SETTINGS, ...web() }, web(readsKey("settings", "Z")));
    expect(report.introduced).toEqual(["error missing-reference Z"]);
  });
});

describe("a neighbour", () => {
  test("that cannot be produced is not checked, and fails nothing", async () => {
    const report = await reviewOf({ ...SETTINGS, ...BROKEN }, NO_SETTINGS);
    expect(report).toMatchObject({ errors: [], introduced: ["warning pending-deletion settings"] });
    expect(report.unchecked).toContain("what `broken` needs and holds");
  });

  test("is not produced for an ordinary change", async () => {
    const head = web({ ...readsAll("settings"), image: "registry.example/web:1.1" });
    const report = await reviewOf({ ...SETTINGS, ...BROKEN, ...web(readsAll("settings")) }, head);
    expect(report.unchecked).not.toContain("broken");
  });

  test("past the limit is not checked", async () => {
    const settings = { limits: { peerRenders: 0 } };
    const report = await reviewOf({ ...SETTINGS, ...web(readsAll("settings")) }, NO_SETTINGS, { settings });
    expect(report.unchecked).toContain("what `web` needs and holds: only 0 other releases are read (peerRenders)");
  });
});

describe("an object that moves", () => {
  const held = (a, b) => ({
    "a/all.yaml": documents(configMap("a"), ...a),
    "b/all.yaml": documents(configMap("b"), ...b),
  });

  test("between Applications is pruned unless the new one is first", async () => {
    const report = await reviewOf(
      { ...argoApp("a"), ...argoApp("b"), ...held([claim("data")], []) },
      held([], [claim("data")]),
    );
    expect(said(report)).toMatch(
      /^error: .* moves to the release `b`. Argo CD deletes it from `a`, unless `b` has taken/,
    );
  });

  test("is safe where its old owner does not prune", async () => {
    const base = {
      ...fluxCluster(),
      ...fluxApp("a", "a", { prune: false }),
      ...fluxApp("b"),
      ...held([claim("data")], []),
    };
    const report = await reviewOf(base, held([], [claim("data")]));
    expect(report.introduced).toEqual(["notice left-behind data"]);
    expect(said(report)).toContain("moves to the release `b (prod)`");
  });

  test("between charts is deleted by Helm, and its readers are not told that it is missing", async () => {
    const reader = deployment("web", readsAll("settings"));
    const base = {
      [CONFIG_FILE]: "releases: [{chart: charts/a, namespace: shop}, {chart: charts/b, namespace: shop}]",
      ...chartOf("a", reader, configMap("settings")),
      ...chartOf("b", configMap("b")),
    };
    const report = await reviewOf(base, {
      ...chartOf("a", reader),
      ...chartOf("b", configMap("b"), configMap("settings")),
    });
    expect(report.introduced).toEqual(["warning pending-deletion settings"]);
    expect(said(report)).toContain("Helm deletes it from `a`, and until then Helm refuses to deploy `b` over it");
  });

  test.each([
    [FINALIZED, ["error pending-deletion data", "warning release-changed old"]],
    [{}, ["warning release-changed old"]],
  ])("through a renamed Application hangs on its finalizer: %j", async (metadata, introduced) => {
    const base = {
      ...argoApp("root", "apps"),
      ...argoApp("old", "a", {}, metadata),
      "a/all.yaml": documents(claim("data")),
    };
    const report = await reviewOf(base, { "apps/old.yaml": null, ...argoApp("new", "a", {}, metadata) });
    expect(report.introduced).toEqual(introduced);
    expect(said(report)).toContain("Its 1 object moves to the release `new`");
    expect(isIncomplete(report)).toBe(false);
  });
});
