import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { matchesPath } from "../../config/glob.ts";
import { code } from "../../text/phrases.ts";
import { InputError } from "../errors.ts";
import { decodeText } from "../text.ts";
import type { GitStore } from "./store.ts";

export interface Entry {
  path: string;
  id: string;
  type: "file" | "folder" | "link" | "submodule";
  isExecutable?: boolean;
}

const TYPES: Record<string, Entry["type"]> = { "040000": "folder", "120000": "link", "160000": "submodule" };
const opened = new LRUCache<string, Tree>({
  maxSize: 200_000,
  max: 8,
  sizeCalculation: ({ entries }) => entries.length,
});
const TAB = 9;
const MOST_LINKS_IN_A_PATH = 20;
const NEEDS_CLEANING = /(^|\/)\.{0,2}(\/|$)/;
const LARGEST_READ = 128 * 2 ** 20;

/** A repository path without `./` or a last slash; the root is "". */
export function cleanPath(...parts: string[]): string {
  const joined = parts.join("/");
  if (!NEEDS_CLEANING.test(joined)) return joined;
  return posix.join(".", ...parts).replace(/^\.$|^\.\/$|\/$/, "");
}

/** The folders that the path lies in, from the root down. */
export function foldersAround(path: string): string[] {
  const names = path.split("/");
  return names.map((_, depth) => names.slice(0, depth).join("/"));
}

/** Each path and id is decoded by itself. As a slice of one text, any that a cache keeps would keep the whole listing. */
function entriesIn(listing: Buffer): Entry[] {
  const entries: Entry[] = [];
  for (let start = 0; start < listing.length; ) {
    const tab = listing.indexOf(TAB, start);
    const end = listing.indexOf(0, tab);
    const [mode = "", , id = ""] = listing.toString("latin1", start, tab).split(" ");
    const path = listing.toString("utf8", tab + 1, end);
    entries.push({ path, id, type: TYPES[mode] ?? "file", isExecutable: mode === "100755" });
    start = end + 1;
  }
  return entries;
}

/** The files of one commit, read from git's objects and never from a checkout. */
export class Tree {
  readonly store: GitStore;
  readonly revision: string;
  /** Each folder is followed by all that it holds. */
  readonly entries: Entry[];
  readonly #positions = new Map<string, number>();
  readonly #links = new Map<string, string>();
  /** Without links and submodules, a path leads only to the entry of its name. */
  readonly #hasDetours: boolean;

  private constructor(store: GitStore, revision: string, entries: Entry[]) {
    this.store = store;
    this.revision = revision;
    this.entries = entries;
    this.#hasDetours = entries.some(({ type }) => type === "link" || type === "submodule");
    for (const [position, { path }] of entries.entries()) this.#positions.set(path, position);
  }

  /** `revision` is an id, so what it holds never changes. */
  static async open(store: GitStore, revision: string): Promise<Tree> {
    const key = `${store.folder} ${revision}`;
    const tree = opened.get(key) ?? (await Tree.#read(store, revision));
    opened.set(key, tree);
    return tree;
  }

  static async #read(store: GitStore, revision: string): Promise<Tree> {
    const listing = await store.runForBytes(["ls-tree", "-r", "-t", "-z", revision]);
    const entries: Entry[] = [{ path: "", id: revision, type: "folder" }, ...entriesIn(listing)];
    const tree = new Tree(store, revision, entries);
    for (const [{ path }, target] of await tree.readAll(entries.filter(({ type }) => type === "link"))) {
      tree.#links.set(path, target.toString());
    }
    return tree;
  }

