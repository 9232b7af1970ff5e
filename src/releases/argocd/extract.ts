import * as z from "zod";
import type { Json } from "../../kube/json.ts";
import { assignment } from "../../model/assignment.ts";
import { PLAIN_UPGRADE } from "../../model/options.ts";
import type { ChartSource, ValuesLayer } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import { withoutCredentials } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import { byDocument } from "../documents.ts";
import { inlineLayer } from "../extractor.ts";
import { guessEnvironment, splitReference, withScheme } from "../names.ts";

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const helmSchema = z.object({
  releaseName: text.nullish(),
  valueFiles: z.array(text).nullish(),
  ignoreMissingValueFiles: z.boolean().nullish(),
  values: z.custom<Json>().optional(),
  valuesObject: z.custom<Json>().optional(),
  parameters: z.array(z.object({ name: text, value: text.nullish(), forceString: z.boolean().nullish() })).nullish(),
  fileParameters: z.array(z.unknown()).nullish(),
  kubeVersion: text.nullish(),
  apiVersions: z.array(text).nullish(),
});
const sourceSchema = z.object({
  repoURL: text,
  path: text.nullish(),
  chart: text.nullish(),
  targetRevision: text.nullish(),
  helm: helmSchema.nullish(),
});
const applicationSchema = z.object({
  metadata: z.object({ name: text }),
  spec: z.object({
    source: sourceSchema.nullish(),
    sources: z.array(sourceSchema).nullish(),
    destination: z.object({ namespace: text.nullish(), name: text.nullish() }).nullish(),
    syncPolicy: z
      .object({ automated: z.object({ prune: z.boolean().nullish() }).nullish(), syncOptions: z.array(text).nullish() })
      .nullish(),
  }),
});

function chartOf({ repoURL, path, chart, targetRevision }: z.infer<typeof sourceSchema>): ChartSource {
  const version = targetRevision ?? "*";
  if (chart) return { kind: "remote", repository: withScheme(repoURL), name: chart, version };
  if (repoURL.startsWith("oci://")) return { kind: "remote", ...splitReference(repoURL), version };
  return { kind: "folder", path: cleanPath(path ?? "") };
}

export const argoCd = byDocument(
  "argoproj\\.io/v1alpha1",
  /^kind: *["']?Application/m,
  function* ({ path: file, document }, { tree, charts }) {
    if (!String(document.apiVersion).startsWith("argoproj.io/")) return;
    if (document.kind === "ApplicationSet") yield { path: file, reason: "an ApplicationSet's generators are not run" };
    if (document.kind !== "Application") return;
    const { data: application } = applicationSchema.safeParse(document);
    if (!application) {
      yield { path: file, reason: "the Application is incomplete, perhaps a patch" };
      return;
    }
    const { metadata, spec } = application;
    for (const source of spec.sources ?? (spec.source ? [spec.source] : [])) {
      const chart = chartOf(source);
      const helm = source.helm ?? {};
      if (chart.kind === "folder" && (!source.path || !charts.has(chart.path))) {
        yield { path: file, reason: `${code(metadata.name)} deploys no chart of this repository` };
        continue;
      }
      const caveats = helm.fileParameters?.length ? ["its `fileParameters` are not passed"] : [];
      const files = (helm.valueFiles ?? []).flatMap((name) => {
        const besideChart = chart.kind === "folder" ? cleanPath(chart.path, name) : undefined;
        const path = /^(\$[^/]+)?\//.test(name) ? cleanPath(name.replace(/^[^/]*/, ".")) : besideChart;
        if (path !== undefined && !name.includes("://") && (!name.startsWith("$") || tree.find(cleanPath(path, ".."))))
          return path;
        caveats.push(`the values file ${code(withoutCredentials(name))} is not in this repository`);
        return [];
      });
      const isOptional = helm.ignoreMissingValueFiles ?? undefined;
      yield newRelease({
        id: {
          name: helm.releaseName ?? metadata.name,
          namespace: spec.destination?.namespace ?? "default",
          environment: guessEnvironment(file, ...files, metadata.name, spec.destination?.name ?? ""),
        },
        source: {
          definition: { by: "argocd", file, lineage: [file] },
          chart,
          values: [
            ...files.map((path): ValuesLayer => ({ kind: "file", path, isOptional })),
            ...inlineLayer(file, helm.valuesObject ?? helm.values),
          ],
          set: (helm.parameters ?? []).map(({ name, value, forceString }) => ({
            text: /^\{.*\}$/.test(value ?? "") ? `${name}=${value}` : assignment(name, value ?? "").text,
            flag: forceString ? "set-string" : "set",
          })),
          target: { kubeVersion: helm.kubeVersion ?? undefined, apiVersions: helm.apiVersions ?? [] },
          options: {
            ...PLAIN_UPGRADE,
            apply: spec.syncPolicy?.syncOptions?.includes("ServerSideApply=true") ? "server" : "client",
            prunes: spec.syncPolicy?.automated?.prune ? "always" : "on-request",
          },
          gaps: caveats.map((reason) => ({ reason, paths: [] })),
        },
        policy: { deployer: "argocd" },
      });
    }
  },
);
