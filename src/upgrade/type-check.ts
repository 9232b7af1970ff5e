import { Hidden } from "../kube/hidden.ts";
import { compare, isMap, type Json } from "../kube/json.ts";
import { itemKey, type Step } from "../kube/path.ts";
import { parseQuantity } from "../kube/quantity.ts";
import type { Shape } from "../kube/shape.ts";
import { code, listed } from "../text/phrases.ts";
import type { Refusal } from "./refusal.ts";

const NOUNS: Record<string, string> = {
  string: "a string",
  integer: "a whole number",
  number: "a number",
  boolean: "a boolean",
  intOrString: "a whole number or a string",
  quantity: "a quantity",
  struct: "a mapping",
  map: "a mapping",
  list: "a list",
};

function formOf(value: Json): string | undefined {
  if (value instanceof Hidden) return value.type;
  return Array.isArray(value) ? "list" : isMap(value) ? "map" : typeof value;
}

function fits(value: Json, found: string, form: string): boolean {
  const whole = found === "number" && (value instanceof Hidden || Number.isInteger(value));
  if (form === "integer") return whole;
  if (form === "intOrString") return whole || found === "string";
  if (form === "quantity") return value instanceof Hidden || parseQuantity(value) !== undefined;
  return form === found || (form === "struct" && found === "map");
}

/** An empty string takes the default. */
function isOutside(value: Json, allowed: string[] | undefined): boolean {
  return allowed !== undefined && value !== "" && allowed.every((choice) => compare(value, choice) === "different");
}

/** Values of the wrong type, and fields that the kind does not have. */
export function checkTypes(body: Json, root: Shape): Refusal[] {
  const refusals: Refusal[] = [];
  const path: Step[] = [];
  const refuse = (reason: Refusal["reason"], detail: string): void =>
    void refusals.push({ reason, path: [...path], detail });
  const within = (step: Step, visit: () => void): void => {
    path.push(step);
    visit();
    path.pop();
  };
  function check(value: Json, shape: Shape): void {
    const found = formOf(value);
    if (value === null || found === undefined || shape.form === "any") return;
    if (!fits(value, found, shape.form))
      refuse(
        "wrong-type",
        shape.form === "quantity"
          ? "must be a quantity, such as `500m` or `1Gi`"
          : `must be ${NOUNS[shape.form]}, but is ${NOUNS[found]}`,
      );
    else if (isOutside(value, shape.detail.oneOf))
      refuse("unknown-value", `must be one of ${listed((shape.detail.oneOf ?? []).map(code), 8)}`);
    else if (value instanceof Hidden && value.malformed) refuse("wrong-type", "is not base64");
    else if (Array.isArray(value)) {
      const keys = shape.item.name ? shape.detail.keys : undefined;
      for (const [index, item] of value.entries()) {
        within(keys ? itemKey(item, keys, shape.item) : { index }, () => check(item, shape.item));
      }
    } else if (isMap(value)) {
      const isClosed = shape.form === "struct" && !shape.detail.open;
      for (const [field, child] of Object.entries(value)) {
        const isUnknown = isClosed && !shape.declares(field);
        within(field, () =>
          isUnknown ? refuse("unknown-field", "is no field of this kind") : check(child, shape.field(field)),
        );
      }
    }
  }
  check(body, root);
  return refusals;
}
