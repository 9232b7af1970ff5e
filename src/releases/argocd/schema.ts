import * as z from "zod";
import type { Json } from "../../kube/json.ts";
import { mapAt, mapsAt } from "../../kube/json.ts";
import type { Project } from "../../model/deployers/argocd-project.ts";
import type { Gap } from "../../model/gap.ts";
import type { DeployerVersion } from "../../model/versions.ts";
import type { Stated } from "../extractor.ts";
import { anyMap, listOf, looseText, optionally, unknownFields } from "../gitops/fields.ts";

const flag = optionally(z.boolean());
const text = optionally(looseText);

const helmSchema = z.object({
  releaseName: text,
  namespace: text,
  valueFiles: listOf(looseText),
  ignoreMissingValueFiles: flag,
  values: z.custom<Json>().optional(),
  valuesObject: z.custom<Json>().optional(),
  parameters: listOf(z.object({ name: looseText, value: text, forceString: flag })),
  fileParameters: listOf(z.object({ name: looseText, path: looseText })),
  kubeVersion: text,
  apiVersions: listOf(looseText),
  skipCrds: flag,
  skipSchemaValidation: flag,
  skipTests: flag,
  passCredentials: flag,
  version: text,
});

export const argoSourceSchema = z.object({
  repoURL: looseText,
  path: text,
  chart: text,
  ref: text,
  targetRevision: text,
  helm: z.preprocess((helm) => helm ?? {}, helmSchema),
  kustomize: optionally(anyMap),
  directory: optionally(z.object({ recurse: flag, include: text, exclude: text, jsonnet: optionally(anyMap) })),
  plugin: optionally(anyMap),
});

const ignoredSchema = z.object({
  group: text,
  kind: looseText,
  name: text,
  namespace: text,
  jsonPointers: listOf(looseText),
  jqPathExpressions: listOf(looseText),
  managedFieldsManagers: listOf(looseText),
});

const syncPolicySchema = z.object({
  automated: optionally(z.object({ prune: flag, selfHeal: flag, enabled: flag, allowEmpty: flag })),
  syncOptions: listOf(looseText),
});

export const applicationSchema = z.object({
  metadata: z.object({ name: looseText, namespace: text, finalizers: listOf(looseText) }),
  spec: z.object({
    project: text,
    source: optionally(argoSourceSchema),
    sources: listOf(argoSourceSchema),
    destination: optionally(z.object({ namespace: text, name: text, server: text })),
    syncPolicy: optionally(syncPolicySchema),
    ignoreDifferences: listOf(ignoredSchema),
  }),
});

export type ArgoSource = z.output<typeof argoSourceSchema>;
export type Application = z.output<typeof applicationSchema>;

/** An Application, as it was written and as it is understood. */
export interface StatedApplication extends Stated, Application {
  sources: ArgoSource[];
  version: DeployerVersion;
  /** Where the repository defines it. */
  project?: Project;
}

/** A source that only lends its files to the others gives no objects. */
export const givesObjects = ({ chart, path, ref, repoURL }: ArgoSource): boolean =>
  Boolean(chart) || repoURL.startsWith("oci://") || Boolean(path) || !ref;

const SPEC_FIELDS = "source sources destination project syncPolicy ignoreDifferences info revisionHistoryLimit";
const SOURCE_FIELDS = "repoURL path targetRevision helm kustomize directory plugin chart ref name";
const HELM_FIELDS = Object.keys(helmSchema.shape).join(" ");

export function unknownApplicationFields({ document, path }: Stated): Gap[] {
  const sources = [mapAt(document, "spec", "source"), ...mapsAt(document, "spec", "sources")];
  return [
    ...unknownFields(document.spec, SPEC_FIELDS, path),
    ...sources.flatMap((source) => [
      ...unknownFields(source, SOURCE_FIELDS, path),
      ...unknownFields(source.helm, HELM_FIELDS, path),
    ]),
  ];
}
