// Terraform's pure functions. Any that is not here gives an unknown.

import type { TerraformFunction } from "./text-functions.ts";
import { KEEPING_STAND_INS, ON_KNOWN_TEXT } from "./text-functions.ts";
import type { Value, ValueMap } from "./value.ts";
import {
  asBoolean,
  asList,
  asMap,
  asNumber,
  asText,
  byBytes,
  distinctItems,
  fail,
  isKnown,
  isWhollyKnown,
  jsonOf,
  setOf,
  sortedEntries,
  Unknown,
  unified,
  unknownFrom,
} from "./value.ts";

const LONGEST_RANGE = 1024;

const isUnknown = (value: Value | undefined): value is Unknown => value instanceof Unknown;
const present = (value: Value | undefined): Value => (value === undefined ? fail() : value);

function orNull(convert: (value: Value) => Value): TerraformFunction {
  return ([value = null]) => (value === null ? null : convert(value));
}

export function unifiedMap(map: ValueMap): ValueMap {
  const items = unified([...map.values()]);
  return new Map([...map.keys()].map((key, index) => [key, items[index] ?? null]));
}

function coalesce(args: Value[]): Value | undefined {
  const first = present(unified(args).find((it) => it !== null && it !== ""));
  return isUnknown(first) ? undefined : first;
}

function lookup([map, key = null, fallback]: Value[]): Value | undefined {
  if (isUnknown(map) || !isKnown(key)) return undefined;
  const found = asMap(map).get(asText(key));
  return found === undefined ? present(fallback) : found;
}

function flatten(list: Value[]): Value[] {
  return list.flatMap((item) => (Array.isArray(item) ? flatten(item) : [item]));
}

function range(args: Value[]): Value {
  const numbers = args.map(asNumber);
  const [start = 0, end = 0, step = end < start ? -1 : 1] = numbers.length === 1 ? [0, ...numbers] : numbers;
  const length = Math.ceil((end - start) / step);
  return length >= 0 && length <= LONGEST_RANGE ? Array.from({ length }, (_, index) => start + index * step) : fail();
}

function slice([list, from, to]: Value[]): Value {
  const [items, start, end] = [asList(list), asNumber(from), asNumber(to)];
  return start < 0 || start > end || end > items.length ? fail() : items.slice(start, end);
}

/** These look at their arguments, and not into the items of those. */
const ON_KNOWN_SHAPES: Record<string, TerraformFunction> = {
  coalescelist: (lists) => present(lists.find((list) => list !== null && asList(list).length > 0)),
  element: ([list, index]) => present(asList(list).at(asNumber(index) % asList(list).length)),
  flatten: ([list]) => {
    const items = flatten(asList(list));
    return items.some(isUnknown) ? undefined : items;
  },
  keys: ([map]) => sortedEntries(asMap(map)).map(([key]) => key),
  length: ([value]) =>
    value instanceof Map ? value.size : [...(typeof value === "string" ? value : asList(value))].length,
  merge: (maps) => new Map(maps.flatMap((map) => (map === null ? [] : [...asMap(map)]))),
  one: ([list]) => (asList(list).length > 1 ? fail() : (asList(list)[0] ?? null)),
  reverse: ([list]) => asList(list).toReversed(),
  slice,
  tolist: orNull((list) => [...unified(asList(list))]),
  tomap: orNull((map) => unifiedMap(asMap(map))),
  values: ([map]) => sortedEntries(asMap(map)).map(([, value]) => value),
};

const ON_KNOWN_VALUES: Record<string, TerraformFunction> = {
  ...ON_KNOWN_TEXT,
  abs: ([number]) => Math.abs(asNumber(number)),
  alltrue: ([list]) => asList(list).every((it) => it !== null && asBoolean(it)),
  anytrue: ([list]) => asList(list).some((it) => it !== null && asBoolean(it)),
  ceil: ([number]) => Math.ceil(asNumber(number)),
  compact: ([list]) => asList(list).flatMap((it) => (it === null || it === "" ? [] : asText(it))),
  contains: ([list, item = null]) => asList(list).map(jsonOf).includes(jsonOf(item)),
  distinct: ([list]) => distinctItems(unified(asList(list))),
  floor: ([number]) => Math.floor(asNumber(number)),
  max: (numbers) => numbers.map(asNumber).reduce((a, b) => Math.max(a, b), asNumber(numbers[0])),
  min: (numbers) => numbers.map(asNumber).reduce((a, b) => Math.min(a, b), asNumber(numbers[0])),
  range,
  setunion: (lists) => setOf(lists.flatMap(asList)),
  sort: ([list]) => asList(list).map(asText).sort(byBytes),
  sum: ([list]) => asList(list).reduce<number>((total, it) => total + asNumber(it), 0),
  tobool: orNull(asBoolean),
  tonumber: orNull(asNumber),
  toset: orNull((list) => setOf(asList(list))),
  zipmap: ([keys, items]) => new Map(asList(keys).map((key, index) => [asText(key), present(asList(items)[index])])),
};

const ON_ANY_VALUES: Record<string, TerraformFunction> = {
  ...KEEPING_STAND_INS,
  coalesce,
  concat: (lists) => {
    if (!lists.some(isUnknown)) return lists.flatMap(asList);
    return new Unknown(unknownFrom("concat", lists).standIn, lists);
  },
  lookup,
  nonsensitive: ([value]) => value,
  tostring: orNull((value) => (isUnknown(value) ? value : asText(value))),
};

const GROUPS: [functions: Record<string, TerraformFunction>, takes: (argument: Value) => boolean][] = [
  [ON_ANY_VALUES, () => true],
  [ON_KNOWN_SHAPES, isKnown],
  [ON_KNOWN_VALUES, isWhollyKnown],
];

export function callPureFunction(name: string, args: Value[]): Value {
  const [functions, takes] = GROUPS.find(([group]) => Object.hasOwn(group, name)) ?? [];
  const result = takes && args.every(takes) ? functions?.[name]?.(args) : undefined;
  return result === undefined ? unknownFrom(name, args) : result;
}
