import * as z from "zod";
import type { Release } from "../../config/release.ts";
import { at, type Json, textAt } from "../../kube/json.ts";
import { code } from "../../text/phrases.ts";
import { cleanPath, type Tree } from "../git/tree.ts";
import {
  type Definition,
  type Follower,
  guessEnvironment,
  hasChart,
  inlineLayer,
  splitReference,
} from "./definition.ts";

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

function chartOf({ chart, chartRef }: Spec, file: string, tree: Tree, all: Definition[]): Release["chart"] | undefined {
  const reference = chartRef ?? chart?.spec.sourceRef;
  const candidates = all.filter(
    ({ document }) => document.kind === reference?.kind && at(document, "metadata", "name") === reference?.name,
  );
  const isBeside = (other: Definition): boolean => cleanPath(other.file, "..") === cleanPath(file, "..");
  const source = at((candidates.find(isBeside) ?? candidates[0])?.document, "spec");
  const url = textAt(source, "url");
  if (chartRef)
    return url
      ? { ...splitReference(url), version: String(at(source, "ref", "semver") ?? at(source, "ref", "tag") ?? "*") }
      : undefined;
  if (!chart) return undefined;
  if (reference?.kind === "GitRepository")
    return hasChart(tree, chart.spec.chart) ? cleanPath(chart.spec.chart) : undefined;
  return url ? { repository: url, name: chart.spec.chart, version: chart.spec.version ?? "*" } : undefined;
}

export const followFlux: Follower = function* ({ file, document }, tree, all) {
  if (document.kind !== "HelmRelease" || !String(document.apiVersion).startsWith("helm.toolkit.fluxcd.io/")) return;
  const { data } = releaseSchema.safeParse(document);
  if (!data || !(data.spec.chart || data.spec.chartRef)) {
    yield { file, reason: "the HelmRelease is incomplete; Kustomize patches are not applied" };
    return;
  }
  const { metadata, spec } = data;
  const chart = chartOf(spec, file, tree, all);
  if (chart === undefined) {
    yield { file, reason: `the chart source of ${code(metadata.name)} is not in this repository` };
    return;
  }
  const files = spec.chart?.spec.valuesFiles ?? [];
  const isLocal = typeof chart === "string";
  yield {
    name: spec.releaseName ?? [spec.targetNamespace, metadata.name].filter(Boolean).join("-"),
    namespace: spec.targetNamespace ?? metadata.namespace ?? "default",
    environment: guessEnvironment(file, ...files),
    chart,
    values: [...(isLocal ? files.map((name) => ({ file: cleanPath(name) })) : []), ...inlineLayer(file, spec.values)],
    set: [],
    apiVersions: [],
    deployer: "helm",
    definedIn: file,
    caveats: [
      spec.valuesFrom?.length && "its `valuesFrom` are not read",
      spec.postRenderers?.length && "its `postRenderers` are not run",
      !isLocal && files.length > 0 && "its `valuesFiles` are not passed",
      /(?<!\$)\$\{\w+/.test(JSON.stringify(spec.values ?? "")) && "its Flux variables are not substituted",
    ].filter((caveat) => typeof caveat === "string"),
  };
};
