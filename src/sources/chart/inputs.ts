import type { Limits } from "../../config/operator.ts";
import { ChartError } from "../errors.ts";
import { cleanPath, type Entry, type Tree } from "../git/tree.ts";
import { localDependencyPath } from "./assemble.ts";
import { type ChartMetadata, METADATA_FILES, readMetadata } from "./metadata.ts";

/** What the charts of one tree are and depend on, read in one go and parsed only on demand. */
export class ChartIndex {
  readonly tree: Tree;
  readonly #limits: Limits;
  readonly #files: Map<string, Buffer>;

  private constructor(tree: Tree, files: Map<Entry, Buffer>, limits: Limits) {
    this.tree = tree;
    this.#limits = limits;
    this.#files = new Map([...files].map(([{ path }, content]) => [path, content]));
  }

  static async open(tree: Tree, limits: Limits): Promise<ChartIndex> {
    const files = tree.entries.filter(
      ({ path, type }) => type === "file" && /(^|\/)(Chart|requirements)\.yaml$/.test(path),
    );
    return new ChartIndex(tree, await tree.readAll(files), limits);
  }

  get folders(): string[] {
    return [...this.#files.keys()].filter((path) => path.endsWith("Chart.yaml")).map((path) => cleanPath(path, ".."));
  }

  /** Undefined for a chart whose metadata is broken; rendering it reports that. */
  metadata(folder: string): ChartMetadata | undefined {
    try {
      return readMetadata((name) => this.#files.get(cleanPath(folder, name)), folder, this.#limits);
    } catch (error) {
      if (error instanceof ChartError) return undefined;
      throw error;
    }
  }

  dependsOn(folder: string, name: string): boolean {
    const mentionsIt = METADATA_FILES.some((file) => this.#files.get(cleanPath(folder, file))?.includes(name));
    return mentionsIt && (this.metadata(folder)?.dependencies ?? []).some((dependency) => dependency.name === name);
  }

  /** The chart repositories that any Chart.yaml names. */
  repositories(): string[] {
    return this.folders.flatMap(
      (folder) => this.metadata(folder)?.dependencies.flatMap(({ repository }) => repository ?? []) ?? [],
    );
  }

  #collect(path: string, found: Map<string, string>): void {
    if (found.has(path)) return;
    const entry = this.tree.find(path);
    found.set(path, typeof entry === "object" ? entry.id : "missing");
    if (typeof entry !== "object" || entry.type !== "folder") return;
    // The root's id is its commit's, which changes with every file.
    if (entry.path === "")
      found.set(path, this.tree.entries.flatMap((it) => (/^(?!\.git)[^/]+$/.test(it.path) ? it.id : [])).join());
    for (const link of this.tree.linksBelow(entry)) this.#collect(link, found);
    const charts = this.tree.find(cleanPath(entry.path, "charts"));
    const nested =
      typeof charts === "object" ? this.tree.below(charts).filter((it) => it.path.endsWith("/Chart.yaml")) : [];
    for (const folder of [entry.path, ...nested.map((it) => cleanPath(it.path, ".."))]) {
      if (!METADATA_FILES.some((name) => this.#files.get(cleanPath(folder, name))?.includes("file:"))) continue;
      for (const dependency of this.metadata(folder)?.dependencies ?? []) {
        const target = localDependencyPath(dependency, folder);
        if (target !== undefined) this.#collect(target, found);
      }
    }
  }

  has(folder: string): boolean {
    return this.tree.file(cleanPath(folder, "Chart.yaml")) !== undefined;
  }

  /** The git id of each path, and of all that its links and `file://` dependencies lead to. */
  reach(paths: string[]): Map<string, string> {
    const found = new Map<string, string>();
    for (const path of paths) this.#collect(path, found);
    return found;
  }
}
