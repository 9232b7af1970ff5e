// Holds a release's objects against the prediction: those that should be there, be gone, or never have come.

import pMap from "p-map";
import { matchesName } from "../config/glob.ts";
import type { SavedObject, SavedRelease } from "../gate/prediction-file.ts";
import { digestOf } from "../gate/saved-values.ts";
import type { Json } from "../kube/json.ts";
import { at } from "../kube/json.ts";
import type { KubeObject, ObjectRef } from "../kube/object.ts";
import { titleOf, toObject } from "../kube/object.ts";
import { groupOf } from "../kube/shape.ts";
import { definesReleases } from "../model/definitions.ts";
import type { Release } from "../model/release.ts";
import type { Unchecked } from "../model/unchecked.ts";
import { isExcluded } from "../sources/cluster/applied.ts";
import type { Cluster } from "../sources/cluster/cluster.ts";
import { code, count } from "../text/phrases.ts";
import { FieldComparison } from "./fields.ts";

export interface ObjectDifference {
  object: Omit<ObjectRef, "apiVersion">;
  /** Empty for a whole object. */
  path: string;
  predicted: Json;
  found: Json;
}

export interface Deployment {
  cluster: Cluster;
  release: Release;
  saved: SavedRelease;
  /** The objects in the deployer's record. */
  recorded: KubeObject[];
  salt: string;
}

interface Result {
  differences: ObjectDifference[];
  unchecked: Unchecked[];
}

const NOTHING: Result = { differences: [], unchecked: [] };
const refOf = ({ kind, namespace, name }: ObjectRef): ObjectDifference["object"] => ({ kind, namespace, name });

function wholly(object: ObjectRef, predicted: string, found: string): Result {
  return { differences: [{ object: refOf(object), path: "", predicted, found }], unchecked: [] };
}

function isRecordOf(saved: SavedObject, object: ObjectRef, salt: string): boolean {
  // A custom kind may have no namespace although the chart gives it one.
  const isInPlace = matchesName(saved.namespace, object.namespace) || !object.namespace;
  if (saved.kind !== object.kind || groupOf(saved.apiVersion) !== groupOf(object.apiVersion) || !isInPlace)
    return false;
  if (saved.nameDigest) return saved.nameDigest === digestOf(object.name, salt);
  return saved.isPattern ? matchesName(saved.name, object.name) : saved.name === object.name;
}

async function compareObject(deployment: Deployment, saved: SavedObject): Promise<Result> {
  const { cluster, release, recorded, salt } = deployment;
  const title = code(titleOf(saved));
  if (saved.fate === "uncertain")
    return { ...NOTHING, unchecked: [{ what: title, reason: "its presence hangs on `lookup`" }] };
  if (isExcluded(cluster, saved))
    return { ...NOTHING, unchecked: [{ what: title, reason: "the settings exclude that kind" }] };
  const applied = recorded.find((object) => isRecordOf(saved, object, salt));
  if (saved.isPattern && !applied && saved.fate !== "applied")
    return { ...NOTHING, unchecked: [{ what: title, reason: "its name is not saved" }] };
  const ref = saved.isPattern ? applied : saved;
  const raw = ref && (await cluster.getRaw(ref));
  // Finalizers may hold a deleted object for a while.
  const isThere = raw !== undefined && !at(raw, "metadata", "deletionTimestamp");
  if (saved.fate === "deleted") return isThere ? wholly(saved, "deleted", "present") : NOTHING;
  if (!isThere) {
    const mayHaveExpired = saved.kind === "Job" && at(saved.fields, "spec", "ttlSecondsAfterFinished") !== undefined;
    return mayHaveExpired ? NOTHING : wholly(saved, "present", "missing");
  }
  const live = toObject(raw, saved.namespace, "deployed");
  const { differences, untold } = new FieldComparison({ release, saved, live, applied, salt });
  const reason = "they are secret, given or random and were not saved, so only their presence is checked";
  return {
    differences: differences.map((difference) => ({ object: refOf(saved), ...difference })),
    unchecked: untold > 0 ? [{ what: `${count(untold, "value")} of ${title}`, reason }] : [],
  };
}

export async function compareObjects(deployment: Deployment): Promise<Result> {
  const { saved, recorded, salt } = deployment;
  const predicted = await pMap(saved.objects, (object) => compareObject(deployment, object), { concurrency: 16 });
  // The definitions that a parent applies are releases of their own.
  const others = recorded.filter(
    (object) => !definesReleases(object) && !saved.objects.some((it) => isRecordOf(it, object, salt)),
  );
  // Where a predicted name is hidden, the one in its place is too.
  const hidden = (object: KubeObject): ObjectRef =>
    saved.objects.find((it) => it.isPattern && it.kind === object.kind && matchesName(it.name, object.name)) ?? object;
  const results = [...predicted, ...others.map((object) => wholly(hidden(object), "missing", "present"))];
  return {
    differences: results.flatMap(({ differences }) => differences),
    unchecked: results.flatMap(({ unchecked }) => unchecked),
  };
}
