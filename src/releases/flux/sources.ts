// Flux's source objects: where a path or a chart comes from.

import { posix } from "node:path";
import { at, mapsAt, textAt } from "../../kube/json.ts";
import type { PackagedChart } from "../../model/flux.ts";
import type { Gap } from "../../model/gap.ts";
import type { ChartSource } from "../../model/object-sources.ts";
import type { Deferral } from "../../model/obstacles.ts";
import type { ValuesLayer } from "../../model/release.ts";
import { ChartIndex } from "../../sources/chart/inputs.ts";
import { InputError } from "../../sources/errors.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import { isWithin } from "../accounting/unmodelled.ts";
import type { ExtractionContext, Stated } from "../extractor.ts";
import { digestOf } from "../extractor.ts";
import type { GitSource } from "../gitops/git-source.ts";
import { chartAt, pinnedInputs, placeOf } from "../gitops/git-source.ts";
import { splitReference } from "../names.ts";
import type { ClusterObjects } from "./objects.ts";
import type { FluxReference, HelmChartSpec, HelmRelease } from "./schema.ts";
import { helmChartSchema } from "./schema.ts";
import { suspensionOf } from "./waiting.ts";

const REF_FIELDS = ["commit", "name", "semver", "tag", "branch"];

export function gitSourceOf(repository: Stated | undefined, probe: string): GitSource {
  const spec = at(repository?.document, "spec");
  const ref = REF_FIELDS.map((field) => at(spec, "ref", field)).find(Boolean);
  const isOfBootstrap = at(repository?.document, "metadata", "name") === "flux-system";
  // The bootstrap's own source is often not in the repository.
  return { url: textAt(spec, "url") ?? "", ref: String(ref ?? ""), probe, isOfBootstrap };
}

/** An ArtifactGenerator copies folders of a source to new places. Gives the source, and the path in it. */
export function throughArtifact(
  objects: ClusterObjects,
  name: string,
  path: string,
): { reference: FluxReference; path: string } | undefined {
  for (const generator of objects.all("ArtifactGenerator")) {
    const artifact = mapsAt(generator.document, "spec", "artifacts").find((it) => it.name === name);
    for (const copy of mapsAt(artifact, "copy")) {
      const [, alias, from = ""] = /^@([^/]+)\/([^*]*)(\*\*)?$/.exec(String(copy.from)) ?? [];
      const to = cleanPath(String(copy.to).replace(/^@artifact\/?/, ""));
      const source = mapsAt(generator.document, "spec", "sources").find((it) => it.alias === alias);
      if (!source || !isWithin([to], path)) continue;
      const reference = {
        kind: String(source.kind),
        name: String(source.name),
        namespace: textAt(source, "namespace"),
      };
      return { reference, path: cleanPath(from, posix.relative(`/${to}`, `/${path}`)) };
    }
  }
  return undefined;
}

export interface FluxChart {
  chart: ChartSource;
  valuesFiles: ValuesLayer[];
  gaps: Gap[];
  inputs: string[];
  packaged: PackagedChart;
  deferrals: Deferral[];
}

const NOTHING_MORE = { valuesFiles: [], gaps: [], inputs: [], packaged: {}, deferrals: [] };

function ociChartOf(source: Stated): FluxChart {
  const spec = at(source.document, "spec");
  const version = ["digest", "semver", "tag"].map((field) => at(spec, "ref", field)).find(Boolean) ?? "latest";
  const chart: ChartSource = { kind: "remote", ...splitReference(textAt(spec, "url") ?? ""), version: String(version) };
  const packaged: PackagedChart = { name: chart.name, buildMetadata: "digest" };
  return { ...NOTHING_MORE, chart, inputs: [source.path], packaged, deferrals: suspensionOf(source) };
}

function unknownChart({ kind, name }: FluxReference, chart: string): FluxChart {
  const reason = `its chart comes from ${code(`${kind}/${name}`)}, which is not in the repository or is not read`;
  return { ...NOTHING_MORE, chart: { kind: "unknown", name: chart, reason } };
}

export async function contextAt(context: ExtractionContext, tree: Tree): Promise<ExtractionContext> {
  if (tree === context.tree) return context;
  return { ...context, tree, charts: await ChartIndex.open(tree, context.engine.limits) };
}

function packagedFromGit({ charts }: ExtractionContext, spec: HelmChartSpec, valuesFiles: number): PackagedChart {
  const { name, version } = charts.metadata(cleanPath(spec.chart)) ?? {};
  if (spec.reconcileStrategy === "Revision") return { name, version, valuesFiles, buildMetadata: "commit" };
  return { name, version, valuesFiles, spec: digestOf(JSON.stringify(spec)) };
}

async function chartOfTemplate(
  context: ExtractionContext,
  objects: ClusterObjects,
  from: Stated,
  spec: HelmChartSpec,
): Promise<FluxChart> {
  const source = objects.find(spec.sourceRef, from);
  const inputs = source ? [source.path] : [];
  const files = [...(spec.valuesFile ? [spec.valuesFile] : []), ...spec.valuesFiles].map((path) => cleanPath(path));
  const isOptional = spec.ignoreMissingValuesFiles;
  if (spec.sourceRef.kind === "HelmRepository" && source) {
    objects.used.add(source);
    const repository = textAt(source.document, "spec", "url") ?? "";
    const chart: ChartSource = { kind: "remote", repository, name: spec.chart, version: spec.version ?? "*" };
    const valuesFiles = files.map((path): ValuesLayer => ({ kind: "packaged", path, isOptional }));
    const packaged = { name: posix.basename(spec.chart), valuesFiles: files.length };
    return { ...NOTHING_MORE, chart, valuesFiles, inputs, packaged };
  }
  const folder = cleanPath(spec.chart);
  if (spec.sourceRef.kind !== "GitRepository" || (!source && !context.tree.find(folder)))
    return unknownChart(spec.sourceRef, spec.chart);
  const place = await placeOf(context, gitSourceOf(source, folder));
  const { at: revision, gaps } = place.kind === "found" ? place : { at: undefined, gaps: [] };
  return {
    chart: chartAt(place, folder),
    valuesFiles: place.kind === "found" ? files.map((path) => ({ kind: "file", path, at: revision, isOptional })) : [],
    gaps,
    inputs: [...inputs, ...pinnedInputs(place, [folder, ...files])],
    packaged: place.kind === "found" ? packagedFromGit(await contextAt(context, place.tree), spec, files.length) : {},
    deferrals: suspensionOf(source),
  };
}

export async function fluxChartOf(
  context: ExtractionContext,
  objects: ClusterObjects,
  from: Stated,
  { spec }: HelmRelease,
): Promise<FluxChart> {
  if (spec.chart) return chartOfTemplate(context, objects, from, spec.chart.spec);
  if (!spec.chartRef) throw new InputError("it names no chart; it may be a patch");
  const source = objects.find(spec.chartRef, from);
  const template = helmChartSchema.safeParse(source?.document.spec).data;
  if (!source || (spec.chartRef.kind !== "OCIRepository" && !template))
    return unknownChart(spec.chartRef, spec.chartRef.name);
  objects.used.add(source);
  if (!template) return ociChartOf(source);
  const found = await chartOfTemplate(context, objects, source, template);
  return { ...found, inputs: [source.path, ...found.inputs], deferrals: [...suspensionOf(source), ...found.deferrals] };
}
