// The plain objects of a Kustomization are a release.

import { textAt } from "../../kube/json.ts";
import { PLAIN_UPGRADE } from "../../model/options.ts";
import type { Release } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import type { Stated } from "../extractor.ts";
import { ownPartOf } from "../gitops/folders.ts";
import { definitionFrom } from "../gitops/trail.ts";
import { fateOfRelease } from "./helm-release.ts";
import type { Built } from "./kustomization.ts";
import { cascades } from "./kustomization.ts";
import type { StatedVariables } from "./substitute.ts";

/** A build whose documents have their variables. */
export interface Substituted extends Built {
  variables?: StatedVariables;
}

/** A change to an object that `isConsumed` shows in the release that takes its values or its chart from it. */
export function releaseOfKustomization(built: Substituted, isConsumed: (stated: Stated) => boolean): Release[] {
  const { stated, parsed, manifests, variables, documents, isWhole } = built;
  if (!parsed || !manifests) return [];
  const { metadata, spec } = parsed;
  const namespace = metadata.namespace ?? "default";
  const own = isWhole ? ownPartOf(documents.filter((it) => !isConsumed(it))) : undefined;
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
        onRemoval: cascades(parsed) ? fateOfRelease(stated) : "kept",
      },
    },
    policy: { deployer: "flux" },
    inputs: stated.trail.inputs,
  });
  return [release];
}
