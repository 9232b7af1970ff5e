// What the few programs print with which scripts find their own folder, or list or read committed files.

import { posix } from "node:path";
import { cleanPath } from "../../sources/git/tree.ts";
import { find } from "./find.ts";
import { ls } from "./listings.ts";
import type { Scope } from "./scope.ts";
import { absolutePath, isKnown, ROOT, repositoryPath } from "./unknowns.ts";

function pathOutput(name: string, operands: string[], folder: string): string | undefined {
  const path = repositoryPath(folder, operands[0] ?? ".");
  if (path === undefined || !isKnown(path)) return undefined;
  if (name === "dirname") return absolutePath(cleanPath(path, ".."));
  if (name === "basename") return posix.basename(path, operands[1]);
  return absolutePath(path);
}

function echo(args: string[]): string | undefined {
  const flags = /^-[neE]+$/.exec(args[0] ?? "")?.[0];
  const text = args.slice(flags ? 1 : 0).join(" ");
  if (!flags?.includes("e")) return text;
  return /\\[^n]/.test(text) ? undefined : text.replaceAll("\\n", "\n");
}

function printf([format = "", ...args]: string[]): string | undefined {
  const pieces = format.replaceAll("\\n", "\n").split("%s");
  if (pieces.length !== args.length + 1 || /^-|[%\\]/.test(pieces.join("x"))) return undefined;
  return pieces.map((piece, index) => piece + (args[index] ?? "")).join("");
}

export const linesIn = (text: string): string[] => text.split(/\r?\n/).filter(Boolean);

const withoutComments = (text: string): string => text.replace(/^#.*\n?/gm, "");

/** By the command, less the file that it reads. */
const FILTERS: [RegExp, (text: string) => string | undefined][] = [
  [/^cat$/, (text) => text],
  [/^head (-n ?|-)1$/, (text) => text.split("\n", 1)[0]],
  [/^grep -v \^#$/, withoutComments],
  [/^tr -d \\n$/, (text) => text.replaceAll("\n", "")],
  [/^tr -d \[:space:\]$/, (text) => text.replace(/\s/g, "")],
  [/^sort( -z)?$/, (text) => linesIn(text).sort().join("\n")],
  [/^xargs$/, (text) => (/["'\\]/.test(text) ? undefined : text.trim().replace(/\s+/g, " "))],
];

const filterFor = (words: string[]) => FILTERS.find(([pattern]) => pattern.test(words.join(" ")))?.[1];

/** Undefined where only running the command would tell. */
export function outputOf(words: string[], stdin: string | undefined, scope: Scope): string | undefined {
  const { files } = scope;
  const { folder } = scope.world;
  const [name = "", ...args] = words;
  const operands = args.filter((word) => !word.startsWith("-"));
  if (name === "echo") return echo(args);
  if (name === "printf") return printf(args);
  if (name === "ls") return ls(args, scope)?.join("\n");
  if (name === "find") return args.includes("-exec") ? undefined : find(args, scope)?.printed.join("\n");
  if (name === "git") return args.includes("--show-toplevel") ? ROOT : undefined;
  if (/^(dirname|basename|pwd|realpath|readlink)$/.test(name)) return pathOutput(name, operands, folder);
  // `$(< FILE)` has no words.
  if (words.length === 0) return stdin;
  const ofStdin = filterFor(words);
  if (ofStdin) return stdin === undefined ? undefined : ofStdin(stdin);
  const ofFile = filterFor(words.slice(0, -1));
  const text = ofFile && files.read(repositoryPath(folder, words.at(-1) ?? ""));
  return text === undefined ? undefined : ofFile?.(text);
}
