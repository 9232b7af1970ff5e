// The committed files that a glob or `ls` gives, spelled as the script would see them.

import { posix } from "node:path";
import { entryOf } from "../../kube/json.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { Scope } from "./scope.ts";
import { isKnown, repositoryPath } from "./unknowns.ts";

/** Where a word may lie. Nothing says where a script is run from: the root, or else its own folder. */
export function placesOf(word: string, { world }: Scope): string[] {
  if (!isKnown(word) || (world.elsewhere && !word.startsWith("/"))) return [];
  const script = repositoryPath("", entryOf(world.variables, "0")?.[0] ?? "") ?? "";
  const besideScript = cleanPath(script && cleanPath(script, ".."), world.folder);
  return [...new Set([world.folder, besideScript].flatMap((folder) => repositoryPath(folder, word) ?? []))];
}

export function globbed(word: string, scope: Scope): string[] {
  const fixed = word.slice(0, word.lastIndexOf("/", word.indexOf("*")) + 1);
  const wild = word.slice(fixed.length).split("/").filter(Boolean);
  const ending = word.endsWith("/") ? "/" : "";
  const isHidden = (name: string, index: number): boolean => name.startsWith(".") && !wild[index]?.startsWith(".");
  for (const pattern of placesOf(word, scope)) {
    const matches = scope.files.matching(pattern).filter(({ type }) => !ending || type === "folder");
    const depth = pattern.split("/").length - wild.length;
    const names = matches.map(({ path }) => path.split("/").slice(depth)).filter((it) => !it.some(isHidden));
    if (names.length > 0) return names.map((it) => fixed + it.join("/") + ending).sort();
  }
  return [];
}

const expanded = (word: string, scope: Scope): string[] => (word.includes("*") ? globbed(word, scope) : [word]);

export function entryNamed(word: string, scope: Scope): { path: string; isFolder: boolean } | undefined {
  const { tree } = scope.files;
  const path = placesOf(word, scope).find((it) => tree.file(it) ?? tree.folder(it));
  return path === undefined ? undefined : { path, isFolder: Boolean(tree.folder(path)) };
}

/** Undefined for what git does not hold, and for several folders, each of which would get a heading. */
export function ls(args: string[], scope: Scope): string[] | undefined {
  const flags = args.filter((word) => word.startsWith("-"));
  if (!flags.every((flag) => /^-[1d]+$/.test(flag))) return undefined;
  const stated = args.filter((word) => !word.startsWith("-"));
  const words = stated.length > 0 ? stated.flatMap((word) => expanded(word, scope)) : ["."];
  const entries = words.map((word) => entryNamed(word, scope));
  if (words.length === 0 || entries.includes(undefined)) return undefined;
  const opensFolder = !flags.join().includes("d") && entries.some((it) => it?.isFolder);
  if (!opensFolder) return words.sort();
  return words.length === 1 ? globbed(`${words[0]}/*`, scope).map((path) => posix.basename(path)) : undefined;
}
