import type { Json, Maybe } from "./json.ts";
import { at, compare, isMap, listAt } from "./json.ts";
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
  return listAt(node).map((value, index): Child => {
    if (!keys) return { value, shape: shape.item, within: (other) => listAt(other)[index] };
    const step = itemKey(value, keys, shape.item);
    const isSame = (item: Json): boolean => compare(itemKey(item, keys, shape.item), step) === "same";
    return { step, value, shape: shape.item, within: (other) => listAt(other).findLast(isSame) };
  });
}
