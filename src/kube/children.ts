import type { Json, Maybe } from "./json.ts";
import { at, fingerprint, isMap, listAt } from "./json.ts";
import { oncePer } from "./memo.ts";
import type { Step } from "./path.ts";
import { itemKey } from "./path.ts";
import type { Shape } from "./shape.ts";

export interface Child {
  /** Undefined for an item of a list without keys. */
  step?: Step;
  value: Json;
  shape: Shape;
  /** Its counterpart in another version of the parent. */
  within(other: Maybe): Maybe;
}

/** The fields of a mapping, or the items of a list. Items pair by key, or else by place. */
export function childrenOf(node: Maybe, shape: Shape): Child[] {
  if (isMap(node)) {
    return Object.entries(node).map(([step, value]) => ({
      step,
      value,
      shape: shape.field(step),
      within: (other) => at(other, step),
    }));
  }
  const { keys } = shape.detail;
  const { item } = shape;
  if (!keys)
    return listAt(node).map((value, index) => ({ value, shape: item, within: (other) => listAt(other)[index] }));
  const byKey = oncePer((list: Json[]) => new Map(list.map((it) => [fingerprint(itemKey(it, keys, item)), it])));
  return listAt(node).map((value): Child => {
    const step = itemKey(value, keys, item);
    const key = fingerprint(step);
    return { step, value, shape: item, within: (other) => byKey(listAt(other)).get(key) };
  });
}
