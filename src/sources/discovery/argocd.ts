import * as z from "zod";
import { assignment, type Release, type ValuesLayer } from "../../config/release.ts";
import type { Json } from "../../kube/json.ts";
import { code } from "../../text/phrases.ts";
import { withoutCredentials } from "../errors.ts";
import { cleanPath } from "../git/tree.ts";
import { type Follower, guessEnvironment, hasChart, inlineLayer, splitReference, withScheme } from "./definition.ts";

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

function chartOf({ repoURL, path, chart, targetRevision }: z.infer<typeof sourceSchema>): Release["chart"] {
  const version = targetRevision ?? "*";
  if (chart) return { repository: withScheme(repoURL), name: chart, version };
  return repoURL.startsWith("oci://") ? { ...splitReference(repoURL), version } : cleanPath(path ?? "");
}

export const followArgoCd: Follower = function* ({ file, document }, tree) {
  if (!String(document.apiVersion).startsWith("argoproj.io/")) return;
  if (document.kind === "ApplicationSet") yield { file, reason: "an ApplicationSet's generators are not run" };
  if (document.kind !== "Application") return;
  const { data: application } = applicationSchema.safeParse(document);
  if (!application) {
    yield { file, reason: "the Application is incomplete, perhaps a patch" };
    return;
  }
  const { metadata, spec } = application;
  for (const source of spec.sources ?? (spec.source ? [spec.source] : [])) {
    const chart = chartOf(source);
    const helm = source.helm ?? {};
    if (typeof chart === "string" && (!source.path || !hasChart(tree, chart))) {
      if (source.helm) yield { file, reason: `the chart of ${code(metadata.name)} is in another git repository` };
      continue;
    }
    const caveats = helm.fileParameters?.length ? ["its `fileParameters` are not passed"] : [];
    const files = (helm.valueFiles ?? []).flatMap((name): ValuesLayer[] => {
      const isFromRoot = /^(\$[^/]+)?\//.test(name);
      const path = isFromRoot
        ? cleanPath(name.replace(/^[^/]*/, "."))
        : typeof chart === "string"
          ? cleanPath(chart, name)
          : undefined;
      const isElsewhere =
        path === undefined || name.includes("://") || (name.startsWith("$") && !tree.find(cleanPath(path, "..")));
      if (!isElsewhere) return [{ file: path, optional: helm.ignoreMissingValueFiles ?? undefined }];
      caveats.push(`the values file ${code(withoutCredentials(name))} is not in this repository`);
      return [];
    });
    yield {
      name: helm.releaseName ?? metadata.name,
      namespace: spec.destination?.namespace ?? "default",
      environment: guessEnvironment(
        file,
        ...files.map((layer) => layer.file),
        metadata.name,
        spec.destination?.name ?? "",
      ),
      chart,
      values: [...files, ...inlineLayer(file, helm.valuesObject ?? helm.values)],
      set: (helm.parameters ?? []).map(({ name, value, forceString }) => {
        const isList = /^\{.*\}$/.test(value ?? "");
        return {
          text: isList ? `${name}=${value}` : assignment(name, value ?? "").text,
          flag: forceString ? "set-string" : "set",
        };
      }),
      kubeVersion: helm.kubeVersion ?? undefined,
      apiVersions: helm.apiVersions ?? [],
      deployer: "argocd",
      apply: spec.syncPolicy?.syncOptions?.includes("ServerSideApply=true") ? "server-force" : undefined,
      prunes: spec.syncPolicy?.automated?.prune ?? false,
      definedIn: file,
      caveats,
    };
  }
};
