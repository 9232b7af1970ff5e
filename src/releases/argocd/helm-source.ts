// Makes a release of an Application's source that is a chart.

import type { Json, Maybe } from "../../kube/json.ts";
import { at, isMap, mapAt, mapValues, newMap } from "../../kube/json.ts";
import { ARGO_NAMESPACE } from "../../model/deployers/argocd.ts";
import type { ChartSource, Release, ReleaseId } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import { tryParseValues } from "../../model/values-paths.ts";
import { InputError } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code, listed } from "../../text/phrases.ts";
import type { ExtractionContext } from "../extractor.ts";
import { whyInvalid } from "../gitops/fields.ts";
import { chartAt, pinnedInputs } from "../gitops/git-source.ts";
import { definitionFrom } from "../gitops/trail.ts";
import { guessEnvironment, splitReference, withScheme } from "../names.ts";
import type { HelmInputs } from "./helm-values.ts";
import { passedValues } from "./helm-values.ts";
import type { ArgoSource, StatedApplication } from "./schema.ts";
import { argoSourceSchema, unknownApplicationFields } from "./schema.ts";
import { syncOptionsOf } from "./sync-options.ts";

function remoteChartOf({ repoURL, chart, targetRevision = "*" }: ArgoSource): ChartSource {
  const version = targetRevision === "HEAD" || targetRevision === "" ? "*" : targetRevision;
  const named = chart ? { repository: withScheme(repoURL), name: chart } : splitReference(repoURL);
  return { kind: "remote", ...named, version };
}

/** A JSON merge patch, by which lists are replaced and null removes. */
function patched(target: Maybe, patch: Json): Json {
  if (!isMap(patch)) return patch;
  const merged = newMap(
    mapAt(target),
    mapValues(patch, (value, key) => patched(at(target, key), value)),
  );
  return mapValues(merged, (value) => value ?? undefined);
}

/** Files beside the chart override the source's parameters. Image Updater writes them. */
async function overridden(
  context: ExtractionContext,
  inputs: HelmInputs,
): Promise<{ source: ArgoSource; files: string[] }> {
  const { application, source, place } = inputs;
  if (place?.kind !== "found") return { source, files: [] };
  const names = [".argocd-source.yaml", `.argocd-source-${application.metadata.name}.yaml`];
  const files = names.map((name) => cleanPath(source.path ?? "", name)).filter((path) => place.tree.file(path));
  let helm: Json = JSON.parse(JSON.stringify(source.helm));
  for (const path of files) {
    const override = tryParseValues(await place.tree.bytes(path), context.engine.limits);
    if (!override) throw new InputError(`${code(path)} is not valid YAML`);
    helm = patched(helm, override.helm ?? {});
  }
  const { data, error } = argoSourceSchema.shape.helm.safeParse(helm);
  if (error) throw new InputError(`in ${listed(files.map(code))}, ${whyInvalid(error)}`);
  return { source: { ...source, helm: data }, files };
}

function idOfSource(
  { metadata, spec, path, trail }: StatedApplication,
  { helm }: ArgoSource,
  files: string[],
): ReleaseId {
  const guessed = guessEnvironment(path, ...files, metadata.name, spec.destination?.name ?? "");
  return {
    name: helm.releaseName || metadata.name,
    namespace: helm.namespace || spec.destination?.namespace || "default",
    environment: trail.isRendered ? (trail.environment ?? guessed) : (guessed ?? trail.environment),
  };
}

export async function releaseOfSource(context: ExtractionContext, stated: HelmInputs): Promise<Release> {
  const { application, place } = stated;
  const { source, files } = await overridden(context, stated);
  const { helm } = source;
  const folder = cleanPath(source.path ?? "");
  const passed = await passedValues(context, { ...stated, source });
  const { destination } = application.spec;
  const deployedSources = application.sources.filter(({ chart, path, ref }) => chart || path !== undefined || !ref);
  return newRelease({
    id: idOfSource(
      application,
      source,
      passed.values.flatMap((layer) => (layer.kind === "file" ? layer.path : [])),
    ),
    source: {
      definition: {
        ...definitionFrom(application, "Argo CD", application.metadata.namespace ?? ARGO_NAMESPACE),
        destination: destination?.name ?? destination?.server,
        hasSiblings: deployedSources.length > 1,
      },
      chart: place ? chartAt(place, folder) : remoteChartOf(source),
      values: passed.values,
      set: passed.set,
      target: { kubeVersion: helm.kubeVersion, apiVersions: helm.apiVersions },
      options: {
        ...syncOptionsOf(application),
        skipsCrds: helm.skipCrds ?? false,
        skipsSchema: helm.skipSchemaValidation ?? false,
      },
      gaps: [...(place?.kind === "found" ? place.gaps : []), ...passed.gaps, ...unknownApplicationFields(application)],
    },
    policy: { deployer: "argocd" },
    inputs: [...application.trail.inputs, ...files, ...passed.inputs, ...(place ? pinnedInputs(place, [folder]) : [])],
  });
}
