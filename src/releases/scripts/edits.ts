// A script may change the committed files before it applies them.

import { posix } from "node:path";
import { matchesName } from "../../config/glob.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { MANIFEST_FILE } from "../plain-manifests.ts";
import { filtersOfSed } from "./filters.ts";
import { isProgram } from "./kubectl-command.ts";
import type { Filter } from "./printed.ts";
import { fillUnknowns, isKnown, repositoryPath, soleUnknown, spelledOut } from "./unknowns.ts";

export interface Edit {
  /** The file or folder that it may change. Undefined outside the repository. */
  place?: string;
  /** The last name of its path, with `*` for what is not known. */
  name?: string;
  /** Where a variable or a wildcard follows `place`: all of the path ahead of that. */
  start?: string;
  tool: string;
  /** It seems to put in only an image or its tag, which leaves the rest worth a prediction. */
  isOfImage: boolean;
  /** Set where it is known just what it does, and to which files. */
  filters?: Filter[];
}

const IN_PLACE_EDITORS = /^(g?sed|yq|perl)$/;
const IN_PLACE_FLAG = /^(-[a-zA-Z]*i|--in-?place)/;
const WRITERS = /^(cp|mv|rm|tee|sponge|rsync|patch|ln)$/;
const OUTPUT_FLAG = /^(-[oO]|--out(put)?(-file)?)$/;
const NAMES_IMAGE = /image|(?<![a-z])(tag|sha|version|latest)(?![a-z])/i;
/** Actions that fill in placeholders, or set a field. */
export const EDITING_ACTION = /replace|subst|yq|yaml|templat|\bsed\b/i;

const nameOf = (word: string): string => posix.basename(fillUnknowns(word, () => "*"));

/** The part of the path that is certain: all of it, or the folder ahead of its first variable or wildcard. */
function placeOf(word: string, folder: string): Pick<Edit, "place" | "start" | "name"> {
  const path = repositoryPath(folder, word);
  const name = nameOf(word);
  if (path === undefined) return { name };
  const [fixed = "", rest] = fillUnknowns(path, () => "*").split(/[*?{]/);
  if (rest === undefined) return { place: fixed, name };
  return { place: fixed.slice(0, Math.max(0, fixed.lastIndexOf("/"))), start: fixed, name };
}

function editsInPlace(words: string[], folder: string): Edit[] {
  const start = words.findIndex((word) => IN_PLACE_EDITORS.test(word));
  const [tool, ...args] = start < 0 ? [] : words.slice(start);
  if (tool === undefined || !args.some((word) => IN_PLACE_FLAG.test(word))) return [];
  const operands = args.filter((word) => word !== "" && !word.startsWith("-"));
  const expressions = operands.filter((word, index) => index === 0 || /^s([|/#@,~]).*\1/.test(word));
  const files = operands.filter((word) => !expressions.includes(word));
  const edit = { tool, isOfImage: expressions.every((it) => NAMES_IMAGE.test(it)) };
  // Behind `find` or `xargs` it may get any file.
  if (start > 0) return [{ ...edit, place: "" }];
  const sed = tool === "sed" ? filtersOfSed(args.filter((word) => !/^(-i(\.\w+)?|--in-place)$/.test(word))) : undefined;
  return files.map((word) => {
    const isExact = isKnown(word) && MANIFEST_FILE.test(word) && !/[?{[]|\*.*\//.test(word);
    return { ...edit, ...placeOf(word, folder), filters: isExact ? sed?.filters : undefined };
  });
}

/** As in `gomplate -o app.yaml`. */
function outputsOf([name = "", ...args]: string[], folder: string): Edit[] {
  const words = args.flatMap((word) => (word.startsWith("--") ? word.split("=") : word));
  const outputs = words.filter((word, index) => OUTPUT_FLAG.test(words[index - 1] ?? "") && /\.ya?ml$/.test(word));
  return outputs.flatMap((word) => writeTo(word, folder, posix.basename(spelledOut(name))));
}

export function editsBy(words: string[], folder: string): Edit[] {
  const [name = "", ...args] = words;
  if (isProgram(name, "kustomize") && args[0] === "edit") {
    const isOfImage = args[1] === "set" && args[2] === "image";
    return [{ ...placeOf("kustomization", folder), tool: "kustomize edit", isOfImage }];
  }
  if (!WRITERS.test(name)) return [...editsInPlace(words, folder), ...outputsOf(words, folder)];
  const operands = args.filter((word) => !word.startsWith("-"));
  const targets = /^(cp|rsync|ln)$/.test(name) ? operands.slice(-1) : operands;
  // What goes into the root, or leaves it, is mostly a tool.
  return targets.flatMap((word) => writeTo(word, folder, name)).filter(({ place }) => place !== "");
}

/** A bare variable, such as `$GITHUB_OUTPUT` or `$tmp`, is taken to lie outside the repository. */
export function writeTo(word: string, folder: string, tool: string): Edit[] {
  if (soleUnknown(word)) return [];
  const liesAnywhere = fillUnknowns(word, () => "\0").startsWith("\0");
  return [{ ...(liesAnywhere ? { name: nameOf(word) } : placeOf(word, folder)), tool, isOfImage: false }];
}

/** Whether the edit may change this file. A place may lack its file's extension. */
export function reaches({ place, start = "" }: Edit, path: string): boolean {
  if (place === undefined || !path.startsWith(start)) return false;
  return place === "" || path === place || path.startsWith(`${place}/`) || path.replace(/\.ya?ml$/, "") === place;
}

/** The same edits, of a run that starts in this folder. */
export function editsFrom(folder: string, edits: Edit[]): Edit[] {
  return edits.flatMap(({ place, start, ...edit }) =>
    place === undefined ? [] : { ...edit, place: cleanPath(folder, place), start: start && posix.join(folder, start) },
  );
}

/** The edits that these files may get, where nothing but a file's name tells which is meant. */
export function editsByName(paths: string[], edits: Edit[]): Edit[] {
  return edits.flatMap(({ name = "*", tool, isOfImage }) => {
    const isNamed = (path: string): boolean =>
      [posix.basename(path), posix.basename(path).replace(/\.ya?ml$/, "")].some((it) => matchesName(name, it));
    return paths.filter(isNamed).map((place) => ({ place, tool, isOfImage }));
  });
}

/** What the edits that are known do to the file, in order. */
export function filtersOn(path: string, edits: Edit[]): Filter[] {
  const isTo = ({ place, start, name = "" }: Edit): boolean =>
    start === undefined ? place === path : place === cleanPath(path, "..") && matchesName(name, posix.basename(path));
  return edits.filter(isTo).flatMap(({ filters = [] }) => filters);
}
