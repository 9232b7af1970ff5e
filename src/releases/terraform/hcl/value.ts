// Terraform's values. One that only an apply can tell is `Unknown`, and inside text it is a stand-in.

import type { Json } from "../../../kube/json.ts";
import { isMap, newMap } from "../../../kube/json.ts";
import { hasStandIn, standInFor, standInsIn } from "../../../model/stand-in.ts";
import { keepWithin } from "../limits.ts";

export class Unknown {
  /** The same in every commit, as long as the value is worked out in the same way. */
  readonly standIn: string;
  /** Of a list that is known in part: the lists that it is joined from. */
  readonly lists: Value[] | undefined;

  constructor(standIn: string, lists?: Value[]) {
    this.standIn = standIn;
    this.lists = lists;
  }
}

export type ValueMap = Map<string, Value>;
export type Value = null | boolean | number | string | Unknown | Value[] | ValueMap;

/** Terraform would refuse the expression. It has no message, since that could hold a value. */
export class EvaluationError extends Error {}

export function fail(): never {
  throw new EvaluationError();
}

/** Undefined where Terraform would refuse it. */
export function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof EvaluationError) return undefined;
    throw error;
  }
}

/** Terraform orders keys by their bytes. */
export const byBytes = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

export const sortedEntries = (map: ValueMap): [string, Value][] => [...map].sort(([a], [b]) => byBytes(a, b));

/** As `jsonencode` writes it, with a stand-in for each unknown. */
export function jsonOf(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(jsonOf).join()}]`;
  if (!(value instanceof Map)) return JSON.stringify(value instanceof Unknown ? value.standIn : value);
  const entries = sortedEntries(value).map(([key, child]) => `${JSON.stringify(key)}:${jsonOf(child)}`);
  return `{${entries.join()}}`;
}

/** What an operation gives for these operands. */
export function unknownFrom(operation: string, ...operands: Value[]): Unknown {
  return new Unknown(standInFor(`${operation} ${jsonOf(operands)}`));
}

export const isStandIn = (text: string): boolean => standInsIn(text)[0] === text;

/** Not even in part unknown, whatever it holds. */
export function isKnown(value: Value): boolean {
  return !(value instanceof Unknown) && !(typeof value === "string" && hasStandIn(value));
}

export function isWhollyKnown(value: Value): boolean {
  if (value instanceof Map) return [...value.values()].every(isWhollyKnown);
  return Array.isArray(value) ? value.every(isWhollyKnown) : isKnown(value);
}

export function fromJson(json: Json, depth = 0): Value {
  keepWithin("levels", depth);
  if (Array.isArray(json)) return json.map((item) => fromJson(item, depth + 1));
  if (typeof json === "string") return isStandIn(json) ? new Unknown(json) : json;
  if (json === null || typeof json !== "object") return json;
  const entries = Object.entries(isMap(json) ? json : newMap());
  const map = new Map(entries.map(([key, child]) => [key, fromJson(child, depth + 1)]));
  return entries.some(([key]) => hasStandIn(key)) ? unknownFrom("object", map) : map;
}

export function asText(value: Value | undefined): string {
  if (value instanceof Unknown) return value.standIn;
  return value === undefined || typeof value === "object" ? fail() : String(value);
}

export function asNumber(value: Value | undefined): number {
  if (typeof value === "number") return value;
  return typeof value === "string" && /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(value) ? Number(value) : fail();
}

export function asBoolean(value: Value | undefined): boolean {
  if (value === true || value === "true" || value === "1") return true;
  return value === false || value === "false" || value === "0" ? false : fail();
}

export const asList = (value: Value | undefined): Value[] => (Array.isArray(value) ? value : fail());
export const asMap = (value: Value | undefined): ValueMap => (value instanceof Map ? value : fail());

/** The items of a list or a map share one type, so text among them makes text of the rest. */
export function unified(items: Value[]): Value[] {
  if (!items.some((item) => typeof item === "string")) return items;
  return items.map((item) => (typeof item === "object" ? item : String(item)));
}

export const distinctItems = (items: Value[]): Value[] => [...new Map(items.map((it) => [jsonOf(it), it])).values()];

const sets = new WeakSet<Value[]>();

/** A set is a sorted list, whose items are their own keys. */
export function setOf(items: Value[]): Value {
  if (!isWhollyKnown(items)) return unknownFrom("toset", items);
  const sorted = distinctItems(unified(items)).sort((a, b) => {
    if (typeof a === "number" && typeof b === "number") return a - b;
    return typeof a === "string" && typeof b === "string" ? byBytes(a, b) : byBytes(jsonOf(a), jsonOf(b));
  });
  sets.add(sorted);
  return sorted;
}

/** The keys and items that a loop visits. */
export function entriesOf(collection: Value): [key: Value, item: Value][] {
  if (collection instanceof Map) return sortedEntries(collection);
  const items = asList(collection);
  return items.map((item, index) => [sets.has(items) ? item : index, item]);
}

interface Extent {
  size: number;
  depth: number;
}

const extents = new WeakMap<object, Extent>();

function extentOf(value: Value): Extent {
  if (typeof value === "string") return { size: value.length + 1, depth: 0 };
  if (value === null || typeof value !== "object") return { size: 1, depth: 0 };
  const known = extents.get(value);
  if (known) return known;
  const extent = { size: 1, depth: 0 };
  const children = value instanceof Unknown ? (value.lists ?? []) : value;
  for (const [key, child] of children.entries()) {
    const { size, depth } = extentOf(child);
    extent.size += size + (typeof key === "string" ? key.length : 0);
    extent.depth = Math.max(extent.depth, depth + 1);
  }
  extents.set(value, extent);
  return extent;
}

/** The size of the value when it is written out. Throws if that, or its depth, is past the limit. */
export function checkedSize(value: Value): number {
  const { size, depth } = extentOf(value);
  keepWithin("size", size);
  keepWithin("levels", depth);
  return size;
}
