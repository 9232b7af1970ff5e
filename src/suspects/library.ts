// Reads the files of one commit as parts, and knows which of them hold objects.

import { MIB } from "../config/operator.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import { searchFiles } from "../sources/git/search.ts";
import type { Entry, Tree } from "../sources/git/tree.ts";
import type { FileKind } from "./file-kinds.ts";
import { kindOf } from "./file-kinds.ts";
import type { Part } from "./part.ts";
import { partsOf } from "./parts.ts";

/** Nobody writes a larger script by hand. */
const LARGEST_OPENED = MIB;

export const KUSTOMIZATION = /(^|\/)(kustomization\.ya?ml|Kustomization)$/;

export async function smallTexts(tree: Tree, entries: Entry[]): Promise<Map<string, string>> {
  const files = entries.filter(({ type }) => type === "file");
  const sizes = await tree.store.sizesOf(files.map(({ id }) => id));
  return tree.texts(files.flatMap(({ id, path }) => ((sizes.get(id) ?? Infinity) <= LARGEST_OPENED ? path : [])));
}

export class Library {
  readonly tree: Tree;
  readonly #limits: YamlLimits;
  readonly #texts = new Map<string, string | undefined>();
  readonly #parts = new Map<string, Part[]>();
  readonly #objectFiles = new Set<string>();

  private constructor(tree: Tree, limits: YamlLimits) {
    this.tree = tree;
    this.#limits = limits;
  }

  static async open(tree: Tree, limits: YamlLimits): Promise<Library> {
    const library = new Library(tree, limits);
    const data = library.files("data");
    const stating = await searchFiles(
      tree,
      ["apiVersion"],
      data.filter(({ path }) => /\.(ya?ml|json)$/.test(path)),
    );
    const kustomizations = data.filter(({ path }) => KUSTOMIZATION.test(path));
    for (const { path } of [...stating, ...kustomizations]) library.#objectFiles.add(path);
    return library;
  }

  files(kind: FileKind): Entry[] {
    return this.tree.entries.filter((entry) => entry.type === "file" && kindOf(entry) === kind);
  }

  /** The files of one kind that hold any of the words. */
  search(kind: FileKind, words: string[]): Promise<Entry[]> {
    return searchFiles(this.tree, words, this.files(kind));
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
    const parts = this.#parts.get(path) ?? partsOf(path, kindOf(entry), this.textOf(path) ?? "", this.#limits);
    this.#parts.set(path, parts);
    return parts;
  }
}
