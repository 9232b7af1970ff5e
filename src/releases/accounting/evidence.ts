// What the releases of two commits show of the change to one file.

import type { Release } from "../../model/release.ts";
import { isOnlyParent, partsOf, releaseKey } from "../../model/release.ts";
import { foldersAround } from "../../sources/git/tree.ts";
import { NAMED_LIKE_VALUES } from "../../suspects/signs.ts";
import type { Catalog } from "../catalog.ts";
import { useOfFile } from "../chart-files.ts";
import type { Pairing } from "../pairing.ts";
import { filesRendered } from "../signature.ts";
import { redefinitionDetector } from "../touched.ts";

/** Releases, by a path that has to do with them. */
class Index {
  readonly #releases = new Map<string, Set<Release>>();

  add({ tree }: Catalog, paths: Iterable<string>, release: Release): void {
    for (const path of paths) {
      const target = tree.find(path);
      for (const name of typeof target === "object" ? [path, target.path] : [path]) {
        this.#releases.set(name, (this.#releases.get(name) ?? new Set<Release>()).add(release));
      }
    }
  }

  at(path: string): Release[] {
    return [...(this.#releases.get(path) ?? [])];
  }
}

/** What the release reads from a tag or a commit of this repository. It counts among the inputs only if that is fixed. */
function pinnedPaths({ source, inputs }: Release): string[] {
  if (source.manifests?.at) return source.manifests.inputs.filter((path) => inputs.includes(path));
  const parts = [source.chart, ...source.values];
  return parts.flatMap((part) => ("at" in part && part.at && inputs.includes(part.path) ? part.path : []));
}

export class Evidence {
  readonly #catalogs: Catalog[];
  readonly #rendered = new Index();
  readonly #redefined = new Index();
  readonly #listed = new Index();
  readonly #pinned = new Index();

  private constructor(catalogs: Catalog[]) {
    this.#catalogs = catalogs;
  }

  static async of(base: Catalog, head: Catalog, { pairs, redefined }: Pairing): Promise<Evidence> {
    const evidence = new Evidence([base, head]);
    for (const catalog of [base, head]) {
      for (const release of catalog.releases.values()) {
        evidence.#listed.add(catalog, release.inputs, release);
        evidence.#pinned.add(catalog, partsOf(release).flatMap(pinnedPaths), release);
      }
    }
    const isRedefined = redefinitionDetector(base, head);
    for (const { base: old, head: next, isTouched } of pairs) {
      const isNew = !old || !base.releases.has(releaseKey(next));
      const isMoved = old?.source.definition.file !== next.source.definition.file;
      if (isTouched) evidence.#rendered.add(head, filesRendered(head, next).keys(), next);
      if (isTouched && old) evidence.#rendered.add(base, filesRendered(base, old).keys(), next);
      // A parent that is new in name is not reviewed, so only what it does to its children speaks for it.
      if (!old && isOnlyParent(next)) continue;
      if (isNew || isMoved || (isTouched && (await isRedefined(old, next)))) {
        evidence.#redefined.add(head, [...next.inputs, ...(old?.inputs ?? [])], next);
      }
    }
    const heirs = new Set(pairs.map(({ head: next }) => releaseKey(next)));
    const replaced = [...base.releases.values()].filter((old) => !heirs.has(releaseKey(old)));
    const dropped = new Set(redefined.map(({ release }) => release));
    for (const old of replaced.filter((it) => dropped.has(it) || it.source.definition.isGuessed)) {
      evidence.#rendered.add(base, filesRendered(base, old).keys(), old);
      evidence.#redefined.add(base, old.inputs, old);
    }
    return evidence;
  }

  async #isRenderedFrom(folder: string, path: string): Promise<boolean> {
    const charts = this.#catalogs.map((it) => it.charts).filter((it) => it.has(folder));
    const uses = await Promise.all(charts.map((it) => useOfFile(it, folder, path)));
    // A link may lead to a folder that is no chart.
    if (uses.length === 0 || uses.includes("read")) return true;
    return uses.includes("maybe") && folder !== "" && !NAMED_LIKE_VALUES.test(path);
  }

  /** The releases that are reviewed with this file in their render. */
  async rendering(path: string): Promise<Release[]> {
    const releases = this.#rendered.at(path);
    for (const folder of foldersAround(path)) {
      const around = this.#rendered.at(folder);
      if (around.length > 0 && (await this.#isRenderedFrom(folder, path))) releases.push(...around);
    }
    return releases;
  }

  /** The releases that it helps to define, and whose definitions have changed. */
  redefining(path: string): Release[] {
    return this.#redefined.at(path);
  }

  /** The releases that have it among their inputs, which by itself shows nothing. */
  listing(path: string): Release[] {
    return this.#listed.at(path);
  }

  /** The releases that read it from a fixed tag or commit. */
  pinning(path: string): Release[] {
    return [path, ...foldersAround(path)].flatMap((place) => this.#pinned.at(place));
  }
}
