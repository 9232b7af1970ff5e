// A script may change the committed files before it applies them.

import { isProgram } from "./kubectl-command.ts";
import { fillUnknowns, repositoryPath } from "./unknowns.ts";

export interface Edit {
  /** The file or folder that it may change. */
  place: string;
  /** Where a variable or a wildcard follows `place`: all of the path ahead of that. */
  start?: string;
  tool: string;
  /** It seems to put in only an image or its tag, which leaves the rest worth a prediction. */
  isOfImage: boolean;
}

const IN_PLACE_EDITORS = /^(g?sed|yq|perl)$/;
const IN_PLACE_FLAG = /^(-[a-zA-Z]*i|--in-?place)/;
const WRITERS = /^(cp|mv|rm|tee|sponge|rsync|patch|ln)$/;
const NAMES_IMAGE = /image|(?<![a-z])(tag|sha|version|latest)(?![a-z])/i;
/** Actions that fill in placeholders, or set a field. */
export const EDITING_ACTION = /replace|subst|yq|yaml|templat|\bsed\b/i;

/** The part of the path that is certain: all of it, or the folder ahead of its first variable or wildcard. */
function placeOf(word: string, folder: string): Pick<Edit, "place" | "start">[] {
  const path = repositoryPath(folder, word);
  if (path === undefined) return [];
  const [fixed = "", rest] = fillUnknowns(path, () => "*").split(/[*?{]/);
  if (rest === undefined) return [{ place: fixed }];
  return [{ place: fixed.slice(0, Math.max(0, fixed.lastIndexOf("/"))), start: fixed }];
}

function editsInPlace(words: string[], folder: string): Edit[] {
  const start = words.findIndex((word) => IN_PLACE_EDITORS.test(word));
  const [tool, ...args] = start < 0 ? [] : words.slice(start);
  if (tool === undefined || !args.some((word) => IN_PLACE_FLAG.test(word))) return [];
  const operands = args.filter((word) => word !== "" && !word.startsWith("-"));
  const expressions = operands.filter((word, index) => index === 0 || /^s([|/#@,~]).*\1/.test(word));
  const files = operands.filter((word) => !expressions.includes(word));
  // Behind `find` or `xargs` it may get any file.
  const places = start > 0 ? [{ place: "" }] : files.flatMap((word) => placeOf(word, folder));
  return places.map((place) => ({ ...place, tool, isOfImage: expressions.every((it) => NAMES_IMAGE.test(it)) }));
}

export function editsBy(words: string[], folder: string): Edit[] {
  const [name = "", ...args] = words;
  if (isProgram(name, "kustomize") && args[0] === "edit") {
    const isOfImage = args[1] === "set" && args[2] === "image";
    const places = placeOf("kustomization", folder);
    return places.map((place) => ({ ...place, tool: "kustomize edit", isOfImage }));
  }
  if (!WRITERS.test(name)) return editsInPlace(words, folder);
  const operands = args.filter((word) => !word.startsWith("-"));
  const targets = /^(cp|rsync|ln)$/.test(name) ? operands.slice(-1) : operands;
  // What goes into the root, or leaves it, is mostly a tool.
  return targets.flatMap((word) => writeTo(word, folder, name)).filter(({ place }) => place !== "");
}

/** A bare variable, such as `$GITHUB_OUTPUT` or `$tmp`, is taken to lie outside the repository. */
export function writeTo(word: string, folder: string, tool: string): Edit[] {
  if (fillUnknowns(word, () => "\0").startsWith("\0")) return [];
  return placeOf(word, folder).map((place) => ({ ...place, tool, isOfImage: false }));
}

/** Whether the edit may change this file. A place may lack its file's extension. */
export function reaches({ place, start = "" }: Edit, path: string): boolean {
  if (!path.startsWith(start)) return false;
  return place === "" || path === place || path.startsWith(`${place}/`) || path.replace(/\.ya?ml$/, "") === place;
}
