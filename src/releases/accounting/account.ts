// Every changed file is read by a release, or is unrelated, or is listed here.

import { posix } from "node:path";
import { liesUnder } from "../../config/glob.ts";
import { CONFIG_FILES } from "../../config/repository.ts";
import { groupBy } from "../../kube/json.ts";
import type { Release } from "../../model/release.ts";
import { chartFolderOf, valuesFilesOf } from "../../model/release.ts";
import type { Unread } from "../../model/unread.ts";
import { cleanPath, foldersAround } from "../../sources/git/tree.ts";
import { encryptionOf } from "../../sources/text.ts";
import { code } from "../../text/phrases.ts";
import type { Catalog } from "../catalog.ts";
import { discoveredIn } from "../catalog.ts";
import type { CatalogContext } from "../catalog-context.ts";
import { installableCharts } from "../conventions/extract.ts";
import { pairReleases } from "../pairing.ts";
import { filesRendered } from "../signature.ts";
import { isReadByHelm } from "../touched.ts";
import { asDefinition, asUnrelated } from "./settle-with.ts";
import { Unclaimed } from "./unclaimed.ts";
import type { Findings } from "./unmodelled.ts";
import { isWithin, unmodelledChanges } from "./unmodelled.ts";

const MAY_DEFINE_RELEASES = /\.(ya?ml|gotmpl|sh|bash|mk|json|env)$|(^|\/)[^/.]+$/;

interface Claims {
  /** Files that a release or a definition names. */
  files: Set<string>;
  /** Charts, and all else that is read as a whole. */
  folders: string[];
}

function claimsOf(catalogs: Catalog[]): Claims {
  const files = new Set<string>();
  const folders = new Set<string>();
  for (const catalog of catalogs) {
    const releases = [...catalog.releases.values()];
    const rendered = releases.flatMap((release) => [...filesRendered(catalog, release).keys()]);
    const named = new Set(catalog.reached);
    for (const { inputs } of [...releases, ...catalog.unmodelled]) for (const path of inputs) named.add(path);
    const states = releases.flatMap(({ policy: { stored } }) => (stored?.kind === "file" ? stored.path : []));
    for (const path of new Set([...rendered, ...named, ...states])) {
      const entry = catalog.tree.find(path);
      const target = typeof entry === "object" ? entry : undefined;
      for (const name of [path, target?.path ?? path]) (target?.type === "folder" ? folders : files).add(name);
    }
  }
  return { files, folders: [...folders] };
}

async function* encryptedChanges(changed: string[], releases: Release[], { tree }: Catalog): AsyncGenerator<Unread> {
  const layers = new Set(releases.flatMap(({ source }) => valuesFilesOf(source)));
  for (const path of changed.filter((it) => layers.has(it) && tree.file(it))) {
    const encryption = encryptionOf(await tree.bytes(path));
    if (encryption)
      yield { path, reason: `its values are encrypted with ${encryption}`, settleWith: asUnrelated(path) };
  }
}

/** What discovery finds changed, where a configuration names other releases or none. */
async function* unlistedChanges(
  context: CatalogContext,
  changed: string[],
  base: Catalog,
  head: Catalog,
): AsyncGenerator<Unread> {
  if (!changed.some((path) => MAY_DEFINE_RELEASES.test(path))) return;
  const [before, after] = await Promise.all([discoveredIn(context, base), discoveredIn(context, head)]);
  const { pairs, redefined } = await pairReleases(before, after);
  const altered = [
    ...pairs.flatMap((pair) => (pair.isTouched ? pair.head : [])),
    ...redefined.map(({ release }) => release),
  ];
  for (const { id, source, inputs } of altered) {
    const { file } = source.definition;
    if (file === undefined) continue;
    const reason = `it alters the release ${code(id.name)}, which the configuration does not name`;
    for (const path of changed.filter((it) => inputs.includes(it)))
      yield { path, reason, settleWith: asDefinition(file) };
  }
  yield* unmodelledChanges(changed, { ...before, releases: [] }, { ...after, releases: [] });
}

/** Files that no release names, and that may be meant for a deploy all the same. */
async function* unnamedChanges(
  context: CatalogContext,
  unnamed: string[],
  { base, head }: Pick<Accounting, "base" | "head">,
  claims: Claims,
): AsyncGenerator<Unread> {
  const isDescribed = context.origin.kind === "flags";
  if (!isDescribed && !head.isDiscovered) {
    yield* unlistedChanges(
      context,
      unnamed.filter((path) => !isWithin(claims.folders, path)),
      base,
      head,
    );
  }
  const releases = [...base.releases.values(), ...head.releases.values()];
  const charts = isDescribed ? releases.flatMap(({ source }) => chartFolderOf(source) ?? []) : installableCharts(head);
  if (charts.length + releases.length === 0) return;
  const unclaimed = new Unclaimed(base, head, [...new Set(charts)], releases, context.engine.limits);
  const otherCharts = head.charts.folders.filter((folder) => !charts.includes(folder) && folder !== "");
  const isChartsOwn = (path: string): boolean =>
    foldersAround(path).some(
      (folder) => claims.folders.includes(folder) && isReadByHelm(posix.relative(`/${folder}`, `/${path}`)),
    );
  for (const path of unnamed.filter((it) => !isWithin(otherCharts, it) && !isChartsOwn(it))) {
    const unread =
      (await unclaimed.valuesFile(path)) ?? (isWithin(claims.folders, path) ? undefined : unclaimed.chartFile(path));
    if (unread) yield unread;
  }
}

export interface Accounting {
  base: Catalog;
  head: Catalog;
  /** The patterns of `unrelated`, from the base branch. */
  unrelated: string[];
  isSelected(release: Release): boolean;
}

export async function unreadFiles(
  context: CatalogContext,
  { base, head, unrelated, isSelected }: Accounting,
): Promise<Unread[]> {
  if (base.fault || head.fault) return [];
  const patterns = unrelated.map((pattern) => cleanPath(pattern));
  const changed = head.tree
    .changedSince(base.tree)
    .filter((path) => !liesUnder(patterns, path) && !CONFIG_FILES.some((name) => name === path));
  const releases = [...base.releases.values(), ...head.releases.values()];
  const selected = (catalog: Catalog): Findings => ({
    ...catalog,
    releases: [...catalog.releases.values()].filter(isSelected),
  });
  const found = [...unmodelledChanges(changed, selected(base), selected(head))];
  for await (const unread of encryptedChanges(changed, releases.filter(isSelected), head)) found.push(unread);

  const claims = claimsOf([base, head]);
  const unnamed = changed.filter((path) => !claims.files.has(path) && !head.isFixture(path.replace(/^\.github\//, "")));
  if (unnamed.length > 0) {
    for await (const unread of unnamedChanges(context, unnamed, { base, head }, claims)) found.push(unread);
  }
  return [...groupBy(found, ({ path }) => path).values()].map(([first]) => first);
}
