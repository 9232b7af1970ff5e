// The variables of Flux's `postBuild`, which have some of bash's operators.

import picomatch from "picomatch";
import type { Variables } from "../../model/object-sources.ts";
import { hasStandIn, standInFor } from "../../model/stand-in.ts";

export interface Faults {
  /** Variables with neither a value nor a default. */
  unset: Set<string>;
  /** Some `${` starts no variable. */
  isMalformed: boolean;
}

const EXPRESSION = /\$\$|\$\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}/g;
const PARTS = /^(#?)([\p{L}\d_]+)(:[-=?+]|[:=]|,,?|\^\^?|\/[/#%]?|##?|%%?|$)(.*)$/su;
const DEFAULTING = /^(:[-=?+]|=)$/;

function substring(value: string, argument: string): string {
  const [offset = 0, length = value.length] = argument.split(":").map(Number);
  return Number.isInteger(offset + length) ? value.slice(offset).slice(0, length) : value;
}

function replaced(value: string, operator: string, argument: string): string {
  const [old = "", next = ""] = argument.split(/(?<!\\)\//).map((part) => part.replaceAll("\\/", "/"));
  if (operator === "/#") return value.startsWith(old) ? next + value.slice(old.length) : value;
  if (operator === "/%") return value.endsWith(old) ? value.slice(0, value.length - old.length) + next : value;
  return operator === "//" ? value.replaceAll(old, () => next) : value.replace(old, () => next);
}

/** Undefined for a pattern with several stars, whose match could take too long. */
function trimmed(value: string, operator: string, pattern: string): string | undefined {
  if (pattern === "") return value;
  if (pattern.split("*").length > 2 || /[(){}!|]/.test(pattern)) return undefined;
  const matches = picomatch(pattern, { bash: true, dot: true });
  const shortestFirst = Array.from(value, (_, index) => index + 1);
  const lengths = operator.length === 1 ? shortestFirst : shortestFirst.toReversed();
  if (operator.startsWith("#")) return value.slice(lengths.find((length) => matches(value.slice(0, length))) ?? 0);
  return value.slice(0, value.length - (lengths.find((length) => matches(value.slice(-length))) ?? 0));
}

function operated(value: string, operator: string, argument: string): string | undefined {
  const cased = operator.length === 1 ? 1 : value.length;
  switch (operator[0]) {
    case ",":
      return value.slice(0, cased).toLowerCase() + value.slice(cased);
    case "^":
      return value.slice(0, cased).toUpperCase() + value.slice(cased);
    case ":":
      return substring(value, argument);
    case "/":
      return replaced(value, operator, argument);
    default:
      return trimmed(value, operator, argument);
  }
}

function expand(expression: string, variables: Variables, faults: Faults): string {
  const [, counts, name, operator = "", rest = ""] = PARTS.exec(expression) ?? [];
  if (name === undefined) {
    faults.isMalformed = true;
    return `\${${expression}}`;
  }
  const argument = envsubst(rest, variables, faults);
  const known = variables.known.get(name);
  // An object that we cannot see may set it, but a default is written for the case that none does.
  if (DEFAULTING.test(operator)) return known || argument;
  if (known === undefined && !variables.hasUnknown) faults.unset.add(name);
  const value = known ?? (variables.hasUnknown ? standInFor(name) : "");
  if (!counts && !operator) return value;
  const unknown = standInFor(`${expression} ${value}`);
  if (hasStandIn(value + argument)) return unknown;
  return counts ? String(Buffer.byteLength(value)) : (operated(value, operator, argument) ?? unknown);
}

/** Adds to `faults` what Flux would refuse. */
export function envsubst(text: string, variables: Variables, faults: Faults): string {
  return text.replace(EXPRESSION, (_, expression: string | undefined) =>
    expression === undefined ? "$" : expand(expression, variables, faults),
  );
}
