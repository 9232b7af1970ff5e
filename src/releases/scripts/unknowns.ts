// What a script cannot know until it runs is carried through its text as a mark, in private-use characters.
import { posix } from "node:path";
import { standInFor } from "../../model/stand-in.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import { digestOf } from "../extractor.ts";

const [START, FALLBACK, END] = ["\uE000", "\uE001", "\uE002"];
const UNKNOWN = new RegExp(`${START}(\\w*)(?:${FALLBACK}([^${START}${END}]*))?${END}`, "g");

/** Stands for the repository's root in an absolute path. */
export const ROOT = "/\uE003";

export const absolutePath = (path: string): string => posix.join(ROOT, path);

const COMPUTED = "computed__";

export interface Unknown {
  name: string;
  /** What the script takes when nobody sets it. */
  fallback?: string;
}

/** The mark of a variable. It is one plain word to a shell. */
export function markUnknown(name: string, fallback?: string): string {
  if (!/^[\w.@*-]{1,200}$/.test(name)) return markComputed(name);
  const isPlain = fallback !== undefined && /^[\w./@:+-]*$/.test(fallback);
  return `${START}${name.replace(/\W+/g, "_")}${isPlain ? FALLBACK + fallback : ""}${END}`;
}

/** The mark of what a command or an expression gives. Its text may hold a password, so only a digest is kept. */
export function markComputed(text: string): string {
  return `${START}${COMPUTED}${digestOf(text.trim().replace(/\s+/g, " ")).slice(0, 16)}${END}`;
}

export const isKnown = (text: string): boolean => !text.includes(START);

export function unknownsIn(text: string): Unknown[] {
  return [...text.matchAll(UNKNOWN)].map(([, name = "", fallback]) => ({ name, fallback }));
}

/** The unknown that is all of the text, if one is. */
export function soleUnknown(text: string): Unknown | undefined {
  const [first, second] = unknownsIn(text);
  return !second && text.replace(UNKNOWN, "") === "" ? first : undefined;
}

/** Fills in each unknown that `valueFor` has a value for. */
export function fillUnknowns(text: string, valueFor: (unknown: Unknown) => string | undefined): string {
  return text.replace(UNKNOWN, (mark, name: string, fallback?: string) => valueFor({ name, fallback }) ?? mark);
}

export const withFallbacks = (text: string): string => fillUnknowns(text, ({ fallback }) => fallback);

/** A default goes into its stand-in, so that a change to it is seen. */
export function withStandInsOfDefaults(text: string): string {
  return fillUnknowns(text, ({ name, fallback = "" }) => standInFor(name + fallback));
}

/** For people to read, once the text is known to be a name. */
export const spelledOut = (text: string): string =>
  fillUnknowns(text, ({ name }) => (name.startsWith(COMPUTED) ? "$(…)" : `$${name}`)).replaceAll(`${ROOT}/`, "");

/** Such as `$FLAGS`, if one variable is all of the text. */
export function variableName(text: string): string | undefined {
  const name = soleUnknown(text)?.name;
  return name === undefined || name.startsWith(COMPUTED) ? undefined : code(`$${name}`);
}

/** The path in the repository that a script means; undefined if it lies elsewhere. */
export function repositoryPath(folder: string, path: string): string | undefined {
  if (path.startsWith(ROOT)) return cleanPath(`.${path.slice(ROOT.length)}`);
  return /^[/~]|:\/\/|^-$/.test(path) ? undefined : cleanPath(folder, path);
}
