import { createHash } from "node:crypto";
import type { JsonMap } from "../../kube/json.ts";
import { at, textAt } from "../../kube/json.ts";
import { isSpared } from "../../model/deployers/flux-kustomize.ts";
import type { HelmReleaseSettings, PackagedChart } from "../../model/flux.ts";
import type { DeployOptions, IgnoredDifference } from "../../model/options.ts";
import { PLAIN_UPGRADE } from "../../model/options.ts";
import type { Release } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import type { DeployerVersion } from "../../model/versions.ts";
import { isAtLeast, versionNotes } from "../../model/versions.ts";
import { asInputFault } from "../../sources/errors.ts";
import { stepsOfPointer } from "../argocd/sync-options.ts";
import type { Extraction, ExtractionContext, Stated } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { unknownFields } from "../gitops/fields.ts";
import { definitionFrom, notFollowed, statedTitle } from "../gitops/trail.ts";
import { guessEnvironment } from "../names.ts";
import type { ClusterObjects } from "./objects.ts";
import { invalidDefinition, refusalAt, versionFor } from "./refusals.ts";
import type { HelmRelease, IgnoreRule } from "./schema.ts";
import { HELM_RELEASE_FIELDS, helmReleaseSchema } from "./schema.ts";
import { fluxChartOf } from "./sources.ts";
import { fluxValuesOf, RefusedValues } from "./values.ts";
import { deferralsOfDefinition, OPERATOR_GROUP, prerequisitesOf, suspensionOf } from "./waiting.ts";

const LONGEST_NAME = 53;

function releaseNameOf({ metadata, spec }: HelmRelease): string {
  const name = spec.releaseName ?? [spec.targetNamespace, metadata.name].filter(Boolean).join("-");
  if (name.length <= LONGEST_NAME) return name;
  return `${name.slice(0, 40)}-${createHash("sha256").update(name).digest("hex").slice(0, 12)}`;
}

export function fateOfRelease({ document, trail }: Stated): DeployOptions["onRemoval"] {
  if (trail.isPruned === undefined) return "unknown";
  const isKept =
    isSpared(document) || at(document, "metadata", "annotations", `${OPERATOR_GROUP}/prune`) === "disabled";
  // A suspended one is deleted without touching what it has deployed.
  return trail.isPruned && !isKept && !at(document, "spec", "suspend") ? "deleted" : "kept";
}

export function ignoredDifferencesOf(rules: IgnoreRule[]): IgnoredDifference[] {
  return rules.map(({ paths, target }) => ({
    group: textAt(target, "group") ?? "*",
    kind: textAt(target, "kind") ?? "*",
    name: textAt(target, "name"),
    paths: paths.map(stepsOfPointer),
    managers: [],
  }));
}

function optionsOf(stated: Stated, { spec }: HelmRelease, hasValuesFiles: boolean): DeployOptions {
  const { upgrade, driftDetection } = spec;
  const methods: Record<string, DeployOptions["apply"]> = { enabled: "server", disabled: "client" };
  return {
    ...PLAIN_UPGRADE,
    apply: methods[upgrade?.serverSideApply ?? ""] ?? "recorded",
    ownership: upgrade?.disableTakeOwnership ? "checks" : "usual",
    reuses: upgrade?.preserveValues ? "values" : "nothing",
    replacesDefaults: hasValuesFiles,
    skipsSchema: upgrade?.disableSchemaValidation ?? false,
    skipsHooks: upgrade?.disableHooks ?? false,
    selfHeals: driftDetection?.mode === "enabled",
    skipsCrds: upgrade?.crds === "Skip",
    replaces: upgrade?.force ?? false,
    ignoredDifferences: ignoredDifferencesOf(driftDetection?.ignore ?? []),
    onRemoval: fateOfRelease(stated),
  };
}

function settingsOf({ spec }: HelmRelease, chart: PackagedChart, version: DeployerVersion): HelmReleaseSettings {
  const { postRenderStrategy, install, upgrade } = spec;
  return {
    chart,
    reinstallsOnRename: isAtLeast(version, "2.2") && upgrade?.chartNameChangeStrategy !== "InPlaceUpdate",
    postRendersHooks: postRenderStrategy ? postRenderStrategy !== "nohooks" : isAtLeast(version, "2.9"),
    replacesCrds: upgrade?.crds === "CreateReplace",
    installsServerSide: install?.serverSideApply ?? isAtLeast(version, "2.8"),
    versionNotes: versionNotes(version),
  };
}