  /** What a path leads to, through any links. A path into a submodule gives the submodule. */
  find(path: string, linksLeft = MOST_LINKS_IN_A_PATH): Entry | "outside" | undefined {
    const clean = cleanPath(path);
    if (posix.isAbsolute(path) || /^\.\.(\/|$)/.test(clean) || linksLeft === 0) return "outside";
    const direct = this.entry(clean);
    if (direct && direct.type !== "link") return direct;
    if (!this.#hasDetours) return undefined;
    const names = clean.split("/");
    for (let depth = 1; depth <= names.length; depth++) {
      const entry = this.entry(names.slice(0, depth).join("/"));
      if (entry?.type === "submodule") return entry;
      const target = entry && this.#links.get(entry.path);
      if (target === undefined) continue;
      if (posix.isAbsolute(target)) return "outside";
      return this.find(cleanPath(...names.slice(0, depth - 1), target, ...names.slice(depth)), linksLeft - 1);
    }
    return undefined;
  }

  file(path: string): Entry | undefined {
    const entry = this.find(path);
    return typeof entry === "object" && entry.type === "file" ? entry : undefined;
  }

  /** Why there is no file or folder to read at this path. */
  whyMissing(path: string): string {
    const entry = this.find(path);
    // It may be a `key=value`, or a document with a password in it.
    if (typeof entry !== "object" && /[=:\n]/.test(path)) return "text that stands where a path belongs names no file";
    if (entry === "outside") return `${code(path)} leads outside the repository`;
    if (entry?.type === "submodule")
      return `${code(path)} lies in the git submodule ${code(entry.path)}, which is not fetched`;
    return `${code(path)} ${entry?.type === "folder" ? "is a folder, not a file" : "does not exist"}`;
  }

  below(folder: Entry): Entry[] {
    const start = (this.#positions.get(folder.path) ?? 0) + 1;
    const prefix = folder.path && `${folder.path}/`;
    let end = start;
    while (this.entries[end]?.path.startsWith(prefix)) end++;
    return this.entries.slice(start, end);
  }

  folder(path: string): Entry | undefined {
    const entry = this.find(path);
    return typeof entry === "object" && entry.type === "folder" ? entry : undefined;
  }

  /** The paths of the files, at any depth, in the folder. */
  filesBelow(path: string): string[] {
    const folder = this.folder(path);
    return folder ? this.below(folder).flatMap((entry) => (entry.type === "folder" ? [] : entry.path)) : [];
  }

  /** The files that match a glob, in the order of their names. */
  glob(pattern: string): string[] {
    if (!pattern.includes("*")) return this.file(pattern) ? [pattern] : [];
    const fixedFolder = pattern.slice(0, pattern.lastIndexOf("/", pattern.indexOf("*")) + 1);
    return this.filesBelow(fixedFolder).filter((path) => matchesPath(pattern, path));
  }

  /** The files that differ from those of another tree, or that only one of the two has. */
  changedSince(other: Tree): string[] {
    const onlyIn = (one: Tree, another: Tree): Entry[] =>
      one.entries.filter(({ path, id, type }) => type !== "folder" && another.entry(path)?.id !== id);
    return [...new Set([...onlyIn(this, other), ...onlyIn(other, this)].map(({ path }) => path))];
  }

  linksBelow(folder: Pick<Entry, "path">): string[] {
    return [...this.#links.keys()].filter((path) => folder.path === "" || path.startsWith(`${folder.path}/`));
  }

  async readAll(entries: Entry[]): Promise<Map<Entry, Buffer>> {
    const blobs = await this.store.read(
      entries.map(({ id }) => id),
      LARGEST_READ,
    );
    if (!blobs)
      throw new InputError(`${code(entries[0]?.path ?? "")} and the files read with it are larger than 128 MiB`);
    return new Map(entries.map((entry) => [entry, blobs.get(entry.id) ?? Buffer.alloc(0)]));
  }

  async bytes(path: string): Promise<Buffer> {
    const entry = this.file(path);
    const content = entry && (await this.readAll([entry])).get(entry);
    if (!content) throw new InputError(this.whyMissing(path));
    return content;
  }

  async text(path: string): Promise<string> {
    return decodeText(await this.bytes(path), path);
  }

  /** The text of each of these files that exists, by path, in one call to git. */
  async texts(paths: string[]): Promise<Map<string, string>> {
    const entries = new Map(paths.map((path) => [path, this.file(path)]));
    const contents = await this.readAll([...entries.values()].filter((entry) => entry !== undefined));
    const texts = new Map<string, string>();
    for (const [path, entry] of entries) {
      if (entry) texts.set(path, new TextDecoder().decode(contents.get(entry)));
    }
    return texts;
  }

  /** The same, where git may lack some of them, as after a fetch with a filter. */
  async textsAtHand(paths: string[]): Promise<{ texts: Map<string, string>; lacking: string[] }> {
    const texts = await this.texts(paths).catch(() => undefined);
    if (texts) return { texts, lacking: [] };
    const files = paths.flatMap((path) => this.file(path) ?? []);
    const sizes = await this.store.sizesOf(files.map(({ id }) => id));
    const lacking = paths.filter((path) => sizes.get(this.file(path)?.id ?? "") === undefined && this.file(path));
    return { texts: await this.texts(paths.filter((path) => !lacking.includes(path))), lacking };
  }

  /** The path itself, and not what a link there leads to. */
  entry(path: string): Entry | undefined {
    return this.entries[this.#positions.get(path) ?? -1];
  }
}
