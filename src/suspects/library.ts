// Reads the files of one commit as parts, and knows which of them hold objects.

import { MIB } from "../config/operator.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import { searchTree } from "../sources/git/search.ts";
import type { Entry, Tree } from "../sources/git/tree.ts";
import type { FileKind } from "./file-kinds.ts";
import { kindOf } from "./file-kinds.ts";
import type { Part } from "./parts.ts";
import { partsOf } from "./parts.ts";

/** Nobody writes a larger script by hand. */
const LARGEST_OPENED = MIB;

const OBJECT_FILES = ["*.yaml", "*.yml", "*.json"];
export const KUSTOMIZATION = /(^|\/)(kustomization\.ya?ml|Kustomization)$/;

export async function smallTexts(tree: Tree, entries: Entry[]): Promise<Map<string, string>> {
  const files = entries.filter(({ type }) => type === "file");
  const sizes = await tree.store.sizesOf(files.map(({ id }) => id));
  return tree.texts(files.flatMap(({ id, path }) => ((sizes.get(id) ?? 0) <= LARGEST_OPENED ? path : [])));
}

export class Library {
  readonly tree: Tree;
  readonly #limits: YamlLimits;
  readonly #texts = new Map<string, string | undefined>();
  readonly #parts = new Map<string, Part[]>();
  readonly #kinds = new Map<Entry, FileKind>();
  readonly #objectFiles = new Set<string>();

  private constructor(tree: Tree, limits: YamlLimits) {
    this.tree = tree;
    this.#limits = limits;
  }

  static async open(tree: Tree, limits: YamlLimits): Promise<Library> {
    const library = new Library(tree, limits);
    const stating = await searchTree(tree, ["apiVersion"], OBJECT_FILES);
    const kustomizations = tree.entries.filter(({ path }) => KUSTOMIZATION.test(path));
    for (const entry of [...stating, ...kustomizations]) {
      if (library.kindOf(entry) === "data") library.#objectFiles.add(entry.path);
    }
    return library;
  }

  kindOf(entry: Entry): FileKind {
    const kind = this.#kinds.get(entry) ?? kindOf(entry);
    this.#kinds.set(entry, kind);
    return kind;
  }

  files(kind: FileKind): Entry[] {
    return this.tree.entries.filter((entry) => entry.type === "file" && this.kindOf(entry) === kind);
  }

  /** The files of one kind that hold any of the words. */
  async search(kind: FileKind, words: string[]): Promise<Entry[]> {
    const endingOf = ({ path }: Entry): string => `*${/\.\w+$|[^/]+$/.exec(path)?.[0]}`;
    const found = await searchTree(this.tree, words, [...new Set(this.files(kind).map(endingOf))]);
    return found.filter((entry) => this.kindOf(entry) === kind);
  }

  get objectFiles(): ReadonlySet<string> {
    return this.#objectFiles;
  }

  /** Of a file, or of most files in a folder. A Chart.yaml counts. */
  holdsObjects(path: string): boolean {
    if (!this.tree.folder(path)) return this.#objectFiles.has(path);
    const files = this.tree.filesBelow(path);
    return files.filter((file) => this.#objectFiles.has(file)).length >= files.length / 2;
  }

  /** Reads them in one go, for `textOf` and `partsOf`. */
  async load(entries: Entry[]): Promise<void> {
    const wanted = entries.filter(({ path }) => !this.#texts.has(path));
    const texts = await smallTexts(this.tree, wanted);
    for (const { path } of wanted) this.#texts.set(path, texts.get(path));
  }

  /** Undefined for a file that is too large to open. */
  textOf(path: string): string | undefined {
    return this.#texts.get(path);
  }

  partsOf(entry: Entry): Part[] {
    const { path } = entry;
    const parts = this.#parts.get(path) ?? partsOf(path, this.kindOf(entry), this.textOf(path) ?? "", this.#limits);
    this.#parts.set(path, parts);
    return parts;
  }
}
