// A loop often skips files by `grep -q` or `=~`. A pattern of plain words is decided, without a regular expression's risks.

import { matchesName } from "../../config/glob.ts";
import { MANIFEST_FILE } from "../plain-manifests.ts";
import { parseArguments } from "./arguments.ts";
import { editsByName } from "./edits.ts";
import { entryNamed } from "./listings.ts";
import type { Scope } from "./scope.ts";
import { isKnown } from "./unknowns.ts";

const PLAIN_WORDS = /^(\^?)((?:[\w/:=<>#@ -]|\.\*?|\\[.$]|\{\{|\$(?=[{A-Z]))+\{?)(\$?)$/;
const GREP_FLAGS = { q: "quiet", s: "no-messages", i: "ignore-case", E: "extended-regexp" };

/** A glob has no sign for any one character, so `dot` stands in for that. */
function globOf(pattern: string, dot: string): string {
  const [, start, words = "", end] = PLAIN_WORDS.exec(pattern) ?? [];
  const glob = words.replace(/\\(.)|\.\*?/g, (sign, escaped?: string) => escaped ?? (sign === "." ? dot : "*"));
  return `${start ? "" : "*"}${glob}${end ? "" : "*"}`;
}

function holdsAny(text: string, patterns: string[]): boolean | undefined {
  if (!isKnown(text) || !patterns.every((pattern) => PLAIN_WORDS.test(pattern))) return undefined;
  const lines = text.split("\n");
  const matchesWith = (dot: string): boolean =>
    patterns.map((pattern) => globOf(pattern, dot)).some((glob) => lines.some((line) => matchesName(glob, line)));
  if (matchesWith(".")) return true;
  return matchesWith("*") ? undefined : false;
}

/** Undefined where only running it would tell. */
export function matchesExtended(text: string, pattern: string): boolean | undefined {
  const [, before = "", choices = pattern, after = ""] = /^([^()|]*)\(([^()]*)\)([^()|]*)$/.exec(pattern) ?? [];
  const patterns = choices.split("|").map((choice) => before + choice + after);
  return /\$./.test(pattern.replace(/\\\$|\$(?=[|)])/g, "")) ? undefined : holdsAny(text, patterns);
}

function manifestText(word: string, scope: Scope): string | undefined {
  const path = MANIFEST_FILE.test(word) ? entryNamed(word, scope)?.path : undefined;
  const isEdited = path !== undefined && editsByName([path], scope.files.edits).length > 0;
  return isEdited ? undefined : scope.files.peek(path);
}

/** Whether `grep -q` finds its pattern in a manifest, or in what is piped in. Undefined for any other command. */
export function isFoundByGrep(words: string[], piped: () => string | undefined, scope: Scope): boolean | undefined {
  if (words[0] !== "grep") return undefined;
  const { operands, flags } = parseArguments(words.slice(1), GREP_FLAGS, /^$/);
  const names = flags.map(([name]) => name);
  const [pattern, file, other] = operands;
  const isPlain = names.includes("quiet") && names.every((name) => Object.values(GREP_FLAGS).includes(name));
  if (!isPlain || pattern === undefined || other !== undefined) return undefined;
  const text = file === undefined ? piped() : manifestText(file, scope);
  if (text === undefined) return undefined;
  const cased = (it: string): string => (names.includes("ignore-case") ? it.toLowerCase() : it);
  if (names.includes("extended-regexp")) return matchesExtended(cased(text), cased(pattern));
  return holdsAny(cased(text), cased(pattern).split("\\|"));
}
