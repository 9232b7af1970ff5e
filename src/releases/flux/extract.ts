import * as z from "zod";
import { at, type Json, textAt } from "../../kube/json.ts";
import type { ChartSource, ValuesLayer } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import type { ChartIndex } from "../../sources/chart/inputs.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { byDocument } from "../documents.ts";
import type { Stated } from "../extractor.ts";
import { inlineLayer } from "../extractor.ts";
import { guessEnvironment, splitReference } from "../names.ts";

const text = z.union([z.string(), z.number()]).transform(String);
const referenceSchema = z.object({ kind: text, name: text });
const releaseSchema = z.object({
  metadata: z.object({ name: text, namespace: text.nullish() }),
  spec: z.object({
    releaseName: text.nullish(),
    targetNamespace: text.nullish(),
    chart: z
      .object({
        spec: z.object({
          chart: text,
          version: text.nullish(),
          sourceRef: referenceSchema,
          valuesFiles: z.array(text).nullish(),
        }),
      })
      .nullish(),
    chartRef: referenceSchema.nullish(),
    values: z.custom<Json>().optional(),
    valuesFrom: z.array(z.unknown()).nullish(),
    postRenderers: z.array(z.unknown()).nullish(),
  }),
});
type Spec = z.infer<typeof releaseSchema>["spec"];

function chartOf({ chart, chartRef }: Spec, file: string, charts: ChartIndex, all: Stated[]): ChartSource | undefined {
  const reference = chartRef ?? chart?.spec.sourceRef;
  const candidates = all.filter(
    ({ document }) => document.kind === reference?.kind && at(document, "metadata", "name") === reference?.name,
  );
  const isBeside = (other: Stated): boolean => cleanPath(other.path, "..") === cleanPath(file, "..");
  const source = at((candidates.find(isBeside) ?? candidates[0])?.document, "spec");
  const url = textAt(source, "url");
  const pinned = String(at(source, "ref", "semver") ?? at(source, "ref", "tag") ?? "*");
  if (!chart) return url ? { kind: "remote", ...splitReference(url), version: pinned } : undefined;
  if (reference?.kind === "GitRepository")
    return charts.has(chart.spec.chart) ? { kind: "folder", path: cleanPath(chart.spec.chart) } : undefined;
  return url
    ? { kind: "remote", repository: url, name: chart.spec.chart, version: chart.spec.version ?? "*" }
    : undefined;
}

export const flux = byDocument(
  "(helm|source)\\.toolkit\\.fluxcd\\.io/",
  /^kind: *["']?HelmRelease/m,
  function* ({ path: file, document }, { charts }, all) {
    if (document.kind !== "HelmRelease" || !String(document.apiVersion).startsWith("helm.toolkit.fluxcd.io/")) return;
    const { data } = releaseSchema.safeParse(document);
    const chart = data && chartOf(data.spec, file, charts, all);
    if (!data || !chart) {
      yield { path: file, reason: "the HelmRelease is incomplete, or its chart's source is not in this repository" };
      return;
    }
    const { metadata, spec } = data;
    const files = spec.chart?.spec.valuesFiles ?? [];
    const layers = files.map(
      (name): ValuesLayer => ({ kind: chart.kind === "folder" ? "file" : "packaged", path: cleanPath(name) }),
    );
    yield newRelease({
      id: {
        name: spec.releaseName ?? [spec.targetNamespace, metadata.name].filter(Boolean).join("-"),
        namespace: spec.targetNamespace ?? metadata.namespace ?? "default",
        environment: guessEnvironment(file, ...files),
      },
      source: {
        definition: { by: "flux", file, lineage: [file] },
        chart,
        values: [...layers, ...inlineLayer(file, spec.values)],
        gaps: [
          spec.valuesFrom?.length && "its `valuesFrom` are not read",
          spec.postRenderers?.length && "its `postRenderers` are not run",
          /(?<!\$)\$\{\w+/.test(JSON.stringify(spec.values ?? "")) && "its Flux variables are not substituted",
        ].flatMap((reason) => (reason ? { reason, paths: [] } : [])),
      },
      policy: { deployer: "flux" },
    });
  },
);
