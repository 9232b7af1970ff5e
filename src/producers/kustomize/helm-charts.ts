// Renders a kustomization's `helmCharts` with our own Helm, into files that the build takes as resources.

import pMap from "p-map";
import type { JsonMap } from "../../kube/json.ts";
import { isEmpty, isMap, mapAt, mapValues, newMap, textAt } from "../../kube/json.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import type { ChartSource } from "../../model/object-sources.ts";
import { PLAIN_UPGRADE } from "../../model/options.ts";
import type { Release, ValuesLayer } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import { tryParseValues } from "../../model/values-paths.ts";
import { inlineLayer } from "../../releases/extractor.ts";
import type { RenderTools } from "../../render/engine.ts";
import type { RenderContext } from "../../render/plan.ts";
import { renderOnce } from "../../render/render.ts";
import type { Chart } from "../../sources/chart/assemble.ts";
import { ChartError, InputError, UnapprovedRepository } from "../../sources/errors.ts";
import type { Closure } from "../../sources/kustomize/closure.ts";
import { FROM_CHART, HELM_GENERATED } from "../../sources/kustomize/documents.ts";
import type { HelmChart, LeftOut } from "../../sources/kustomize/layer.ts";
import { code } from "../../text/phrases.ts";

const hasNull = (values: JsonMap): boolean =>
  Object.values(values).some((value) => value === null || (isMap(value) && hasNull(value)));

/** In Kustomize's merge, a null takes the key out of both layers, so the chart's default comes back. */
function withoutNulled(values: JsonMap, upper: JsonMap): JsonMap {
  return mapValues(values, (value, key) => {
    if (upper[key] === null) return undefined;
    return isMap(value) ? withoutNulled(value, mapAt(upper, key)) : value;
  });
}

async function firstLayers({ engine }: RenderTools, chart: HelmChart): Promise<ValuesLayer[]> {
  const { valuesFile, valuesInline: inline = {}, valuesMerge, path, tree } = chart;
  const file: ValuesLayer[] = valuesFile ? [{ kind: "file", path: valuesFile }] : [];
  if (isEmpty(inline)) return file;
  if (valuesMerge === "replace") return inlineLayer(path, inline);
  const inFile = (valuesFile && tryParseValues(await tree.bytes(valuesFile), engine.limits)) || {};
  const filed = (upper: JsonMap): ValuesLayer[] =>
    hasNull(upper) && !isEmpty(inFile) ? inlineLayer(valuesFile, withoutNulled(inFile, upper)) : file;
  if (valuesMerge !== "merge") return [...filed(inline), ...inlineLayer(path, withoutNulled(inline, inline))];
  const upper = valuesFile ? filed(inFile) : [{ kind: "packaged", path: "values.yaml", isOptional: true } as const];
  return [...inlineLayer(path, withoutNulled(inline, inFile)), ...upper];
}

function chartSourceOf({ folder, repo, name, version, devel }: HelmChart): ChartSource {
  if (folder !== undefined) return { kind: "folder", path: folder };
  return { kind: "remote", repository: repo, name, version: version || (devel ? ">=0.0.0-0" : "*") };
}

async function releaseOf(tools: RenderTools, chart: HelmChart): Promise<Release> {
  const { releaseName, nameTemplate, namespace, kubeVersion, apiVersions } = chart;
  if (!releaseName && nameTemplate.includes("{{")) throw new InputError("its `nameTemplate` is not evaluated");
  const additional = chart.additionalValuesFiles.map((path): ValuesLayer => ({ kind: "file", path }));
  return newRelease({
    id: { name: releaseName || nameTemplate || "release-name", namespace: namespace || "default" },
    source: {
      definition: { lineage: [] },
      chart: chartSourceOf(chart),
      values: [...(await firstLayers(tools, chart)), ...additional],
      target: { kubeVersion, apiVersions },
      options: { ...PLAIN_UPGRADE, skipsCrds: !chart.includeCRDs },
    },
    // Both run `helm template`.
    policy: { deployer: "argocd" },
  });
}

function isSkipped({ skipHooks, skipTests }: HelmChart, document: JsonMap): boolean {
  const events = textAt(document, "metadata", "annotations", "helm.sh/hook");
  return events !== undefined && (skipHooks || (skipTests && /\btest\b/.test(events)));
}

