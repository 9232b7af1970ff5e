import type { Json, Maybe } from "./json.ts";
import { isMap } from "./json.ts";
import type { Step } from "./path.ts";
import { itemKey, valueAt } from "./path.ts";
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
  const named = (step: Step, value: Json, own: Shape): Child => ({
    step,
    value,
    shape: own,
    within: (other) => valueAt(other, [step]),
  });
  if (isMap(node)) return Object.entries(node).map(([key, value]) => named(key, value, shape.field(key)));
  if (!Array.isArray(node)) return [];
  const { keys } = shape.detail;
  return node.map((value, index) => {
    if (keys) return named(itemKey(value, keys, shape.item), value, shape.item);
    return { value, shape: shape.item, within: (other) => (Array.isArray(other) ? other[index] : undefined) };
  });
}
