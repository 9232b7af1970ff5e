import { matchesName } from "../../config/glob.ts";
import { ChartError } from "../errors.ts";
import type { Tree } from "../git/tree.ts";

export interface Helmignore {
  /** Without negations or character classes. Any other file is left to Helm. */
  isPlain: boolean;
  /** By its plain patterns; never true in a file with a negation. */
  hides(path: string): boolean;
}

interface Pattern {
  folderOnly: boolean;
  anchored: boolean;
  names: string[];
}

/** Whether the pattern names this very file or folder. */
function matches({ folderOnly, anchored, names: wanted }: Pattern, names: string[], isFolder: boolean): boolean {
  const start = names.length - wanted.length;
  if ((folderOnly && !isFolder) || start < 0 || (anchored && start > 0)) return false;
  return wanted.every((pattern, index) => matchesName(pattern, names[start + index] ?? ""));
}

export async function readHelmignore(tree: Tree, folder: string): Promise<Helmignore> {
  const file = tree.file(`./${folder}/.helmignore`);
  const text = file ? (await tree.bytes(file.path)).toString() : "";
  const lines = text.split("\n").map((line) => line.trim());
  const isRule = (line: string): boolean => line !== "" && !line.startsWith("#");
  const refused = lines.findIndex((line) => isRule(line) && line.includes("**"));
  if (file && refused >= 0) {
    throw new ChartError("Helm refuses `**` in a `.helmignore`", { file: { path: file.path, line: refused + 1 } });
  }
  const rules = lines.filter(isRule);
  const negates = rules.some((line) => line.startsWith("!"));
  const plain = negates ? [] : rules.filter((line) => !/[?[]/.test(line));
  const patterns = plain.map((line) => ({
    folderOnly: line.endsWith("/"),
    anchored: /\/./.test(line),
    names: line.split("/").filter(Boolean),
  }));
  const hiddenFolders = new Map<string, boolean>([["", false]]);
  const hides = (path: string, isFolder: boolean): boolean => {
    const names = path.split("/");
    const parent = names.slice(0, -1).join("/");
    if (!hiddenFolders.has(parent)) hiddenFolders.set(parent, hides(parent, true));
    return hiddenFolders.get(parent) || patterns.some((pattern) => matches(pattern, names, isFolder));
  };
  return { isPlain: plain.length === rules.length, hides: (path) => hides(path, false) };
}
