// Follows `sed` and `envsubst` between a committed file and kubectl or Helm.

import { MIB } from "../../config/operator.ts";
import { isCredential } from "../../kube/credential.ts";
import { entryOf } from "../../kube/json.ts";
import type { Filling } from "../../model/fillings.ts";
import { hasUnknownsOnlyInValues, variablesIn, withFillings } from "../../model/fillings.ts";
import { standInFor } from "../../model/stand-in.ts";
import { parseArguments } from "./arguments.ts";
import type { Filter } from "./printed.ts";
import { fillUnknowns, isKnown, markUnknown } from "./unknowns.ts";
import { environmentOf } from "./variables.ts";
import type { World } from "./world.ts";
import { withAssumptions } from "./world.ts";

type StatedFilling = Exclude<Filling, { tool: "guess" }>;

const SUBSTITUTION = /^\s*s([/|#@,~!%])((?:\\.|(?!\1)[^\\])+)\1((?:(?!\1)[^\\&\n])*)\1(g?)\s*(?:;|$)/;
/** A pattern that matches only itself, but for its dots. */
const LITERAL = /^([\w<>{}@%:/ =.-]|\\[./$]|\$(?=.))+$/;
const MOST_FILTERS = 100;
const LONGEST_WITH_DOTS = 200;
const LONGEST_FILLED = MIB;

function substitutionsIn(script: string): Filter[] | undefined {
  const filters: Filter[] = [];
  for (let rest = script; rest.trim() !== ""; ) {
    const [whole, , pattern = "", to = "", flag] = SUBSTITUTION.exec(rest) ?? [];
    if (whole === undefined || !LITERAL.test(pattern)) return undefined;
    const hasBareDot = /(?<!\\)\./.test(pattern);
    filters.push({ tool: "sed", from: pattern.replaceAll("\\", ""), to, isGlobal: flag === "g", hasBareDot });
    rest = rest.slice(whole.length);
  }
  return filters;
}

interface Filtering {
  filters: Filter[];
  /** They are read in place of standard input. */
  files: string[];
}

export function filtersOfSed(args: string[]): Filtering | undefined {
  const { operands, flags } = parseArguments(args, { e: "expression" }, /^expression$/);
  if (flags.some(([flag]) => flag !== "expression")) return undefined;
  const scripts = flags.length > 0 ? flags.map(([, script]) => script) : operands.slice(0, 1);
  const filters = scripts.map(substitutionsIn);
  if (!filters.every((it) => it !== undefined)) return undefined;
  return { filters: filters.flat(), files: operands.slice(flags.length > 0 ? 0 : 1) };
}

/** Undefined for another command, and for a use that is not followed. */
export function filtersOf([name, ...args]: string[], world: World): Filtering | undefined {
  if (name === "sed") return filtersOfSed(args);
  if (name !== "envsubst" || args.some((word) => word.startsWith("-") || !isKnown(word))) return undefined;
  const only = args[0] ? variablesIn(args[0]) : undefined;
  return { filters: [{ tool: name, variables: environmentOf(world), only }], files: [] };
}

function fillingOf(filter: Filter, text: string, world: World): StatedFilling {
  const filled = (placeholder: string, stated: string): string => {
    const value = withAssumptions(world, stated);
    // It may land in a field whose name gives no reason to hide it.
    if (isKnown(value) && isCredential(placeholder.replace(/^[\W_]+|[\W_]+$/g, ""), value)) return standInFor(value);
    return fillUnknowns(value, ({ name }) => standInFor(name));
  };
  if (filter.tool === "sed") return { ...filter, to: filled(filter.from, filter.to) };
  const { variables, only } = filter;
  const names = variablesIn(text).filter((name) => !only || only.includes(name));
  const textFor = (name: string): string => filled(name, entryOf(variables, name)?.join(" ") ?? markUnknown(name));
  return { tool: "envsubst", values: Object.fromEntries([...new Set(names)].map((name) => [name, textFor(name)])) };
}

/** A bare dot, as in an image's name, mostly meets nothing but a dot. */
function matchesOnlyItself(filter: Filter, text: string): boolean {
  if (filter.tool !== "sed" || !filter.hasBareDot) return true;
  if (filter.from.length > LONGEST_WITH_DOTS) return false;
  const pattern = new RegExp(filter.from.replace(/[${}]/g, "\\$&").replaceAll(".", "[^\\n]"), "g");
  return [...text.matchAll(pattern)].every(([match]) => match === filter.from);
}

/** The most that the text could grow to, which is known before any work. */
function sizeAfter(text: string, filling: StatedFilling): number {
  if (filling.tool === "sed") return text.length + (text.split(filling.from).length - 1) * filling.to.length;
  return variablesIn(text).reduce((size, name) => size + (entryOf(filling.values, name)?.length ?? 0), text.length);
}

/** Undefined past a limit, and where what only the deploy knows may be a key, or whole lines. */
export function filledIn(
  filters: Filter[],
  stated: string,
  world: World,
): { fillings: Filling[]; text: string } | undefined {
  if (filters.length > MOST_FILTERS) return undefined;
  const fillings: Filling[] = [];
  let text = stated;
  for (const filter of filters) {
    const filling = fillingOf(filter, text, world);
    if (!matchesOnlyItself(filter, text) || sizeAfter(text, filling) > LONGEST_FILLED) return undefined;
    fillings.push(filling);
    text = withFillings(text, [filling]);
  }
  return hasUnknownsOnlyInValues(text) ? { fillings, text } : undefined;
}
