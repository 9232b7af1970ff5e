// Writes one object: creates it, patches it, replaces it, or deletes it and makes it anew.

import { differences } from "../kube/difference.ts";
import type { Json, JsonMap, Maybe } from "../kube/json.ts";
import { at, isEmpty, isMap, listAt, mapAt, mapValues, newMap } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { annotation, idOf, isBuiltIn } from "../kube/object.ts";
import type { Shape } from "../kube/shape.ts";
import { belongsTo, RELEASE_NAME } from "../model/deployers/helm.ts";
import { DEPLOYERS } from "../model/deployers/registry.ts";
import { isIgnoredIn, PLAIN_UPGRADE } from "../model/options.ts";
import { code } from "../text/phrases.ts";
import { admit } from "./admit.ts";
import { droppedVersions } from "./definitions.ts";
import type { Deployed } from "./deployed.ts";
import { leftoverOf } from "./hooks.ts";
import { immutableChanges } from "./immutable.ts";
import type { Refusal } from "./refusal.ts";

function ownershipRefusal(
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

function* updateRefusals(current: KubeObject, body: JsonMap, { live }: Deployed): Generator<Refusal> {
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
function replacementRefusals(current: KubeObject, body: JsonMap, { live }: Deployed): Refusal[] {
  const lacks = (field: string): boolean => !live?.has(current.id) && at(body, "spec", field) === undefined;
  const detail = "is set by the cluster and immutable, and replacing the object would clear it";
  if (current.kind === "Job" && lacks("selector")) {
    const expires = at(current.body, "spec", "ttlSecondsAfterFinished") !== undefined;
    return [{ reason: "immutable", path: ["spec", "selector"], detail, doubt: expires ? "expired-job" : undefined }];
  }
  if (current.kind !== "PersistentVolumeClaim" || !lacks("volumeName")) return [];
  return [{ reason: "immutable", path: ["spec", "volumeName"], detail, doubt: "unread-claim" }];
}

/** In `steps`, `*` stands for any item. A field that the live object lacks is written as stated. */
function withLiveValue(stated: Json, live: Maybe, [step, ...rest]: string[]): Json {
  if (step === undefined) return live ?? stated;
  if (Array.isArray(stated)) {
    const isMeant = (index: number): boolean => step === "*" || step === String(index);
    return stated.map((item, index) => (isMeant(index) ? withLiveValue(item, listAt(live)[index], rest) : item));
  }
  if (!isMap(stated)) return stated;
  return mapValues(stated, (value, field) => (field === step ? withLiveValue(value, at(live, field), rest) : value));
}

/** `RespectIgnoreDifferences` has Argo CD apply the live value of each ignored field. */
function withIgnoredKept(config: JsonMap, current: KubeObject, { options }: Deployed): JsonMap {
  if (!options?.argocd || !options.keepsIgnored) return config;
  const rules = options.ignoredDifferences.filter((rule) => isIgnoredIn(rule, current));
  const paths = rules.flatMap((rule) => rule.paths);
  return paths.reduce((body, steps) => mapAt(withLiveValue(body, current.body, steps)), config);
}

const OF_CONTROLLERS = /^(deployment|pv|volume|volume\.beta)\.kubernetes\.io\//;

/** Kubernetes' controllers at once put back their own annotations and finalizers. */
function writtenWhole(config: JsonMap, current: KubeObject): JsonMap {
  const old = mapAt(current.body, "metadata");
  const kept = mapValues(mapAt(old, "annotations"), (value, name) => (OF_CONTROLLERS.test(name) ? value : undefined));
  const metadata = newMap(mapAt(config, "metadata"));
  if (!isEmpty(kept)) metadata.annotations = newMap(kept, mapAt(metadata, "annotations"));
  if (old.finalizers) metadata.finalizers ??= old.finalizers;
  return newMap(config, { metadata });
}

interface Write {
  proposed: KubeObject;
  /** Its body, with the deployer's marks. */
  config: JsonMap;
  shape: Shape;
}

export interface Written {
  body: JsonMap;
  refusals: Refusal[];
  isRecreated?: boolean;
}

export function created({ proposed, config, shape }: Write, deployed: Deployed): Written {
  const notOwned = ownershipRefusal(proposed, undefined, deployed);
  return { body: admit(config, shape), refusals: notOwned ? [notOwned] : [] };
}

function isReplaced({ proposed }: Write, current: KubeObject, deployed: Deployed): boolean {
  const { options = PLAIN_UPGRADE, apply } = deployed;
  const { merge } = DEPLOYERS[deployed.deployer];
  if (!merge.replaces?.(proposed, options, current)) return false;
  return !merge.replacesOnlyClientSide || merge.methodFor(proposed, apply) === "client";
}

/** A replaced object has no copy of what was applied, so Argo CD compares only the fields that are stated now. */
function isInSync(config: JsonMap, current: KubeObject, shape: Shape): boolean {
  return differences(current.body, admit(config, shape), shape).every(({ after }) => after === undefined);
}

/** `patch` merges a body into `current`. */
export function updated(
  write: Write,
  current: KubeObject,
  deployed: Deployed,
  patch: (config: JsonMap) => Written,
): Written {
  const { proposed, shape } = write;
  const { options = PLAIN_UPGRADE } = deployed;
  const { merge } = DEPLOYERS[deployed.deployer];
  const config = withIgnoredKept(write.config, current, deployed);
  const isWhole = isReplaced(write, current, deployed);
  if (isWhole && options.argocd?.appliesOnlyChanged && isInSync(config, current, shape))
    return { body: current.body, refusals: [] };
  const anew = (): Written => ({ body: admit(writtenWhole(config, current), shape), refusals: [], isRecreated: true });
  if (isWhole && merge.replacesByDeleting?.(proposed, options, current)) return anew();

  const merged = isWhole ? { body: writtenWhole(config, current), refusals: [] } : patch(config);
  const body = admit(merged.body, shape, current.body);
  const refusing = (more: Refusal[]): Written => ({ body, refusals: [...merged.refusals, ...more] });
  const notOwned = ownershipRefusal(proposed, current, deployed);
  if (notOwned) return refusing([notOwned]);
  if (!isBuiltIn(proposed)) return refusing([]);
  const refused = [...updateRefusals(current, body, deployed)];
  if (isWhole) return refusing([...refused, ...replacementRefusals(current, body, deployed)]);
  if (!merge.recreates(proposed, options, current)) return refusing(refused);
  if (refused.some(({ doubt }) => !doubt || doubt === "expired-job")) return anew();
  // A claim that may be made anew must not pass in silence.
  return refusing(refused.filter(({ doubt }) => doubt === "unread-class"));
}
