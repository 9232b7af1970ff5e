import { groupBy } from "../kube/json.ts";
import { releaseTitle } from "../model/release.ts";
import { code, count, listed } from "../text/phrases.ts";
import type { Block } from "./blocks.ts";
import { fold } from "./blocks.ts";
import type { DiffChange, ReleaseSummary, ReviewReport } from "./report.ts";
import type { Room } from "./sections.ts";

// Lays out the diff, so that a change which is repeated over objects or releases stands once.

const textOf = ({ lines }: DiffChange): string => lines.join("\n");

export function withoutRepeatedChanges(changes: DiffChange[]): DiffChange[] {
  return [...groupBy(changes, textOf).values()].map((same) => ({
    objects: [...new Set(same.flatMap(({ objects }) => objects))],
    lines: same[0].lines,
  }));
}

export function diffText(changes: DiffChange[]): string[] {
  return [...groupBy(changes, ({ objects }) => objects.join()).values()].flatMap((group) => {
    const { objects } = group[0];
    const heading = objects.length > 0 ? [`@@ ${listed(objects, 6)} @@`] : [];
    return [...heading, ...group.flatMap(({ lines }) => lines)];
  });
}

interface Section {
  releases: ReleaseSummary[];
  lines: string[];
}

/** One section for each set of releases that share changes, the widest first. */
function sectionsOf(releases: ReleaseSummary[]): Section[] {
  const changesOf = ({ changes, diff = [] }: ReleaseSummary): DiffChange[] => changes ?? [{ objects: [], lines: diff }];
  const all = releases.flatMap((release, index) => changesOf(release).map((change) => ({ index, change })));
  const alike = groupBy(all, ({ change }) => textOf(change)).values();
  const sections = [...groupBy(alike, (same) => same.map(({ index }) => index).join()).values()].map((group) => ({
    releases: group[0].flatMap(({ index }) => releases[index] ?? []),
    lines: diffText(withoutRepeatedChanges(group.flat().map(({ change }) => change))),
  }));
  return sections.sort((a, b) => b.releases.length - a.releases.length);
}

export function diffFold({ releases }: ReviewReport, room: Room): Block[] {
  const shown: Block[] = [];
  let left = room.diffLines;
  let omitted = 0;
  for (const section of sectionsOf(releases)) {
    const lines = section.lines.slice(0, Math.max(0, left));
    left -= lines.length + 2;
    omitted += section.lines.length - lines.length;
    if (lines.length === 0) continue;
    const titles = section.releases.map((release) => code(releaseTitle(release)));
    if (releases.length > 1) shown.push({ type: "text", text: listed(titles) });
    shown.push({ type: "code", language: "diff", lines });
  }
  if (omitted > 0)
    shown.push({ type: "text", text: `${count(omitted, "line")} of the diff left out; see ${room.elsewhere}.` });
  return fold("Diff, base to head", shown, true);
}
