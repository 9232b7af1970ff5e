// Client-side apply for built-in kinds: delete what left the chart, then make the live object match the chart.
import {
  append,
  at,
  compare,
  EMPTY,
  fingerprint,
  groupBy,
  isMap,
  type Json,
  type JsonMap,
  listAt,
  type Maybe,
  mapAt,
  mapValues,
  newMap,
} from "../kube/json.ts";
import { itemKey, type Path } from "../kube/path.ts";
import type { Shape } from "../kube/shape.ts";
import { code } from "../text/phrases.ts";
import { interleave } from "./list-order.ts";
import { copyChanged, dropRemoved, withoutNulls } from "./merge-patch.ts";
import type { Refusal } from "./refusal.ts";

interface Sides<Value> {
  stored: Value;
  proposed: Value;
  live: Value;
}

const uses = (shape: Shape, strategy: string): boolean => shape.detail.patch?.includes(strategy) ?? false;

/**
 * Items that share a merge key, such as one port for TCP and UDP. The patch pairs them last to first, and the server
 * then applies every part of it to the first live item with that key.
 */
function mergeRepeated(groups: Sides<JsonMap[]>): { items: JsonMap[]; edits: number } {
  const [stored, proposed, live] = [groups.stored.toReversed(), groups.proposed.toReversed(), groups.live.toReversed()];
  let target = groups.live[0] ?? EMPTY;
  let edits = 0;
  for (const [index, item] of proposed.entries()) target = dropRemoved(stored[index] ?? EMPTY, item, target);
  for (const [index, stated] of proposed.entries()) {
    const paired = live[index] ?? EMPTY;
    // A value that is not known is taken to stay as it is deployed.
    const item = mapValues(stated, (value, key) => (compare(value, paired[key]) === "unknown" ? paired[key] : value));
    target = copyChanged(paired, item, target);
    if (compare(copyChanged(paired, item, paired), paired) === "different") edits++;
  }
  return { items: [target, ...groups.live.slice(1)], edits };
}

/**
 * What is left of a key that the chart now lists less often. Changes to the remaining item are lost in the deletion,
 * unless that item also drops a field: then they are a patch of their own, which comes back as a new item.
 */
function afterDeletion({ stored, proposed, live }: Sides<JsonMap[]>, mergeKey: string): JsonMap[] {
  const [old = EMPTY, next] = [stored.at(-1), proposed.at(-1)];
  if (!next || compare(dropRemoved(old, next, old), old) === "same") return [];
  return [copyChanged(live.at(-1) ?? EMPTY, next, newMap({ [mergeKey]: next[mergeKey] ?? null }))];
}

function isSubsequence(part: string[], whole: string[]): boolean {
  return whole.reduce((matched, key) => (part[matched] === key ? matched + 1 : matched), 0) === part.length;
}

function mergeKeyedList(lists: Sides<Json[]>, shape: Shape, path: Path, refusals: Refusal[]): Json[] {
  const mergeKey = shape.detail.mergeKey ?? "";
  const keyOf = (item: Json): string => fingerprint(at(item, mergeKey));
  if (lists.proposed.some((item) => at(item, mergeKey) === undefined)) {
    refusals.push({ reason: "invalid", path, detail: `has an item with no ${code(mergeKey)}` });
  }
  const grouped = (list: Json[]): Map<string, JsonMap[]> => groupBy(list.filter(isMap), keyOf);
  const [stored, proposed, live] = [grouped(lists.stored), grouped(lists.proposed), grouped(lists.live)];
  const hasRepeats = proposed.size < lists.proposed.length;
  const merged: JsonMap[] = [];
  const edited: string[] = [];
  for (const key of new Set([...proposed.keys(), ...live.keys()])) {
    const groups = { stored: stored.get(key) ?? [], proposed: proposed.get(key) ?? [], live: live.get(key) ?? [] };
    // A deletion names the key, so it takes every item that has it.
    if (groups.stored.length > groups.proposed.length) {
      append(merged, afterDeletion(groups, mergeKey));
      continue;
    }
    const [item] = groups.proposed;
    if (!item) append(merged, groups.live);
    else if (groups.proposed.length > 1 || groups.live.length > 1) {
      const { items, edits } = mergeRepeated(groups);
      append(merged, items);
      append(edited, Array<string>(edits).fill(key));
    } else {
      const sides = { stored: groups.stored[0] ?? EMPTY, proposed: item, live: groups.live[0] ?? EMPTY };
      const itemPath = [...path, itemKey(item, shape.detail.keys ?? [mergeKey], shape.item)];
      merged.push(mergeMap(sides, shape.item, uses(shape, "retainKeys"), itemPath, refusals));
      if (hasRepeats && mergeRepeated(groups).edits > 0) edited.push(key);
    }
  }
  const chartOrder = lists.proposed.map(keyOf);
  if (!isSubsequence(edited, chartOrder)) {
    refusals.push({
      reason: "duplicate",
      path,
      detail: `repeats a ${code(mergeKey)}, so the patch for it cannot be ordered`,
    });
  }
  return interleave(merged, keyOf, chartOrder, lists.live.map(keyOf));
}

function mergeSet({ stored, proposed, live }: Sides<Json[]>): Json[] {
  const known = new Set([...stored, ...proposed].map(fingerprint));
  const items = [...proposed, ...live.filter((item) => !known.has(fingerprint(item)))];
  return interleave(items, fingerprint, proposed.map(fingerprint), live.map(fingerprint));
}

function mergeValue(stored: Maybe, proposed: Json, live: Maybe, shape: Shape, path: Path, refusals: Refusal[]): Json {
  if (isMap(proposed) && isMap(live) && !uses(shape, "replace")) {
    return mergeMap({ stored: mapAt(stored), proposed, live }, shape, uses(shape, "retainKeys"), path, refusals);
  }
  if (Array.isArray(proposed) && Array.isArray(live) && uses(shape, "merge")) {
    const lists = { stored: listAt(stored), proposed, live };
    return shape.detail.mergeKey ? mergeKeyedList(lists, shape, path, refusals) : mergeSet(lists);
  }
  return withoutNulls(proposed);
}

function mergeMap(sides: Sides<JsonMap>, shape: Shape, retainKeys: boolean, path: Path, refusals: Refusal[]): JsonMap {
  const { stored, proposed, live } = sides;
  // A union, such as a volume or a strategy, keeps only the fields that the chart names.
  const clearsOthers = retainKeys && Object.values(proposed).some((value) => value !== null);
  const result = newMap();
  for (const field of Object.keys(live)) {
    if (field in proposed || !(clearsOthers || field in stored)) result[field] = live[field] ?? null;
  }
  for (const field of Object.keys(proposed)) {
    const value = proposed[field] ?? null;
    if (value === null) delete result[field];
    else result[field] = mergeValue(stored[field], value, live[field], shape.field(field), [...path, field], refusals);
  }
  return result;
}

export function threeWayMerge(sides: Sides<JsonMap>, shape: Shape): { body: JsonMap; refusals: Refusal[] } {
  const refusals: Refusal[] = [];
  return { body: mergeMap(sides, shape, false, [], refusals), refusals };
}
