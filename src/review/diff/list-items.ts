// Pairs the items of two lists that have no key.

import { diffArrays } from "diff";
import type { Json, Maybe } from "../../kube/json.ts";
import { at, fingerprint, groupBy, isLeaf } from "../../kube/json.ts";
import type { Mask } from "../../kube/mask.ts";

const LABELS = [
  "name",
  "alert",
  "record",
  "job_name",
  "host",
  "id",
  "title",
  "key",
  "path",
  "port",
  "receiver",
  "type",
];
const MOST_EDITS = 2000;

export interface ItemPair {
  /** The item's own name or, failing that, its position. Empty for a bare value. */
  label: string;
  before: Maybe;
  after: Maybe;
  isMoved?: boolean;
}

interface Item {
  value: Json;
  index: number;
  content: string;
  name?: string;
}

function nameOf(item: Json, mask: Mask): string | undefined {
  for (const label of LABELS) {
    const value = at(item, label);
    const shown = isLeaf(value) ? String(mask(value)) : "";
    if (/^[^(\n][^\n]{0,79}$/.test(shown)) return shown;
  }
  return undefined;
}

function pairOf(old: Item | undefined, next: Item | undefined): ItemPair {
  const item = next ?? old;
  const label = item && !isLeaf(item.value) ? (item.name ?? String(item.index)) : "";
  return { label, before: old?.value, after: next?.value, isMoved: old?.content === next?.content };
}

/** The items that differ. One that is in both lists pairs by its content, then by its name, then by its position. */
export function changedItems(before: Json[], after: Json[], mask: Mask): ItemPair[] {
  const itemsOf = (list: Json[]): Item[] => list.map((value, index) => ({ value, index, content: fingerprint(value) }));
  const [old, next] = [itemsOf(before), itemsOf(after)];
  const edits = diffArrays(old, next, { comparator: (a, b) => a.content === b.content, maxEditLength: MOST_EDITS });
  const named = (items: Item[]): Item[] => items.map((item) => ({ ...item, name: nameOf(item.value, mask) }));
  const removed = new Set(named(edits?.flatMap((edit) => (edit.removed ? edit.value : [])) ?? old));
  const added = named(edits?.flatMap((edit) => (edit.added ? edit.value : [])) ?? next);

  const partners = new Map<Item, Item>();
  const likenesses: ((item: Item) => string | undefined)[] = [
    ({ content }) => content,
    ({ name }) => name,
    ({ value, name, index }) => (isLeaf(value) || name ? undefined : String(index)),
  ];
  for (const likeness of likenesses) {
    const waiting = groupBy(removed, (item) => likeness(item) ?? "");
    for (const item of added) {
      const key = partners.has(item) ? undefined : likeness(item);
      const partner = key === undefined ? undefined : waiting.get(key)?.shift();
      if (partner && removed.delete(partner)) partners.set(item, partner);
    }
  }
  return [
    ...[...removed].map((item) => pairOf(item, undefined)),
    ...added.map((item) => pairOf(partners.get(item), item)),
  ];
}
