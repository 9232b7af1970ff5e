import { Hidden } from "./hidden.ts";
import { at, compare, EMPTY, fingerprint, isEmpty, isMap, type Json, keysOfBoth, type Maybe } from "./json.ts";
import type { KubeObject } from "./object.ts";
import { itemKey, type Path, type Step } from "./path.ts";
import { compareQuantities } from "./quantity.ts";
import { ANY, type Shape } from "./shape.ts";

export interface Difference {
  path: Path;
  before: Maybe;
  after: Maybe;
  /** False where a value is unknown, so the two may be equal after all. */
  certain: boolean;
}

function byKey(items: Maybe, shape: Shape): Map<string, { step: Step; item: Json }> {
  const entries = (Array.isArray(items) ? items : []).map((item) => {
    const step = itemKey(item, shape.detail.keys ?? [], shape.item);
    return [fingerprint(step), { step, item }] as const;
  });
  return new Map(entries);
}

/** Containers of independent entries, which are compared entry by entry even when one side lacks them whole. */
function isCollection(shape: Shape): boolean {
  return shape.form === "map" || shape.name === "ObjectMeta" || /ResourceRequirements$/.test(shape.name ?? "");
}

function walk(a: Maybe, b: Maybe, shape: Shape, path: Step[], found: Difference[]): void {
  const [before, after] = [a ?? undefined, b ?? undefined];
  if (compare(before, after) === "same") return;
  const oneIsAbsent = before === undefined || after === undefined;
  const bothAre = (test: (value: Maybe) => boolean): boolean =>
    [before, after].every((side) => side === undefined || test(side));
  if (bothAre(isMap) && (!oneIsAbsent || isCollection(shape) || isEmpty(before ?? after))) {
    for (const key of keysOfBoth(isMap(before) ? before : EMPTY, isMap(after) ? after : EMPTY)) {
      walk(at(before, key), at(after, key), shape.field(key), [...path, key], found);
    }
  } else if (shape.detail.keys && bothAre(Array.isArray)) {
    const [old, next] = [byKey(before, shape), byKey(after, shape)];
    for (const [key, { step }] of new Map([...old, ...next])) {
      walk(old.get(key)?.item, next.get(key)?.item, shape.item, [...path, step], found);
    }
  } else if (shape.form !== "quantity" || compareQuantities(before, after) !== 0) {
    const verdict = bothAre(Array.isArray) && isEmpty(before) && isEmpty(after) ? "same" : compare(before, after);
    // Whether a field exists is certain even where its value is not.
    const certain = verdict === "different" || (oneIsAbsent && (before ?? after) instanceof Hidden);
    if (verdict !== "same") found.push({ path, before, after, certain });
  }
}

/** Where two values differ. List items pair by key; key order, quantity spelling and empty containers do not count. */
export function differences(before: Maybe, after: Maybe, shape: Shape, root: Path = []): Difference[] {
  const found: Difference[] = [];
  walk(before, after, shape, [...root], found);
  return found;
}

/** An unknown value does not count as a difference. */
export function surelyDiffer(a: Maybe, b: Maybe): boolean {
  return differences(a, b, ANY).some(({ certain }) => certain);
}

const remembered = new WeakMap<object, WeakMap<object, Difference[]>>();

/** The same for two versions of an object. Several rules ask, so the answer is kept. */
export function objectDifferences(before: KubeObject, after: KubeObject): Difference[] {
  if (before.body === after.body) return [];
  const answers = remembered.get(before.body) ?? new WeakMap<object, Difference[]>();
  const found =
    answers.get(after.body) ??
    differences(before.body, after.body, after.shape).filter(({ path }) => path[0] !== "apiVersion");
  remembered.set(before.body, answers.set(after.body, found));
  return found;
}
