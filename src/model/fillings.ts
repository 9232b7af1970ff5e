// What a script fills into a file on its way to kubectl or Helm. A value that only the deploy knows is a stand-in.

import { entryOf } from "../kube/json.ts";
import { beforeStandIn, hasStandIn, standInFor } from "./stand-in.ts";

export type Filling =
  | { tool: "sed"; from: string; to: string; isGlobal: boolean }
  /** A variable that has no value here stays as it is. */
  | { tool: "envsubst"; values: Record<string, string> }
  /** No script is seen, and whatever looks like a placeholder in a value is taken to be supplied. */
  | { tool: "guess" };

export const GUESSED_FILLINGS: Filling[] = [{ tool: "guess" }];

const VARIABLE = /\$(?:\{([a-z_]\w*)\}|([a-z_]\w*))/gi;

export const variablesIn = (text: string): string[] =>
  [...text.matchAll(VARIABLE)].map(([, braced, name = braced ?? ""]) => name);

const PLACEHOLDER = /\$?\{\{ *[\w.-]+ *\}\}|\$\{\w+\}|\$[A-Z][A-Z\d_]+|<[\w-]{3,}>|__[A-Z][A-Z\d_]*__|#\{[\w.-]+\}#/g;

export const hasPlaceholder = (text: string): boolean => text.search(PLACEHOLDER) >= 0;

function withGuessedValues(line: string): string {
  const filled = line.replace(PLACEHOLDER, standInFor);
  return hasUnknownsOnlyInValues(filled) ? filled : line;
}

function withFilling(text: string, filling: Filling): string {
  if (filling.tool === "guess") return text.replace(/^.*$/gm, withGuessedValues);
  if (filling.tool === "envsubst") {
    const { values } = filling;
    return text.replace(
      VARIABLE,
      (whole, braced?: string, name?: string) => entryOf(values, braced ?? name ?? "") ?? whole,
    );
  }
  const { from, to, isGlobal } = filling;
  if (isGlobal) return text.replaceAll(from, () => to);
  return text.replace(/^.*$/gm, (line) => line.replace(from, () => to));
}

export const withFillings = (text: string, fillings: Filling[] = []): string => fillings.reduce(withFilling, text);

/** A key or a dash comes ahead of the unknown. Within a block of text, any other word will do. */
function isInValue(line: string): boolean {
  const [key = "", value] = line.split(/:(?:\s|$)/);
  return value === undefined ? beforeStandIn(line).trim() !== "" : !hasStandIn(key);
}

/** Anywhere else, an unknown may be a key or whole lines. */
export function hasUnknownsOnlyInValues(text: string): boolean {
  const lines = text.split("\n").filter((line) => hasStandIn(line) && !/^\s*#/.test(line));
  return lines.every(isInValue);
}
