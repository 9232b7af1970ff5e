// Server-side apply: the chart's fields are set, and what Helm held before and nobody holds now is removed.

import {
  append,
  compare,
  fingerprint,
  groupBy,
  isEmpty,
  isLeaf,
  isMap,
  type Json,
  type JsonMap,
  keysOfBoth,
  listAt,
  type Maybe,
  mapAt,
  newMap,
} from "../kube/json.ts";
import { type FieldSet, isHelm, keyElement, type Manager, newSet, union, valueElement } from "../kube/ownership.ts";
import { itemKey, type Path, type Step } from "../kube/path.ts";
import type { Shape } from "../kube/shape.ts";
import { code } from "../text/phrases.ts";
import { appliedOrder } from "./list-order.ts";
import type { Doubt, Refusal } from "./refusal.ts";

/** One place in the object, and who holds it. */
interface HeldField {
  shape: Shape;
  path: Path;
  /** A declared field counts as held when anything below it is; a list item or map entry must be held itself. */
  declared: boolean;
  isCustom: boolean;
  helm: FieldSet | undefined;
  others: { name: string; fields: FieldSet }[];
}

function descend(place: HeldField, element: string, step: Step | undefined): HeldField {
  const isField = typeof step === "string";
  return {
    shape: isField ? place.shape.field(step) : place.shape.item,
    // A custom resource's list keys are values, so its paths end at the list.
    path: step === undefined || (!isField && !place.shape.item.name) ? place.path : [...place.path, step],
    isCustom: place.isCustom,
    declared: isField && place.shape.declares(step),
    helm: place.helm?.children.get(element),
    others: place.others.flatMap(({ name, fields }) => {
      const child = fields.children.get(element);
      return child ? [{ name, fields: child }] : [];
    }),
  };
}

const elementsHeld = (place: HeldField): string[] =>
  [place.helm, ...place.others.map((other) => other.fields)].flatMap((set) => [...(set?.children.keys() ?? [])]);

/** A list's key fields: none for a set, undefined for an atomic list. Without a schema, managedFields tell. */
function listKeys(place: HeldField): string[] | undefined {
  const { keys, set } = place.shape.detail;
  if (place.shape.form !== "any") return keys ?? (set ? [] : undefined);
  const [element] = elementsHeld(place);
  if (element?.startsWith("k:")) return Object.keys(JSON.parse(element.slice(2)));
  return element?.startsWith("v:") ? [] : undefined;
}

function isAtomicMap(place: HeldField, live: Maybe): boolean {
  if (place.shape.form !== "any") return place.shape.detail.atomic === true;
  return !isEmpty(live) && (place.helm !== undefined || place.others.length > 0) && elementsHeld(place).length === 0;
}

function elementFor(keys: string[], shape: Shape): (item: Json) => string {
  return (item) => (keys.length > 0 ? keyElement(itemKey(item, keys, shape.item)) : valueElement(item));
}

function conflicts(place: HeldField, doubt?: Doubt): Refusal[] {
  return place.others.map(({ name }) => ({
    reason: "conflict",
    path: place.path,
    writer: name,
    detail: `is held by ${code(name)}`,
    doubt,
  }));
}

function mergeList(live: Json[], config: Json[], keys: string[], place: HeldField, refusals: Refusal[]): Json[] {
  const elementOf = elementFor(keys, place.shape);
  const [existing, wanted] = [groupBy(live, elementOf), groupBy(config, elementOf)];
  return appliedOrder([...wanted.keys()], [...existing.keys()]).flatMap((element) => {
    const liveItems = existing.get(element) ?? [];
    const applied = wanted.get(element)?.at(-1);
    const child = descend(
      place,
      element,
      keys.length > 0 ? itemKey(applied ?? liveItems[0], keys, place.shape.item) : undefined,
    );
    if (applied === undefined) return liveItems.flatMap((item) => merge(item, undefined, child, refusals) ?? []);
    if (liveItems.length <= 1) return [merge(liveItems[0], applied, child, refusals) ?? null];
    // Live items that share a key count as one value, which the chart's item replaces.
    append(refusals, conflicts(child));
    return [applied];
  });
}

function mergeMap(live: JsonMap, config: JsonMap, place: HeldField, refusals: Refusal[]): JsonMap {
  const result = newMap();
  for (const field of keysOfBoth(live, config)) {
    const value = merge(live[field], config[field], descend(place, `f:${field}`, field), refusals);
    if (value !== undefined) result[field] = value;
  }
  return result;
}

