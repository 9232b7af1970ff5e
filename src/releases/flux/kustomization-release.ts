// The plain objects of a Kustomization are a release.

import { textAt } from "../../kube/json.ts";
import { PLAIN_UPGRADE } from "../../model/options.ts";
import type { Release } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import type { Stated } from "../extractor.ts";
import { ownPartOf } from "../gitops/folders.ts";
import { definitionFrom } from "../gitops/trail.ts";
import { fateOfRelease, ignoredDifferencesOf } from "./helm-release.ts";
import type { Built } from "./kustomization.ts";
import { cascades } from "./kustomization.ts";
import type { ClusterObjects } from "./objects.ts";
import type { StatedVariables } from "./substitute.ts";
import { deferralsOfDefinition, prerequisitesOf, suspensionOf } from "./waiting.ts";

/** A build whose documents have their variables. */
export interface Substituted extends Built {
  variables?: StatedVariables;
}

/** A change to an object that `isConsumed` shows in the release that takes its values or its chart from it. */
export function releaseOfKustomization(
  built: Substituted,
  objects: ClusterObjects,
  isConsumed: (stated: Stated) => boolean,
): Release[] {
  const { stated, parsed, manifests, variables, documents, isWhole, origin } = built;
  if (!parsed || !manifests || !origin) return [];
  const { metadata, spec } = parsed;
  const namespace = metadata.namespace ?? "default";
  const plain = documents.filter((it) => !isConsumed(it));
  const own = isWhole ? ownPartOf(plain, built.isSkipped ? manifests.paths : []) : undefined;
  const holders = spec.postBuild?.substituteFrom.filter((it) => !it.optional) ?? [];
  const ofDefinition = deferralsOfDefinition(objects, stated);
  const release = newRelease({
    id: { name: metadata.name, namespace, environment: stated.trail.environment },
    source: {
      definition: {
        ...definitionFrom(stated, "Flux", namespace),
        destination: textAt(stated.document, "spec", "kubeConfig", "secretRef", "name"),
      },
      chart: { kind: "none" },
      manifests: { ...manifests, variables, own, inputs: [...manifests.inputs, ...(variables?.inputs ?? [])] },
      options: {
        ...PLAIN_UPGRADE,
        apply: "server",
        prunes: spec.prune ? "always" : "never",
        recreates: spec.force,
        selfHeals: true,
        ignoredDifferences: ignoredDifferencesOf(spec.ignore),
        keepsIgnored: spec.ignore.length > 0,
        onRemoval: cascades(parsed) ? fateOfRelease(stated) : "kept",
      },
      flux: { prerequisites: prerequisitesOf(objects, stated, [spec.sourceRef, ...holders]), ofDefinition },
      deferrals: [...suspensionOf(stated), ...origin.deferrals, ...ofDefinition],
    },
    policy: { deployer: "flux" },
    inputs: [...stated.trail.inputs, ...origin.inputs, ...(origin.at ? manifests.inputs : [])],
  });
  return [release];
}
