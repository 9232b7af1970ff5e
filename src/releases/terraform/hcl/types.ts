// Converts a variable's value to its declared type, which also fills in optional attributes.

import type { Scope } from "./evaluate.ts";
import { evaluate } from "./evaluate.ts";
import { unifiedMap } from "./functions.ts";
import type { Expression } from "./syntax.ts";
import type { Value, ValueMap } from "./value.ts";
import { asBoolean, asList, asMap, asNumber, asText, fail, isKnown, setOf, unified, unknownFrom } from "./value.ts";

const PRIMITIVES = new Map<string, (value: Value) => Value>([
  ["string", asText],
  ["number", asNumber],
  ["bool", asBoolean],
]);

function attributeOf(given: Value | undefined, type: Expression, scope: Scope): Value {
  if (type.kind !== "call" || type.name !== "optional")
    return given === undefined ? fail() : converted(given, type, scope);
  const [inner, fallback] = type.args;
  return converted(given ?? (fallback ? evaluate(fallback, scope) : null), inner, scope);
}

function objectOf(given: ValueMap, attributes: Expression, scope: Scope): ValueMap {
  if (attributes.kind !== "object") return fail();
  return new Map(
    attributes.entries.map(([key, type]) => {
      const name = asText(evaluate(key, scope));
      return [name, attributeOf(given.get(name), type, scope)];
    }),
  );
}

export function converted(value: Value, type: Expression | undefined, scope: Scope): Value {
  scope.budget.spend(1);
  if (value === null || type === undefined) return value;
  if (!isKnown(value)) {
    // The defaults of optional attributes go into it.
    return type.kind === "call" ? unknownFrom(JSON.stringify(type), value) : value;
  }
  if (type.kind === "variable") return PRIMITIVES.get(type.name)?.(value) ?? value;
  const inner = type.kind === "call" ? type.args[0] : undefined;
  if (type.kind !== "call" || !inner) return value;
  const convert = (item: Value): Value => converted(item, inner, scope);
  switch (type.name) {
    case "list":
      return unified(asList(value).map(convert));
    case "set":
      return setOf(asList(value).map(convert));
    case "map":
      return unifiedMap(new Map([...asMap(value)].map(([key, item]) => [key, convert(item)])));
    case "object":
      return objectOf(asMap(value), inner, scope);
    default:
      return asList(value).map((item, index) =>
        converted(item, inner.kind === "tuple" ? inner.items[index] : undefined, scope),
      );
  }
}
