// Without a Helm record, each live object tells what was last applied to it.

import pMap from "p-map";
import { matchesAny } from "../../config/glob.ts";
import type { Json, JsonMap } from "../../kube/json.ts";
import { at, isEmpty, isMap, mapAt, mapValues, newMap, textAt } from "../../kube/json.ts";
import type { KubeObject, ObjectRef } from "../../kube/object.ts";
import { toObject } from "../../kube/object.ts";
import type { FieldSet, Manager } from "../../kube/ownership.ts";
import { newSet, union } from "../../kube/ownership.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { LAST_APPLIED } from "../../model/deployers/kubectl.ts";
import { isOwnWriter } from "../../model/deployers/writers.ts";
import type { Release } from "../../model/release.ts";
import { mergeValues, tryParseValues } from "../../model/values-paths.ts";
import type { Cluster } from "./cluster.ts";

function isItem(element: string, item: Json): boolean {
  if (!/^[kv]:/.test(element)) return false;
  const key: Json = JSON.parse(element.slice(2));
  return isMap(key) ? Object.entries(key).every(([name, value]) => at(item, name) === value) : key === item;
}

function partIn(node: Json, fields: FieldSet): Json {
  if (fields.children.size === 0) return node;
  if (!Array.isArray(node)) {
    return mapValues(mapAt(node), (value, name) => {
      const below = fields.children.get(`f:${name}`);
      return below && partIn(value, below);
    });
  }
  return node.flatMap((item) => {
    const [element, below] = [...fields.children].find(([name]) => isItem(name, item)) ?? [];
    if (!element || !below) return [];
    const key: Json = JSON.parse(element.slice(2));
    return [isMap(key) ? newMap(key, mapAt(partIn(item, below))) : item];
  });
}

function partHeldBy(live: JsonMap, managers: Manager[]): JsonMap {
  const fields = managers.reduce((all, manager) => union(all, manager.fields), newSet());
  // The server stores a Secret's `stringData` as `data`.
  const typed = fields.children.get("f:stringData");
  if (typed) fields.children.set("f:data", union(fields.children.get("f:data"), typed));
  const { name = "", namespace = "" } = mapAt(live, "metadata");
  const header = { apiVersion: live.apiVersion ?? "", kind: live.kind ?? "", metadata: { name, namespace } };
  return mergeValues(mapAt(partIn(live, fields)), header);
}

function copyOn(live: JsonMap, limits: YamlLimits): JsonMap | undefined {
  const text = textAt(live, "metadata", "annotations", LAST_APPLIED);
  const copy = text ? tryParseValues(Buffer.from(text), limits) : undefined;
  if (!copy) return undefined;
  // The copy was taken with an empty place for itself.
  const { annotations, ...metadata } = mapAt(copy, "metadata");
  return isEmpty(annotations) ? newMap(copy, { metadata }) : copy;
}

/**
 * The copy in the annotation. Under server-side apply there is none, but the server knows which fields are the
 * deployer's. Undefined where neither tells.
 */
export function lastAppliedTo(live: JsonMap, release: Release, limits: YamlLimits): KubeObject | undefined {
  const { namespace } = release.id;
  const { managers = [] } = toObject(live, namespace, "deployed");
  const own = managers.filter((manager) => isOwnWriter(release, manager));
  const isServerSide = own.some(({ operation }) => operation === "Apply");
  const copy = isServerSide ? undefined : copyOn(live, limits);
  if (copy) return toObject(copy, namespace, "deployed");
  // Without its copy, a client-side kubectl knows nothing of the last apply, and removes no field.
  if (!isServerSide && release.policy.deployer === "kubectl") return undefined;
  return own.length > 0 ? toObject(partHeldBy(live, own), namespace, "deployed") : undefined;
}

/** For an object that the deployer lists as its own. */
export function lastAppliedOrLive(live: JsonMap, release: Release, limits: YamlLimits): KubeObject {
  return lastAppliedTo(live, release, limits) ?? toObject(live, release.id.namespace, "deployed");
}

export const isExcluded = ({ access }: Cluster, { kind }: Pick<ObjectRef, "kind">): boolean =>
  matchesAny(access.excludeKinds, kind);

/** Those of the objects that exist, not concealed. */
export async function existingAmong(cluster: Cluster, refs: ObjectRef[]): Promise<JsonMap[]> {
  const readable = refs.filter((ref) => !isExcluded(cluster, ref));
  const answers = await pMap(readable, (ref) => cluster.getRaw(ref), { concurrency: 16 });
  return answers.filter(isMap);
}

export const apiVersionOf = (group: string, version: string): string => (group ? `${group}/${version}` : version);
