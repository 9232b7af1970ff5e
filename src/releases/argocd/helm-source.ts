// Makes a release of an Application's source that is a chart.

import { ARGO_NAMESPACE } from "../../model/deployers/argocd.ts";
import type { ChartSource } from "../../model/object-sources.ts";
import type { DefinitionRefusal } from "../../model/obstacles.ts";
import type { Definition, Release, ReleaseId } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import { isAtLeast } from "../../model/versions.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { ExtractionContext } from "../extractor.ts";
import { chartAt, pinnedInputs } from "../gitops/git-source.ts";
import { definitionFrom } from "../gitops/trail.ts";
import { guessEnvironment, splitReference, withScheme } from "../names.ts";
import type { HelmInputs } from "./helm-values.ts";
import { passedValues } from "./helm-values.ts";
import { withHelmOf } from "./helm-version.ts";
import { refusalOf } from "./refusals.ts";
import type { ArgoSource, StatedApplication } from "./schema.ts";
import { unknownApplicationFields } from "./schema.ts";
import { syncOptionsOf } from "./sync-options.ts";

const ignoresChart = ({ version }: StatedApplication, { repoURL }: ArgoSource): boolean =>
  repoURL.startsWith("oci://") && isAtLeast(version, "3.1");

function remoteChartOf(application: StatedApplication, source: ArgoSource): ChartSource {
  const { repoURL, chart, targetRevision = "*" } = source;
  const version = targetRevision === "HEAD" || targetRevision === "" ? "*" : targetRevision;
  if (chart && !ignoresChart(application, source))
    return { kind: "remote", repository: withScheme(repoURL), name: chart, version };
  return { kind: "remote", ...splitReference(repoURL.replace(/\/+$/, "")), version };
}

function refusalsOfIgnoredChart(application: StatedApplication, source: ArgoSource): DefinitionRefusal[] {
  const { repoURL, chart } = source;
  if (!chart || !ignoresChart(application, source) || repoURL.replace(/\/+$/, "").endsWith(`/${chart}`)) return [];
  const why = "with `oci://` it ignores `chart`, and finds nothing unless `repoURL` itself names a chart";
  return [
    { ...refusalOf(application, why, false), remedy: "End `repoURL` with the chart's name, or take `oci://` out." },
  ];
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

export async function releaseOfSource(context: ExtractionContext, inputs: HelmInputs): Promise<Release> {
  const { application, source, place, overrides = [] } = inputs;
  const { helm } = source;
  const folder = cleanPath(source.path ?? "");
  const passed = await passedValues(context, inputs);
  const release = newRelease({
    id: idOfSource(
      application,
      source,
      passed.values.flatMap((layer) => (layer.kind === "file" ? layer.path : [])),
    ),
    source: {
      definition: definitionOfApplication(application),
      chart: place ? chartAt(place, folder) : remoteChartOf(application, source),
      values: passed.values,
      set: passed.set,
      target: { kubeVersion: helm.kubeVersion, apiVersions: helm.apiVersions },
      options: {
        ...syncOptionsOf(application),
        skipsCrds: helm.skipCrds ?? false,
        skipsSchema: helm.skipSchemaValidation ?? false,
      },
      refusals: refusalsOfIgnoredChart(application, source),
      gaps: [...(place?.kind === "found" ? place.gaps : []), ...passed.gaps, ...unknownApplicationFields(application)],
    },
    policy: { deployer: "argocd" },
    inputs: [
      ...application.trail.inputs,
      ...overrides,
      ...passed.inputs,
      ...(place ? pinnedInputs(place, [folder]) : []),
    ],
  });
  return withHelmOf(application.version, release);
}
