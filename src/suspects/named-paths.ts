// Finds the files and folders of the repository that a text names.

import { posix } from "node:path";
import { matchesPath } from "../config/glob.ts";
import { oncePer } from "../kube/memo.ts";
import type { Entry, Tree } from "../sources/git/tree.ts";
import { cleanPath, foldersAround } from "../sources/git/tree.ts";
import type { Part } from "./part.ts";
import { isTerraform } from "./parts.ts";
import type { Statement } from "./statements.ts";

export interface Named {
  entry: Entry;
  /** No wildcard or variable stands for it. */
  isExact: boolean;
  /** It is a plain word, which may as well be the name of something else. */
  isPlainWord: boolean;
  /** The statement takes whatever files it finds there, be they code or prose. */
  takesAnyFile: boolean;
  /** It stands within `$(…)` or backticks. */
  isCaptured?: boolean;
}

const VARIABLE = /\$?\{\{[^{}]*\}\}|\$?\{[\w.:[\]'"-]*\}|\$\([\w-]+\)|\$\w+|<<[^<>]*>>|%[sv]/g;
const CHANGES_FOLDER = /(?:\bcd|pushd|\s-C|chdir|dir|[Dd]irectory)["']?[ =:(]+["']?([\w./*-]+)/g;
const TAKES_ANY_FILE = /(?:from-file|set-file)[= ]+["']?(?:[\w.-]+=)?[^\s"']+|(?:fileset|readDir|\.Glob)\b.*/g;
const SUBSTITUTION = /\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`/g;
const SAYS_PATH = /(?:\s-[fk]|chart|path|dir|[Dd]irectory|folder|manifests?|source)s?["']?[ =:[]+["']?([\w-]+)/g;
const NAMES_NO_PATH = /(?:\s-n|--?namespace|\bnamespace|\bname)["']?[ =:]+["']?[\w-]+(?![\w./-])/g;
const NAMES_OUTPUT = /\s--out(put)?(-file)?[ =]+\S+\.md\b/g;
/** Ansible and Jsonnet look in these by themselves. */
const SEARCHED = ["", "templates", "files", "lib"];
const LONGEST_PATH = 300;

const QUOTED = /"[^"]*"/g;

/** A message may point its reader to a page of the docs. */
function withoutProse(quoted: string): string {
  const isMessage = /^"[A-Z][a-z]+ \w+ /.test(quoted) && !/\$\(|`/.test(quoted);
  return isMessage ? quoted.replace(/[\w./-]{1,300}\.md\b/g, " ") : quoted;
}

function wordsOf({ text, isCommand }: Statement): string[] {
  const words =
    text
      .replace(NAMES_NO_PATH, " ")
      .replace(NAMES_OUTPUT, " ")
      .replace(QUOTED, withoutProse)
      .replace(VARIABLE, "*")
      .match(/[\p{L}\d_@+./*-]+:?/gu) ?? [];
  // A key, a program and its verb are no paths, though a folder may have their name.
  const isPlain = (word: string): boolean => !/[./]/.test(word);
  const operands = words.filter((word, index) => !(isPlain(word) && (word.endsWith(":") || (isCommand && index < 2))));
  const quoted = text.match(/(?<=["'])[\w./-]+( [\w./-]+)+(?=["'])/g) ?? [];
  const imported = /^(?:from|import) +\.*([\w.]+)(?: +import +(\w+))?/.exec(text)?.slice(1) ?? [];
  const modules = imported.map(
    (_, index) =>
      `./${imported
        .slice(0, index + 1)
        .join(".")
        .replaceAll(".", "/")}`,
  );
  return [...operands.map((word) => word.replace(/:$/, "")), ...quoted, ...modules];
}

const withoutEnding = (name: string): string => name.replace(/(?<=.)\.\w+$/, "");

/** Most words are no paths, and the names that the tree has tell that at once. */
const namesIn = oncePer(({ entries }: Tree) => {
  const names = entries.map(({ path }) => path.slice(path.lastIndexOf("/") + 1));
  return new Set([".", "..", "", ...names, ...names.map(withoutEnding)]);
});
const submodulesIn = oncePer(
  ({ entries }: Tree) =>
    new Set(entries.flatMap(({ path, type }) => (type === "submodule" ? posix.basename(path) : []))),
);
const matchesIn = oncePer((_tree: Tree) => new Map<string, Entry[]>());

function matching(tree: Tree, pattern: string): Entry[] {
  const known = matchesIn(tree).get(pattern);
  if (known) return known;
  const folder = tree.folder(pattern.slice(0, pattern.lastIndexOf("/", pattern.indexOf("*")) + 1));
  const ending = pattern.slice(pattern.lastIndexOf("*") + 1);
  const below = folder ? tree.below(folder) : [];
  const matches = below.filter(({ path }) => path.endsWith(ending) && matchesPath(pattern, path));
  matchesIn(tree).set(pattern, matches);
  return matches;
}

function entriesAt(tree: Tree, path: string, extension: string): Entry[] {
  if (path.includes("*")) return matching(tree, path);
  // A program imports a module without its ending.
  const modules = extension ? [path.replace(/(\.js)?$/, extension), `${path}/index${extension}`] : [];
  return [path, ...modules].flatMap((spelling) => {
    const entry = tree.find(spelling);
    return typeof entry === "object" && entry.path !== "" ? entry : [];
  });
}

/** `folders` are where the word may start from. */
export function entriesNamed(tree: Tree, word: string, folders: string[], extension = ""): Entry[] {
  // A variable at the start mostly holds the script's or the repository's folder.
  const path = word.replace(/^(\*?\/)+/, "");
  const names = namesIn(tree);
  const mayExist = (name: string): boolean => name.includes("*") || names.has(name) || names.has(withoutEnding(name));
  // What lies in a submodule is not among them.
  const steps = path.split("/");
  if (path.length > LONGEST_PATH || !(steps.every(mayExist) || steps.some((name) => submodulesIn(tree).has(name))))
    return [];
  const isAbsolute = word.startsWith("/") && !posix.extname(word);
  const isVague = !/\p{L}/u.test(path) && path !== "./*";
  if (isAbsolute || isVague) return [];
  const imports = word.startsWith(".") && !/\.(ya?ml|json|tf)$/.test(extension) ? extension : "";
  return [...new Set(folders.flatMap((folder) => entriesAt(tree, cleanPath(folder, path), imports)))];
}

/** Nothing says where a part is run from: its own folder, one around that, or one that it changes to. */
function startsOf(tree: Tree, { path, statements }: Part): string[] {
  if (isTerraform(path)) return [cleanPath(path, "..")];
  const around = foldersAround(path).flatMap((folder) => SEARCHED.map((name) => cleanPath(folder, name)));
  const existing = around.filter((folder) => tree.folder(folder));
  const targets = statements.flatMap(({ text }) => [...text.replace(VARIABLE, "*").matchAll(CHANGES_FOLDER)]);
  const entered = targets.flatMap(([, word = ""]) => entriesNamed(tree, word, existing));
  return [...new Set([...existing, ...entered.flatMap((entry) => (entry.type === "folder" ? entry.path : []))])];
}

export function pathsNamedBy(tree: Tree, part: Part): Named[] {
  const starts = startsOf(tree, part);
  const extension = posix.extname(part.path);
  const known = new Map<string, Entry[]>();
  return part.statements.flatMap((statement) => {
    const taken = statement.text.replace(VARIABLE, "*").match(TAKES_ANY_FILE)?.join(" ") ?? "";
    const substituted = statement.text.replace(VARIABLE, "*").match(SUBSTITUTION)?.join(" ") ?? "";
    const saidToBePaths = [...statement.text.matchAll(SAYS_PATH)].map(([, word]) => word);
    const entered = [...statement.text.matchAll(CHANGES_FOLDER)].map(([, word = ""]) => word);
    return [...wordsOf(statement), ...entered].flatMap((word) => {
      const entries = known.get(word) ?? entriesNamed(tree, word, starts, extension);
      known.set(word, entries);
      const isExact = !word.replace(/^\*\//, "").includes("*");
      const isPlainWord = !/[./]/.test(word) && !saidToBePaths.includes(word);
      const use = { takesAnyFile: taken.includes(word), isCaptured: isExact && substituted.includes(word) };
      return entries.map((entry) => ({ entry, isExact, isPlainWord, ...use }));
    });
  });
}
