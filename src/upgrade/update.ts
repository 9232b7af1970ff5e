// What the API server refuses of an update, and what is left of an object that is written whole.

import type { JsonMap } from "../kube/json.ts";
import { at, isEmpty, mapAt, mapValues, newMap } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { annotation, idOf } from "../kube/object.ts";
import { belongsTo, RELEASE_NAME } from "../model/deployers/helm.ts";
import { DEPLOYERS } from "../model/deployers/registry.ts";
import { code } from "../text/phrases.ts";
import { droppedVersions } from "./definitions.ts";
import type { Deployed } from "./deployed.ts";
import { leftoverOf } from "./hooks.ts";
import { immutableChanges } from "./immutable.ts";
import type { Refusal } from "./refusal.ts";

export function ownershipRefusal(
  proposed: KubeObject,
  current: KubeObject | undefined,
  deployed: Deployed,
): Refusal | undefined {
  const { stored, release, options } = deployed;
  const { merge, isHook } = DEPLOYERS[deployed.deployer];
  const ownership = options?.ownership ?? "usual";
  const takesOwnership = ownership === "usual" ? merge.takesOwnership : ownership === "takes";
  if (takesOwnership || stored.get(proposed.id)?.apiVersion === proposed.apiVersion) return undefined;
  if (!current) {
    const hook = isHook(proposed) ? undefined : leftoverOf(proposed.id, deployed, new Map());
    return hook && { reason: "not-owned", path: [], detail: "already exists as a hook", doubt: hook.doubt };
  }
  if (belongsTo(current, release)) return undefined;
  const owner = annotation(current, RELEASE_NAME);
  const detail = `already exists and ${owner ? `belongs to the release ${code(owner)}` : "belongs to no release"}`;
  return { reason: "not-owned", path: [], detail };
}

export function* updateRefusals(current: KubeObject, body: JsonMap, { live }: Deployed): Generator<Refusal> {
  yield* droppedVersions(current, body);
  const expandable = (name: string): boolean | undefined => {
    const storageClass = live?.get(
      idOf({ apiVersion: "storage.k8s.io/v1", kind: "StorageClass", namespace: "", name }),
    );
    return storageClass && storageClass.body.allowVolumeExpansion === true;
  };
  const mayBeGone = !live?.has(current.id) && at(current.body, "spec", "ttlSecondsAfterFinished") !== undefined;
  for (const refusal of immutableChanges(current, body, expandable)) {
    yield mayBeGone ? { ...refusal, doubt: "expired-job" } : refusal;
  }
}

/** The cluster fills these in, and no stored object shows them. */
export function replacementRefusals(current: KubeObject, body: JsonMap, { live }: Deployed): Refusal[] {
  const lacks = (field: string): boolean => !live?.has(current.id) && at(body, "spec", field) === undefined;
  const detail = "is set by the cluster and immutable, and replacing the object would clear it";
  if (current.kind === "Job" && lacks("selector")) {
    const expires = at(current.body, "spec", "ttlSecondsAfterFinished") !== undefined;
    return [{ reason: "immutable", path: ["spec", "selector"], detail, doubt: expires ? "expired-job" : undefined }];
  }
  if (current.kind !== "PersistentVolumeClaim" || !lacks("volumeName")) return [];
  return [{ reason: "immutable", path: ["spec", "volumeName"], detail, doubt: "unread-claim" }];
}

const OF_CONTROLLERS = /^(deployment|pv|volume|volume\.beta)\.kubernetes\.io\//;

/** Kubernetes' controllers at once put back their own annotations and finalizers. */
export function writtenWhole(config: JsonMap, current: KubeObject): JsonMap {
  const old = mapAt(current.body, "metadata");
  const kept = mapValues(mapAt(old, "annotations"), (value, name) => (OF_CONTROLLERS.test(name) ? value : undefined));
  const metadata = newMap(mapAt(config, "metadata"));
  if (!isEmpty(kept)) metadata.annotations = newMap(kept, mapAt(metadata, "annotations"));
  if (old.finalizers) metadata.finalizers ??= old.finalizers;
  return newMap(config, { metadata });
}
