// helmfile merges in several ways, and which one it uses decides what wins.

import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { isEmpty, isMap, listAt, mapAt, mapValues, newMap } from "../../kube/json.ts";

function overlaid(under: Maybe, over: Json): Json {
  if (over === null) return under ?? null;
  if (isMap(under) && isMap(over)) return overlayValues(under, over);
  if (!Array.isArray(under) || !Array.isArray(over) || !over.includes(null)) return over;
  const items = over.map((item, index) => (Array.isArray(item) ? item : overlaid(under[index], item)));
  return [...items, ...under.slice(over.length)];
}

/** Between layers of state values, a null changes nothing, and a list that has one merges item by item. */
export function overlayValues(under: JsonMap, over: JsonMap): JsonMap {
  return newMap(
    under,
    mapValues(over, (value, key) => overlaid(under[key], value)),
  );
}

/** Go cannot tell `false` from a field that is not set, so it never overrides `true`. */
const isUnset = (value: Json): boolean =>
  isEmpty(value) || value === false || (typeof value === "string" && /^(n|no|off)$/i.test(value));

function mergeFields(under: JsonMap, over: JsonMap, listsGrow: boolean): JsonMap {
  const merged = mapValues(over, (value, key) => {
    const below = under[key];
    if (below === undefined || below === null) return value;
    if (isMap(below) && isMap(value))
      return key === "helmDefaults" ? mergeFields(below, value, listsGrow) : newMap(below, value);
    if (listsGrow && Array.isArray(below) && Array.isArray(value)) return [...below, ...value];
    return isUnset(value) ? below : value;
  });
  return newMap(under, merged);
}

/** A release over a template that it inherits, or one YAML document over another. Lists grow. */
export const appendFields = (under: JsonMap, over: JsonMap): JsonMap => mergeFields(under, over, true);

/** One part of a state file over those before it. Lists replace. */
export const replaceFields = (under: JsonMap, over: JsonMap): JsonMap => mergeFields(under, over, false);

function mergeEnvironment(under: JsonMap, over: JsonMap): JsonMap {
  const merged = appendFields(under, over);
  if (merged.mergeStrategy !== "fallback") return merged;
  // The first file wins, so the later layer's go first.
  return newMap(merged, { values: [...listAt(over, "values"), ...listAt(under, "values")] });
}

/** A state over one of its bases. Only here do two environments of one name merge. */
export function onBase(base: JsonMap, state: JsonMap): JsonMap {
  const environments = mapValues(mapAt(state, "environments"), (environment, name) =>
    mergeEnvironment(mapAt(base, "environments", name), mapAt(environment)),
  );
  return appendFields(base, newMap(state, { environments }));
}