function postRenderersOf({ spec }: HelmRelease): JsonMap[] {
  const { labels, annotations } = spec.commonMetadata ?? {};
  const metadata = { apiVersion: "v1", kind: "Any", metadata: { name: "any", labels, annotations } };
  const common =
    labels || annotations ? [{ patches: [{ target: { name: ".*" }, patch: JSON.stringify(metadata) }] }] : [];
  const renderers = spec.postRenderers
    .map(({ kustomize }) => kustomize)
    .filter(({ patches, images }) => patches.length + images.length > 0);
  return JSON.parse(JSON.stringify([...renderers, ...common]));
}

async function releaseOf(
  context: ExtractionContext,
  objects: ClusterObjects,
  stated: Stated,
  parsed: HelmRelease,
): Promise<Release> {
  const { metadata, spec } = parsed;
  const { path, trail, document } = stated;
  const { chart, valuesFiles, gaps, inputs, packaged, deferrals } = await fluxChartOf(context, objects, stated, parsed);
  const version = await versionFor(context, stated);
  const passed = await fluxValuesOf(context, objects, stated, parsed, version);
  const ownNamespace = metadata.namespace ?? "default";
  const files = valuesFiles.flatMap((layer) => ("path" in layer ? layer.path : []));
  const chartSource = spec.chartRef ?? spec.chart?.spec.sourceRef ?? [];
  const prerequisites = prerequisitesOf(
    objects,
    stated,
    [...spec.valuesFrom.filter((it) => !it.optional), chartSource].flat(),
  );
  const ofDefinition = deferralsOfDefinition(objects, stated);
  return newRelease({
    id: {
      name: releaseNameOf(parsed),
      namespace: spec.targetNamespace ?? ownNamespace,
      environment: trail.environment ?? guessEnvironment(path, ...files),
    },
    source: {
      definition: {
        ...definitionFrom(stated, "Flux", ownNamespace),
        destination: textAt(document, "spec", "kubeConfig", "secretRef", "name"),
      },
      chart,
      values: [...valuesFiles, ...passed.values],
      postRenderers: postRenderersOf(parsed),
      options: optionsOf(stated, parsed, valuesFiles.length > 0),
      flux: { prerequisites, ofDefinition, helmRelease: settingsOf(parsed, packaged, version) },
      gaps: [...gaps, ...unknownFields(document.spec, HELM_RELEASE_FIELDS, path)],
      deferrals: [...suspensionOf(stated), ...deferrals, ...ofDefinition],
      notes: passed.notes,
    },
    policy: { deployer: "flux", storageNamespace: spec.storageNamespace ?? ownNamespace },
    inputs: [...trail.inputs, ...inputs, ...passed.inputs],
  });
}

export async function followHelmRelease(
  context: ExtractionContext,
  objects: ClusterObjects,
  stated: Stated,
): Promise<Extraction> {
  const { data, error } = helmReleaseSchema.safeParse(stated.document);
  if (error) return invalidDefinition(stated, error);
  try {
    const release = await releaseOf(context, objects, stated, data);
    const { id, source } = release;
    const hasVariable = (text: string): boolean => hasStandIn(text) || text.includes("${");
    if (hasVariable(JSON.stringify([id, source.chart])))
      return notFollowed(stated, "its name or chart is a variable that is not known");
    const isUnsubstituted = stated.trail.ancestors.length === 0 && /(?<!\$)\$\{\w+/.test(JSON.stringify(source.values));
    if (isUnsubstituted)
      source.gaps.push({ reason: "no Kustomization was found that substitutes its variables", inputs: [] });
    return extraction({ releases: [release] });
  } catch (fault) {
    const { message } = asInputFault(fault);
    const reason = `Flux cannot deploy ${statedTitle(stated)}: ${message}`;
    const isCertain = stated.trail.isPruned !== undefined;
    const refusals = fault instanceof RefusedValues ? [refusalAt(stated, reason, { isCertain })] : [];
    return combine([notFollowed(stated, message), extraction({ refusals })]);
  }
}
