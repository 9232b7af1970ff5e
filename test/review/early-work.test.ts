// Work that starts ahead of its time never changes a result.

import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { indexById } from "../../src/kube/object.ts";
import { Predictor } from "../../src/upgrade/predict.ts";
import { check, WEB } from "../support/check.ts";
import { watchedHelm } from "../support/helm.ts";
import {
  chart,
  claim,
  configMap,
  deployment,
  flatten,
  job,
  manifest,
  object,
  read,
  secret,
} from "../support/objects.ts";

const asYaml = (...objects) => manifest(objects.map((it) => stringify(it)));
const WITH_VALUES = [...WEB, "-f", "prod.yaml"];
const WIDGET = object("example.com/v1", "Widget", "w", { spec: {} });

describe("Helm starts before the stored manifest is parsed", () => {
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

  test("and renders once a side where the text shows its kinds", async () => {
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

test.each([
  ["a stored manifest", true],
  ["base in its place", false],
])("with %s, the report is the same whichever side renders first", async (_, hasStored) => {
  const objects = [configMap({ MODE: "fast" }), secret({ KEY: "committed-key" }), deployment()];
  const template = asYaml(...objects).replace("fast", "{{ .Values.mode }}");
  const optional = `{{- if eq .Values.mode "fast" }}\n${stringify(claim())}{{- end }}`;
  const base = { ...chart([template, optional]), "prod.yaml": "mode: fast" };
  const stored = hasStored ? asYaml(...objects, claim()) : undefined;
  const withLate = async (mode) => {
    const { env } = watchedHelm(`grep -qs "mode: ${mode}" values/0 && sleep 1`);
    const { findings, releases, introduced } = await check(base, { "prod.yaml": "mode: slow" }, WITH_VALUES, {
      stored,
      env,
    });
    return { findings, releases, introduced };
  };
  const together = await withLate("neither");
  expect(together.introduced).toEqual(["error pending-deletion data"]);
  expect(await withLate("fast")).toEqual(together);
  expect(await withLate("slow")).toEqual(together);
});

describe("a predictor takes over an earlier one's installs", () => {
  const spec = { type: "object", properties: { size: { type: "integer", default: 3 } } };
  const definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", {
    spec: {
      group: "example.com",
      names: { kind: "Widget" },
      versions: [{ name: "v1", schema: { openAPIV3Schema: { type: "object", properties: { spec } } } }],
    },
  });
  const renders = read([WIDGET, deployment()], "repository");
  const deployed = {
    release: { name: "web", namespace: "shop" },
    deployer: "helm",
    apply: "client",
    stored: indexById(renders),
  };
  const installsOf = (predictor) => [...predictor.predict([]).before.values()];

  test("but not of a kind that the other side defines", () => {
    const earlier = new Predictor(deployed, renders);
    const [widget, web] = installsOf(new Predictor(deployed, [...renders, ...read([definition])], earlier));
    expect(flatten(widget.body.spec)).toEqual(flatten({ size: 3 }));
    expect(web).toBe(installsOf(earlier)[1]);
  });
});
