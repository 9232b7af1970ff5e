import { Hidden, type Sameness, type Scalar } from "./hidden.ts";

export type Json = null | Scalar | Hidden | Json[] | JsonMap;
export interface JsonMap {
  [key: string]: Json;
}
export type Maybe = Json | undefined;

// Keys are users' text: `constructor` and `__proto__` must be keys like any other.
// A mapping that stands where text belongs reads as this text, which shows none of it.
const NOTHING_INHERITED: object = Object.create(null, { [Symbol.toPrimitive]: { value: () => "{…}" } });

export function newMap(...sources: (JsonMap | undefined)[]): JsonMap {
  return Object.assign(Object.create(NOTHING_INHERITED), ...sources);
}

export const EMPTY: Readonly<JsonMap> = Object.freeze(newMap());

export function isMap(value: unknown): value is JsonMap {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Hidden);
}

export function isLeaf(value: Maybe): value is Scalar | Hidden {
  return value !== undefined && (typeof value !== "object" || value instanceof Hidden);
}

export function at(node: Maybe, ...fields: string[]): Maybe {
  let current = node;
  for (const field of fields) {
    if (!isMap(current) || !Object.hasOwn(current, field)) return undefined;
    current = current[field];
  }
  return current;
}

export function entryOf<Value>(record: Record<string, Value>, key: string): Value | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

export function mapAt(node: Maybe, ...fields: string[]): JsonMap {
  const value = at(node, ...fields);
  return isMap(value) ? value : EMPTY;
}

export function listAt(node: Maybe, ...fields: string[]): Json[] {
  const value = at(node, ...fields);
  return Array.isArray(value) ? value : [];
}

export function mapsAt(node: Maybe, ...fields: string[]): JsonMap[] {
  return listAt(node, ...fields).filter(isMap);
}

/** A structural string. A hidden one reads as undefined. */
export function textAt(node: Maybe, ...fields: string[]): string | undefined {
  const value = at(node, ...fields);
  return typeof value === "string" ? value : undefined;
}

export function numberAt(node: Maybe, ...fields: string[]): number | undefined {
  const value = at(node, ...fields);
  return typeof value === "number" ? value : undefined;
}

export function mapValues(map: JsonMap, change: (value: Json, key: string) => Maybe): JsonMap {
  const result = newMap();
  for (const key of Object.keys(map)) {
    const value = change(map[key] ?? null, key);
    if (value !== undefined) result[key] = value;
  }
  return result;
}

export function keysOfBoth(a: JsonMap, b: JsonMap): string[] {
  return [...Object.keys(a), ...Object.keys(b).filter((key) => !Object.hasOwn(a, key))];
}

export function isEmpty(value: Maybe): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isMap(value) ? Object.keys(value).length === 0 : value === undefined || value === null || value === "";
}

function compareEach<Part>(parts: Part[], comparePart: (part: Part, index: number) => Sameness): Sameness {
  let result: Sameness = "same";
  const noneDiffers = parts.every((part, index) => {
    const verdict = comparePart(part, index);
    if (verdict === "unknown") result = verdict;
    return verdict !== "different";
  });
  return noneDiffers ? result : "different";
}

export function compare(a: Maybe, b: Maybe): Sameness {
  if (a === b) return "same";
  if (isLeaf(a) && isLeaf(b)) return Hidden.compare(a, b);
  if (isMap(a) && isMap(b)) return compareEach(keysOfBoth(a, b), (key) => compare(at(a, key), at(b, key)));
  if (Array.isArray(a) && Array.isArray(b) && a.length === b.length) {
    return compareEach(a, (item, index) => compare(item, b[index]));
  }
  return [a, b].some((side) => side instanceof Hidden && !side.filled) ? "unknown" : "different";
}

/** Equal for equal content. Private, like `Hidden.digest`. */
export function fingerprint(value: Maybe): string {
  if (value instanceof Hidden) return value.digest();
  if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`;
  if (!isMap(value)) return JSON.stringify(value ?? null);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${fingerprint(value[key])}`).join()}}`;
}

export function* leavesOf(value: Maybe): Generator<Scalar | Hidden> {
  if (isLeaf(value)) yield value;
  else if (value) for (const child of Object.values(value)) yield* leavesOf(child);
}

/** `push(...items)` overflows the stack where a list is long. */
export function append<Item>(list: Item[], items: Iterable<Item>): void {
  for (const item of items) list.push(item);
}

export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Map<string, [Item, ...Item[]]> {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Whether a value's text passes the test. A hidden one is tested without being shown. */
export function leafHolds(value: Maybe, test: (text: string) => boolean): boolean {
  return value instanceof Hidden ? value.test(test) : isLeaf(value) && test(String(value));
}

/** A value for the engine to reason with, never to print. Undefined for a Secret's, and for an unknown one. */
export function scalarOf(value: Maybe): Scalar | undefined {
  if (value instanceof Hidden) return value.disclose("engine");
  return isLeaf(value) ? value : undefined;
}
