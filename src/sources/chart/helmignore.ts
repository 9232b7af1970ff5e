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

function matches({ folderOnly, anchored, names: wanted }: Pattern, names: string[]): boolean {
  const last = names.length - wanted.length - (folderOnly ? 1 : 0);
  const matchesAt = (start: number): boolean =>
    wanted.every((pattern, index) => matchesName(pattern, names[start + index] ?? ""));
  return names.some((_, start) => start <= (anchored ? Math.min(0, last) : last) && matchesAt(start));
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
  return {
    isPlain: plain.length === rules.length,
    hides: (path) => patterns.some((pattern) => matches(pattern, path.split("/"))),
  };
}
