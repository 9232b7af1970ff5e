import * as z from "zod";
import type { Json } from "../../kube/json.ts";
import { anyMap, listOf, looseText, optionally } from "../gitops/fields.ts";

const flag = optionally(z.boolean());
const text = optionally(looseText);
const referenceSchema = z.object({ kind: looseText, name: looseText, namespace: text });
const metadataSchema = z.object({ name: looseText, namespace: text });

/** Only these fields reach Kustomize, and none of them can name a file. */
const patchSchema = z.object({ patch: z.string(), target: anyMap.optional() });
const imageSchema = z.object({ name: looseText, newName: text, newTag: text, digest: text });

const marksSchema = z.object({ labels: optionally(anyMap), annotations: optionally(anyMap) });
const ignoreRuleSchema = z.object({ paths: listOf(looseText), target: optionally(anyMap) });

export const fluxKustomizationSchema = z.object({
  metadata: metadataSchema,
  spec: z.object({
    path: text,
    sourceRef: referenceSchema,
    prune: flag,
    suspend: flag,
    force: flag,
    deletionPolicy: text,
    targetNamespace: text,
    namePrefix: text,
    nameSuffix: text,
    components: listOf(looseText),
    ignoreMissingComponents: flag,
    commonMetadata: optionally(marksSchema),
    ignore: listOf(ignoreRuleSchema),
    patches: listOf(patchSchema),
    images: listOf(imageSchema),
    postBuild: optionally(
      z.object({
        substitute: optionally(z.record(z.string(), looseText)),
        substituteStrategy: text,
        substituteFrom: listOf(z.object({ kind: looseText, name: looseText, optional: flag })),
      }),
    ),
  }),
});

export const helmChartSchema = z.object({
  chart: looseText,
  version: text,
  sourceRef: referenceSchema,
  reconcileStrategy: text,
  valuesFile: text,
  valuesFiles: listOf(looseText),
  ignoreMissingValuesFiles: flag,
});

const valuesFromSchema = z.object({
  kind: looseText,
  name: looseText,
  valuesKey: text,
  targetPath: text,
  optional: flag,
  literal: flag,
});

const upgradeSchema = z.object({
  force: flag,
  preserveValues: flag,
  disableHooks: flag,
  disableTakeOwnership: flag,
  disableSchemaValidation: flag,
  serverSideApply: text,
  crds: text,
  chartNameChangeStrategy: text,
});

export const helmReleaseSchema = z.object({
  metadata: metadataSchema,
  spec: z.object({
    releaseName: text,
    targetNamespace: text,
    storageNamespace: text,
    chart: optionally(z.object({ spec: helmChartSchema })),
    chartRef: optionally(referenceSchema),
    values: z.custom<Json>().optional(),
    valuesFrom: listOf(valuesFromSchema),
    upgrade: optionally(upgradeSchema),
    install: optionally(z.object({ serverSideApply: flag })),
    driftDetection: optionally(z.object({ mode: text, ignore: listOf(ignoreRuleSchema) })),
    commonMetadata: optionally(marksSchema),
    postRenderStrategy: text,
    postRenderers: listOf(
      z.object({ kustomize: z.strictObject({ patches: listOf(patchSchema), images: listOf(imageSchema) }) }),
    ),
  }),
});

export const HELM_RELEASE_FIELDS = `${Object.keys(helmReleaseSchema.shape.spec.shape).join(" ")} interval kubeConfig suspend
  dependsOn timeout maxHistory serviceAccountName persistentClient test rollback uninstall waitStrategy healthCheckExprs`;

const KUSTOMIZATION_FIELDS = `${Object.keys(fluxKustomizationSchema.shape.spec.shape).join(" ")} interval retryInterval timeout
  dependsOn decryption kubeConfig healthChecks healthCheckExprs serviceAccountName wait buildMetadata`;

export const SPEC_FIELDS: ReadonlyMap<string, string[]> = new Map([
  ["HelmRelease", HELM_RELEASE_FIELDS.split(/\s+/)],
  ["Kustomization", KUSTOMIZATION_FIELDS.split(/\s+/)],
]);

export type IgnoreRule = z.output<typeof ignoreRuleSchema>;
export type FluxReference = z.output<typeof referenceSchema>;
export type FluxKustomization = z.output<typeof fluxKustomizationSchema>;
export type HelmChartSpec = z.output<typeof helmChartSchema>;
export type HelmRelease = z.output<typeof helmReleaseSchema>;
export type ValuesFrom = z.output<typeof valuesFromSchema>;
