// Changed files that a definition names or holds, and that we do not model.

import type { StatedGap } from "../../model/gap.ts";
import type { Release } from "../../model/release.ts";
import type { Unread } from "../../model/unread.ts";
import type { Extraction } from "../extractor.ts";
import { asUnrelated, BY_RENDERING } from "./wording.ts";

/** What can be found in one commit, whether or not its configuration names it. */
type Findings = Pick<Extraction, "unfollowed" | "unmodelled"> & { releases: Release[] };

/** Whether anything names such a file is left to the net. */
const isAboutFolder = (path: string): boolean => /(^|\/)(README|CHANGELOG|LICEN[CS]E)(\.md)?$/i.test(path);

function* unreadUnder(changed: string[], inputs: string[], reason: string, isDormant = false): Generator<Unread> {
  for (const path of changed.filter((it) => inputs.includes(it) || (isWithin(inputs, it) && !isAboutFolder(it)))) {
    yield { path, reason, ...(isDormant ? asUnrelated(path) : BY_RENDERING) };
  }
}

/** Whether the path is one of these, or lies in one. */
export function isWithin(places: string[], path: string): boolean {
  return places.some((place) => place === path || place === "" || path.startsWith(`${place}/`));
}

function* changedBeside(changed: string[], base: StatedGap[], head: StatedGap[]): Generator<Unread> {
  const stamp = ({ key, digest }: StatedGap): string => `${key} ${digest}`;
  const onlyIn = (side: StatedGap[], other: StatedGap[]): StatedGap[] => {
    const others = new Set(other.map(stamp));
    const keys = new Set(other.map(({ key }) => key));
    return side.filter((it) => !others.has(stamp(it)) && (keys.has(it.key) || !it.countsOnlyIfAltered));
  };
  for (const { path, inputs, reason } of [...onlyIn(head, base), ...onlyIn(base, head)]) {
    yield* unreadUnder(changed, changed.includes(path) ? [path] : inputs, reason);
  }
}

export function* unmodelledChanges(changed: string[], base: Findings, head: Findings): Generator<Unread> {
  for (const { releases, unfollowed } of [head, base]) {
    for (const { inputs, reason } of releases.flatMap(({ source }) => source.gaps))
      yield* unreadUnder(changed, inputs, reason);
    for (const it of unfollowed) yield* unreadUnder(changed, it.inputs, it.reason, it.isDormant);
  }
  yield* changedBeside(changed, base.unmodelled, head.unmodelled);
}
