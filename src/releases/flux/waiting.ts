// What a HelmRelease or a Kustomization waits for before it deploys.

import { at, mapsAt, textAt } from "../../kube/json.ts";
import { isNeverUpdated } from "../../model/deployers/flux-kustomize.ts";
import type { Prerequisite } from "../../model/flux.ts";
import type { Deferral } from "../../model/obstacles.ts";
import type { Stated } from "../extractor.ts";
import { statedTitle } from "../gitops/trail.ts";
import type { ClusterObjects, Reference } from "./objects.ts";

export const OPERATOR_GROUP = "fluxcd.controlplane.io";

export const isSwitchedOff = (document: Stated["document"]): boolean =>
  at(document, "metadata", "annotations", `${OPERATOR_GROUP}/reconcile`) === "disabled";

export function suspensionOf(stated: Stated | undefined): Deferral[] {
  if (!stated || !(at(stated.document, "spec", "suspend") === true || isSwitchedOff(stated.document))) return [];
  const reason = `${statedTitle(stated)} is suspended, so Flux deploys no change through it until it is resumed`;
  return [{ file: stated.path, reason, remedy: "Resume it, unless the change is meant to wait." }];
}

/** What keeps a change to the definition itself from being applied. */
export function deferralsOfDefinition(objects: ClusterObjects, stated: Stated): Deferral[] {
  const [kind, namespace, name = ""] = stated.trail.ancestors.at(-1)?.split("/") ?? [];
  const parent = kind ? objects.find({ kind, name, namespace: namespace || undefined }, stated) : undefined;
  if (!isNeverUpdated(stated.document)) return suspensionOf(parent);
  const reason = `${statedTitle(stated)} has a mark that keeps Flux from applying any change to it`;
  return [{ file: stated.path, reason }];
}

/** A Secret is left out, since something else often writes it. */
export function prerequisitesOf(objects: ClusterObjects, stated: Stated, references: Reference[]): Prerequisite[] {
  const prerequisiteOf = (reference: Reference): Prerequisite => {
    const title = `${reference.kind}/${reference.name}`;
    const found = objects.find(reference, stated);
    if (!found) return { title, state: "absent" };
    return { title, state: found.trail.isPruned ? "pruned" : "kept" };
  };
  const dependencies = mapsAt(stated.document, "spec", "dependsOn").map((dependency) => ({
    kind: String(stated.document.kind),
    name: String(dependency.name),
    namespace: textAt(dependency, "namespace"),
  }));
  return [
    ...references.filter(({ kind }) => kind !== "Secret").map(prerequisiteOf),
    ...dependencies.map((reference) => ({ ...prerequisiteOf(reference), isDependency: true })),
  ];
}