function marked(document: JsonMap): JsonMap {
  const annotations = newMap(mapAt(document, "metadata", "annotations"), {
    [HELM_GENERATED]: "true",
    [FROM_CHART]: "true",
  });
  return newMap(document, { metadata: newMap(mapAt(document, "metadata"), { annotations }) });
}

function resourcesIn({ engine }: RenderTools, chart: HelmChart, output: string): string {
  const documents = parseYaml(output, engine.limits).filter(isMap);
  const objects = documents.flatMap((it) =>
    Array.isArray(it.items) && /List$/.test(String(it.kind)) ? it.items : [it],
  );
  const kept = objects.filter(isMap).filter((it) => !isEmpty(it) && !isSkipped(chart, it));
  return kept.map((it) => JSON.stringify(marked(it))).join("\n---\n");
}

interface Inflated {
  chart: HelmChart;
  assembled?: Chart;
  text?: string;
  /** A second render, in which all that is random differs. */
  probe?: string;
  leftOut: LeftOut[];
}

function leftOutOf(chart: HelmChart, reason: string): LeftOut {
  const { tree, slot: _, ...entry } = chart;
  const files = [chart.folder, chart.valuesFile, ...chart.additionalValuesFiles].flatMap((path) => path || []);
  const identity = JSON.stringify([entry, files.map((path) => tree.entry(path)?.id)]);
  return { path: chart.path, reason, inputs: [chart.path, ...files], identity };
}

async function inflate(tools: RenderTools, chart: HelmChart, context: RenderContext): Promise<Inflated> {
  const title = `its chart ${code(chart.name)}`;
  try {
    const rendering = await renderOnce(tools, chart.tree, await releaseOf(tools, chart), context);
    const { request, output, traits, unknownLayers } = rendering;
    if (unknownLayers[0]) throw new InputError(`the values in ${unknownLayers[0]}, are not known`);
    const probe =
      traits.mayBeUnstable && (await tools.engine.templater.render({ ...request, probe: {} }, tools.signal));
    const text = resourcesIn(tools, chart, output);
    return {
      chart,
      assembled: request.chart,
      text,
      probe: probe ? resourcesIn(tools, chart, probe) : text,
      leftOut: [],
    };
  } catch (error) {
    if (error instanceof YamlError)
      throw new ChartError(`of the output of ${title}, ${error.message}`, { file: { path: chart.path } });
    if (error instanceof ChartError)
      throw new ChartError(error.message, { ...error, file: error.file ?? { path: chart.path } });
    if (!(error instanceof InputError) || error instanceof UnapprovedRepository) throw error;
    return { chart, leftOut: [leftOutOf(chart, `${title} is not rendered: ${error.message}`)] };
  }
}

function withRenders(closure: Closure, charts: Inflated[], which: "text" | "probe"): Closure {
  const rendered = charts.filter(({ text }) => text !== undefined);
  return {
    ...closure,
    charts: [],
    written: new Map([...closure.written, ...rendered.map((it) => [it.chart.slot, it[which] ?? ""] as const)]),
    manifests: [...closure.manifests, ...rendered.map(({ chart }) => chart.slot)],
    filled: new Map([...closure.filled, ...rendered.map(({ chart }) => [chart.slot, chart.path] as const)]),
    leftOut: [...closure.leftOut, ...charts.flatMap(({ leftOut }) => leftOut)],
    transforms: closure.transforms || rendered.length > 0,
  };
}

/** Each chart is either filled in or left out. There is a `probe` where one renders differently each time. */
export async function withCharts(
  tools: RenderTools,
  closure: Closure,
  context: RenderContext,
): Promise<{ closure: Closure; probe?: Closure; charts?: Chart[] }> {
  if (closure.fault || closure.charts.length === 0) return { closure };
  const charts = await pMap(closure.charts, (chart) => inflate(tools, chart, context), { concurrency: 4 });
  const isUnstable = charts.some(({ text, probe }) => text !== probe);
  return {
    charts: charts.flatMap(({ assembled }) => assembled ?? []),
    closure: withRenders(closure, charts, "text"),
    probe: isUnstable ? withRenders(closure, charts, "probe") : undefined,
  };
}
