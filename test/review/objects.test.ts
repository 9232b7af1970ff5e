import { describe, expect, test } from "vitest";
import { withoutChartWords } from "../../src/rules/model/without-chart.ts";
import { reviewOf } from "../support/catalog.ts";
import { documents, holder, kustomization } from "../support/gitops.ts";
import { argoApp, claim, configMap, deployment, fluxApp, fluxCluster, readsAll, readsKey } from "../support/plain.ts";

const inFlux = (spec?) => ({ ...fluxCluster(), ...fluxApp("web", "web", spec) });
const APP = { "web/app.yaml": documents(deployment("web")) };
const WITH_CLAIM = { ...APP, "web/claim.yaml": documents(claim("data")) };
const wordsOf = (report) =>
  report.findings.map(({ message, remedy }) => `${message} ${remedy}`).join("\n") + report.unchecked;

describe("plain objects", () => {
  test("restart for a new image", async () => {
    const head = { "web/app.yaml": documents(deployment("web", { image: "registry.example/web:1.1" })) };
    const report = await reviewOf({ ...inFlux(), ...APP }, head);
    expect(report).toMatchObject({ findings: [], unread: [] });
    expect(report.releases[0].effects.restarts).toMatchObject([{ workload: "Deployment/web", certain: true }]);
  });

  test.each([
    ["argocd.argoproj.io/sync-options: Prune=false", argoApp("web")],
    ["kustomize.toolkit.fluxcd.io/prune: disabled", inFlux()],
  ])("are kept from pruning by %s, in words that name no chart", async (annotation, definition) => {
    const report = await reviewOf({ ...definition, ...WITH_CLAIM }, { "web/claim.yaml": null });
    expect(report.introduced).toEqual(["error pending-deletion data"]);
    expect(wordsOf(report)).toContain(annotation);
    expect(wordsOf(report)).not.toMatch(/chart|helm|upgrade/i);
  });

  test.each([
    ["Flux does not prune this release", { prune: false }, undefined],
    ["it is marked to be kept", {}, { "kustomize.toolkit.fluxcd.io/prune": "disabled" }],
  ])("are left behind where %s", async (why, spec, annotations) => {
    const base = { ...inFlux(spec), ...APP, "web/claim.yaml": documents(claim("data", annotations)) };
    const report = await reviewOf(base, { "web/claim.yaml": null });
    expect(report.introduced).toEqual(["notice left-behind data"]);
    expect(wordsOf(report)).toContain(`leaves the manifests but stays in the cluster: ${why}.`);
  });

  test("lose much with a Namespace or a definition", async () => {
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } };
    const definition = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "as.b.io" },
    };
    const base = { ...inFlux(), ...APP, "web/wide.yaml": documents(namespace, definition) };
    const report = await reviewOf(base, { "web/wide.yaml": null });
    expect(report.introduced.sort()).toEqual(["error pending-deletion as.b.io", "error pending-deletion shop"]);
  });

  test.each([
    ["web/app.yaml", `${APP["web/app.yaml"]} broken: [\n`],
    ["web/kustomization.yaml", "resources: [app.yaml]\n broken: [\n"],
  ])("are refused for a broken %s, which costs no other release", async (path, text) => {
    const base = { ...argoApp("web"), ...APP, ...argoApp("db"), "db/all.yaml": documents(claim("data")) };
    const report = await reviewOf(base, { [path]: text, "db/all.yaml": documents(configMap("db")) });
    expect(report.introduced.sort()).toEqual(["error definition-refused", "error pending-deletion data"]);
    expect(report.findings.find(({ rule }) => rule === "definition-refused").file).toEqual({
      path,
      line: expect.any(Number),
    });
    expect(wordsOf(report)).not.toMatch(/chart|helm|render/i);
  });

  test.each([
    [{ resources: { requests: { storage: "1Gi" } } }, []],
    [{ accessModes: ["ReadWriteMany"] }, ["error pending-deletion data"]],
  ])("are made anew by Flux's force only for an immutable field: %j", async (spec, found) => {
    const next = { ...claim("data", { note: "new" }), spec: { ...claim("data").spec, ...spec } };
    const report = await reviewOf({ ...inFlux({ force: true }), ...WITH_CLAIM }, { "web/claim.yaml": documents(next) });
    expect([report.findings.length, report.introduced]).toEqual([found.length, found]);
  });

  test("show no value of a Secret, encrypted or not", async () => {
    const files = (value) => ({
      "web/plain.yaml": documents(holder("Secret", "plain", { KEY: value })),
      "web/sops.yaml": documents({
        ...holder("Secret", "sops", { KEY: `ENC[AES256_GCM,data:${value},iv:aXY=,tag:dGFn,type:str]` }),
        sops: { version: "3.9.0", mac: "x" },
      }),
    });
    const report = await reviewOf({ ...inFlux(), ...files("firstsecret0") }, files("secondsecret"));
    expect(report.diff.join()).toContain("Secret/plain");
    expect(JSON.stringify(report)).not.toMatch(/firstsecret|secondsecret/);
  });

  test("keep the user's own words", () => {
    expect(withoutChartWords("The upgrade removes `the chart` from the chart.")).toBe(
      "The deploy removes `the chart` from the manifests.",
    );
  });
});

describe("a generated object with a new hash", () => {
  const generated = (literals, generator = "configMapGenerator") => ({
    "web/kustomization.yaml": kustomization({ resources: ["app.yaml"], [generator]: [{ name: "settings", literals }] }),
  });
  const reading = (container) => ({ "web/app.yaml": documents(deployment("web", container)) });

  test.each([true, false])("is one changed key and a restart, with prune: %s", async (prune) => {
    const base = { ...inFlux({ prune }), ...reading(readsAll("settings")), ...generated(["MODE=safe"]) };
    const report = await reviewOf(base, generated(["MODE=fast"]));
    expect(report.findings).toEqual([]);
    expect(report.diff).toEqual(["@@ ConfigMap/settings @@", "- data.MODE: safe", "+ data.MODE: fast"]);
    expect(report.releases[0].effects).toMatchObject({
      created: [],
      deleted: [],
      restarts: [{ causes: ["configuration"] }],
    });
  });

  test("still must not lose a key that is needed", async () => {
    const base = { ...inFlux(), ...reading(readsKey("settings", "A")), ...generated(["A=1", "B=2"]) };
    expect((await reviewOf(base, generated(["B=2"]))).introduced).toContain("error pending-deletion A");
  });

  test("hides the values of a Secret", async () => {
    const base = { ...inFlux(), ...APP, ...generated(["KEY=firstsecret"], "secretGenerator") };
    const report = await reviewOf(base, generated(["KEY=secondsecret"], "secretGenerator"));
    expect(report.diff).toEqual(["@@ Secret/settings @@", "! data.KEY: changed (hidden)"]);
  });
});
