// The two halves of a JSON merge patch, applied without building the patch.
import { Hidden } from "../kube/hidden.ts";
import { at, compare, isMap, type Json, type JsonMap, mapAt, mapValues, newMap } from "../kube/json.ts";

/** In a patch, null means "no such field". */
export function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  return isMap(value) ? mapValues(value, (child) => (child === null ? undefined : withoutNulls(child))) : value;
}

/** Takes from `target` what `from` has and `to` lacks. */
export function dropRemoved(from: JsonMap, to: JsonMap, target: JsonMap): JsonMap {
  return mapValues(target, (value, field) => {
    const [old, next] = [at(from, field), at(to, field)];
    if (old !== undefined && next === undefined) return undefined;
    return isMap(old) && isMap(next) && isMap(value) ? dropRemoved(old, next, value) : value;
  });
}

/** Writes to `target` what differs between `from` and `to`. */
export function copyChanged(from: JsonMap, to: JsonMap, target: JsonMap): JsonMap {
  const result = newMap(target);
  for (const [field, next] of Object.entries(to)) {
    const old = at(from, field);
    const verdict = compare(old, next);
    if (verdict === "same") continue;
    if (next === null) delete result[field];
    else if (isMap(next)) result[field] = copyChanged(mapAt(old), next, mapAt(target, field));
    else if (verdict === "unknown" && compare(old, result[field]) === "different") result[field] = Hidden.unknown();
    else result[field] = next;
  }
  return result;
}

/** How Helm patches a custom resource: by what changed between two renders, without a look at the live object. */
export function twoWayMerge(stored: JsonMap, proposed: JsonMap, live: JsonMap): JsonMap {
  return copyChanged(stored, proposed, dropRemoved(stored, proposed, live));
}
