import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { check, WEB } from "../support/check.ts";
import { watchedHelm } from "../support/helm.ts";
import { chart, claim, configMap, job, manifest, object } from "../support/objects.ts";

const asYaml = (...objects) => manifest(objects.map((it) => stringify(it)));
const WITH_VALUES = [...WEB, "-f", "prod.yaml"];
const WIDGET = object("example.com/v1", "Widget", "w", { spec: {} });

describe("the kinds of the stored manifest count as served", () => {
  const asksForWidgets = `{{- if .Capabilities.APIVersions.Has "example.com/v1/Widget" }}\n${stringify(claim())}{{- end }}`;
  const config = stringify(configMap({ MODE: "fast" }));
  const base = { ...chart([config.replace("fast", "{{ .Values.mode }}"), asksForWidgets]), "prod.yaml": "mode: fast" };
  const hook = (it) => ({ ...it, metadata: { ...it.metadata, annotations: { "helm.sh/hook": "pre-upgrade" } } });

  async function review(...stored) {
    const helm = watchedHelm();
    const options = { stored: manifest(config, ...stored), env: helm.env };
    const report = await check(base, { "prod.yaml": "mode: slow" }, WITH_VALUES, options);
    return { ...report, renders: helm.renders(), created: report.releases[0].effects?.created };
  }

  test("with one render a side", async () => {
    const report = await review(asYaml(WIDGET, hook(job("migrate"))));
    expect([report.renders, report.created]).toEqual([2, ["PersistentVolumeClaim/data"]]);
  });

  test.each([
    ["JSON", JSON.stringify(WIDGET)],
    ["a list", asYaml({ apiVersion: "v1", kind: "List", items: [WIDGET] })],
    ["an indented document", asYaml(WIDGET).replace(/^/gm, "  ")],
  ])("a kind that hides in %s reaches the render all the same", async (_, widget) => {
    expect((await review(widget)).created).toEqual(["PersistentVolumeClaim/data"]);
  });

  test("a kind that only seems to be stored does not", async () => {
    const metadata = JSON.stringify(hook(WIDGET).metadata);
    expect((await review(`apiVersion: example.com/v1\nkind: Widget\nmetadata: ${metadata}`)).created).toEqual([]);
  });

  test("a manifest that turns out to be broken is still a fault", async () => {
    const report = await review("apiVersion: v1\nkind: Service\nmetadata: [");
    expect(report.status).toBe(2);
    expect(report.errors[0].message).toMatch(/stored manifest .* cannot be read/);
  });
});
