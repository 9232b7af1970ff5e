// Makes a release of an Application's source that is a chart.

import { ARGO_NAMESPACE } from "../../model/deployers/argocd.ts";
import type { ChartSource, Definition, Release, ReleaseId, ReleaseSource } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { ExtractionContext } from "../extractor.ts";
import { chartAt, pinnedInputs } from "../gitops/git-source.ts";
import { definitionFrom } from "../gitops/trail.ts";
import { guessEnvironment, splitReference, withScheme } from "../names.ts";
import type { HelmInputs } from "./helm-values.ts";
import { passedValues } from "./helm-values.ts";
import { overridden } from "./overrides.ts";
import type { ArgoSource, StatedApplication } from "./schema.ts";
import { unknownApplicationFields } from "./schema.ts";
import { syncOptionsOf } from "./sync-options.ts";

function remoteChartOf({ repoURL, chart, targetRevision = "*" }: ArgoSource): ChartSource {
  const version = targetRevision === "HEAD" || targetRevision === "" ? "*" : targetRevision;
  const named = chart ? { repository: withScheme(repoURL), name: chart } : splitReference(repoURL);
  return { kind: "remote", ...named, version };
}

export function idOfSource(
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

export function definitionOfApplication(application: StatedApplication): Definition {
  const { destination } = application.spec;
  return {
    ...definitionFrom(application, "Argo CD", application.metadata.namespace ?? ARGO_NAMESPACE),
    destination: destination?.name ?? destination?.server,
  };
}

/** A source that only lends its files to the others gives no objects. */
export const givesObjects = ({ chart, path, ref, repoURL }: ArgoSource): boolean =>
  Boolean(chart) || repoURL.startsWith("oci://") || path !== undefined || !ref;

export function positionOf(application: StatedApplication, source: ArgoSource): ReleaseSource["position"] {
  const sources = application.sources.filter(givesObjects);
  return sources.length > 1 ? { index: sources.indexOf(source), among: sources.length } : undefined;
}

export async function releaseOfSource(context: ExtractionContext, stated: HelmInputs): Promise<Release> {
  const { application, place } = stated;
  const { source, files } = await overridden(context, stated);
  const { helm } = source;
  const folder = cleanPath(source.path ?? "");
  const passed = await passedValues(context, { ...stated, source });
  return newRelease({
    id: idOfSource(
      application,
      source,
      passed.values.flatMap((layer) => (layer.kind === "file" ? layer.path : [])),
    ),
    source: {
      definition: definitionOfApplication(application),
      position: positionOf(application, stated.source),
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