/** A map, or a list that the chart omits, becomes null with its last entry. A custom resource's schema refuses that. */
function orNull(merged: Json, live: Json, config: Maybe, place: HeldField, refusals: Refusal[]): Json {
  if (!isEmpty(merged) || isEmpty(live) || Array.isArray(config)) return merged;
  if (place.isCustom && place.shape.form !== "any" && place.path[0] !== "metadata") {
    refusals.push({
      reason: "invalid",
      path: place.path,
      detail: "loses its last entry and becomes null, which its schema forbids",
    });
  }
  return null;
}

function merge(live: Maybe, config: Maybe, place: HeldField, refusals: Refusal[]): Maybe {
  if (live === undefined || live === null) return config;
  if (config === undefined) {
    if (!place.helm) return live;
    const holds = (set: FieldSet): boolean => set.member || place.declared;
    if (holds(place.helm) && !place.others.some(({ fields }) => holds(fields))) return undefined;
  }
  if (isMap(live) && !isLeaf(config) && !Array.isArray(config) && !isAtomicMap(place, live)) {
    return orNull(mergeMap(live, mapAt(config), place, refusals), live, config, place, refusals);
  }
  const keys = Array.isArray(live) && !isLeaf(config) && !isMap(config) ? listKeys(place) : undefined;
  if (keys)
    return orNull(mergeList(listAt(live), listAt(config), keys, place, refusals), live, config, place, refusals);
  if (config === undefined) return live;
  const verdict = place.others.length > 0 ? compare(live, config) : "same";
  if (verdict !== "same") append(refusals, conflicts(place, verdict === "unknown" ? "incomparable" : undefined));
  return config;
}

/** The fields that applying `config` takes hold of. */
export function fieldsOf(config: Json, shape: Shape, declared = true): FieldSet {
  const { keys, set, atomic } = shape.detail;
  const fields = newSet(!declared);
  if (isMap(config) && !atomic) {
    for (const [field, value] of Object.entries(config)) {
      fields.children.set(`f:${field}`, fieldsOf(value, shape.field(field), shape.declares(field)));
    }
  } else if (Array.isArray(config) && (keys || set)) {
    for (const item of config)
      fields.children.set(elementFor(keys ?? [], shape)(item), fieldsOf(item, shape.item, false));
  }
  fields.member ||= fields.children.size === 0;
  return fields;
}

/** Server-side apply refuses a list in which two items share a key. */
export function* repeatedKeys(node: Json, shape: Shape, path: Path = []): Generator<Refusal> {
  if (isMap(node) && shape.form !== "any") {
    for (const [field, value] of Object.entries(node)) {
      if (!isLeaf(value)) yield* repeatedKeys(value, shape.field(field), [...path, field]);
    }
  }
  const { keys } = shape.detail;
  if (!Array.isArray(node) || !(keys || shape.detail.set)) return;
  for (const [item, repeat] of groupBy(node, (it) => fingerprint(keys ? itemKey(it, keys, shape.item) : it)).values()) {
    const itemPath = keys && shape.item.name ? [...path, itemKey(item, keys, shape.item)] : path;
    if (repeat !== undefined)
      yield { reason: "duplicate", path: itemPath, detail: "is listed twice, which server-side apply refuses" };
    yield* repeatedKeys(item, shape.item, itemPath);
  }
}

export function serverApply(
  live: JsonMap,
  config: JsonMap,
  shape: Shape,
  managers: readonly Manager[],
): { body: JsonMap; refusals: Refusal[] } {
  // On its first server-side upgrade, Helm takes over what it wrote client-side.
  const applied = managers.filter((manager) => isHelm(manager) && manager.operation === "Apply");
  const own = applied.length > 0 ? applied : managers.filter(isHelm);
  const helm = own.reduce<FieldSet | undefined>((all, { fields }) => union(all, fields), undefined);
  const others = managers.filter((manager) => !own.includes(manager));
  const refusals: Refusal[] = [];
  return {
    body: mapAt(
      merge(
        live,
        config,
        { shape, path: [], declared: true, isCustom: shape.name === undefined, helm, others },
        refusals,
      ),
    ),
    refusals,
  };
}
