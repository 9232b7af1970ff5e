// The changed files of which the extractors themselves say that they did not understand them.

import { groupBy } from "../../kube/json.ts";
import type { Release } from "../../model/release.ts";
import { releaseKey, valuesFilesOf } from "../../model/release.ts";
import type { Unread } from "../../model/unread.ts";
import { encryptionOf } from "../../sources/text.ts";
import { code } from "../../text/phrases.ts";
import type { Catalog } from "../catalog.ts";
import { discoveredIn } from "../catalog.ts";
import type { CatalogContext } from "../catalog-context.ts";
import { pairReleases } from "../pairing.ts";
import { unmodelledChanges } from "./unmodelled.ts";
import { asDefinition, BY_DECRYPTING } from "./wording.ts";

const MAY_DEFINE_RELEASES = /\.(ya?ml|gotmpl|sh|bash|mk|json|env)$|(^|\/)[^/.]+$/;

const firstByPath = (found: Unread[]): Map<string, Unread> =>
  new Map([...groupBy(found, ({ path }) => path)].map(([path, [first]]) => [path, first]));

async function encryptedChanges(changed: string[], releases: Release[], { tree }: Catalog): Promise<Unread[]> {
  const layers = new Set(releases.flatMap(({ source }) => valuesFilesOf(source)));
  const found: Unread[] = [];
  for (const path of changed.filter((it) => layers.has(it) && tree.file(it))) {
    const encryption = encryptionOf(await tree.bytes(path));
    if (encryption) found.push({ path, reason: `its values are encrypted with ${encryption}`, ...BY_DECRYPTING });
  }
  return found;
}

export async function reportedChanges(
  changed: string[],
  catalogs: [base: Catalog, head: Catalog],
  isSelected: (release: Release) => boolean,
): Promise<Map<string, Unread>> {
  const [base, head] = catalogs;
  const selected = ({ releases }: Catalog): Release[] => [...releases.values()].filter(isSelected);
  return firstByPath([
    ...unmodelledChanges(changed, { ...base, releases: selected(base) }, { ...head, releases: selected(head) }),
    ...(await encryptedChanges(changed, catalogs.flatMap(selected), head)),
  ]);
}

/** What discovery finds changed, where a configuration names other releases or none. */
export async function unlistedChanges(
  context: CatalogContext,
  changed: string[],
  [base, head]: [Catalog, Catalog],
): Promise<Map<string, Unread>> {
  const hasOwnList = context.origin.kind !== "flags" && !head.isDiscovered;
  if (!hasOwnList || !changed.some((path) => MAY_DEFINE_RELEASES.test(path))) return new Map();
  const [before, after] = await Promise.all([discoveredIn(context, base), discoveredIn(context, head)]);
  const { pairs, redefined } = await pairReleases(before, after);
  const altered = [
    ...pairs.flatMap((pair) => (pair.isTouched ? pair.head : [])),
    ...redefined.map(({ release }) => release),
  ];
  const found = altered.flatMap(({ id, source: { definition }, inputs }) => {
    const { file } = definition;
    const isNamed = head.releases.get(releaseKey({ id }))?.source.definition.file === file;
    if (file === undefined || isNamed) return [];
    const reason = `it alters the release ${code(id.name)}, which the configuration does not name`;
    return changed.filter((path) => inputs.includes(path)).map((path) => ({ path, reason, ...asDefinition(file) }));
  });
  return firstByPath([
    ...found,
    ...unmodelledChanges(changed, { ...before, releases: [] }, { ...after, releases: [] }),
  ]);
}
