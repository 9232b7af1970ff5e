// What custom resource definitions, and the want of them, refuse.

import type { JsonMap } from "../kube/json.ts";
import { mapsAt, textAt } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { apiOf } from "../kube/object.ts";
import { code } from "../text/phrases.ts";
import type { Refusal } from "./refusal.ts";

/** A definition cannot drop a version in which objects may still be stored. */
export function* droppedVersions(current: KubeObject, next: JsonMap): Generator<Refusal> {
  if (current.kind !== "CustomResourceDefinition") return;
  const versionsOf = (body: JsonMap): JsonMap[] => mapsAt(body, "spec", "versions");
  const inUse = versionsOf(current.body).flatMap((it) => (it.storage === true && textAt(it, "name")) || []);
  const kept = versionsOf(next).map(({ name }) => name);
  for (const version of current.status?.storedVersions ?? inUse) {
    if (kept.includes(version)) continue;
    const detail = `drops ${code(version)}, which \`status.storedVersions\` holds`;
    yield { reason: "stored-version", path: ["spec", "versions"], detail };
  }
}

export const definitionOfKind = (object: KubeObject, among: Iterable<KubeObject>): KubeObject | undefined =>
  [...among].find(({ schemas }) => schemas?.has(apiOf(object)));

/** A definition that the chart has, and that this deploy does not install ahead of its objects. */
export interface LateDefinition {
  definition: KubeObject;
  /** The deployed chart did not have it, so no earlier deploy installed it. */
  isNew: boolean;
  place: "crds" | "templates";
}

const WHY_LATE: Record<LateDefinition["place"], string> = {
  crds: "is defined only in `crds/`, which an upgrade never installs",
  templates: "is defined by this same upgrade, and Helm needs every API before it applies anything",
};

/** For an object whose API nothing deployed uses. `live` is the cluster's definition of that name. */
export function undefinedKind(
  object: KubeObject,
  { isNew, place }: LateDefinition,
  live: KubeObject | "absent" | "unknown",
): Refusal | undefined {
  if (live === "unknown" ? !isNew : live !== "absent" && live.schemas?.has(apiOf(object))) return undefined;
  const doubt = live === "unknown" ? "unread-definition" : undefined;
  return { reason: "undefined-kind", object, path: ["apiVersion"], detail: WHY_LATE[place], doubt };
}

/** A definition in `crds/`, with the one that the deployed chart has. */
export interface ChangedDefinition {
  old?: KubeObject;
  next: KubeObject;
}
