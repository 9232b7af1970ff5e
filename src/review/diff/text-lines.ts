// Compares two texts line by line.

import { diffArrays } from "diff";
import type { Line } from "../../kube/embedded.ts";
import { Hidden } from "../../kube/hidden.ts";
import { compare } from "../../kube/json.ts";
import type { Mask } from "../../kube/mask.ts";
import { count } from "../../text/phrases.ts";

const MOST_EDITS = 2000;
const LONGEST_UNCUT = 160;
const CONTEXT_CHARACTERS = 40;

/** Two long texts, from just before the first place where they differ. */
export function fromFirstDifference(old: string, next: string): [string, string] {
  let same = 0;
  while (same < old.length && old[same] === next[same]) same++;
  const start = same - CONTEXT_CHARACTERS;
  if (Math.max(old.length, next.length) <= LONGEST_UNCUT || start <= 0) return [old, next];
  return [`…${old.slice(start)}`, `…${next.slice(start)}`];
}

/** The changed lines, with one line of context on each side. Empty where only line endings differ. */
export function changedLines(before: Line[], after: Line[], mask: Mask): string[] {
  const comparator = (a: Line, b: Line): boolean => compare(a.text, b.text) === "same";
  const edits = diffArrays(before, after, { comparator, maxEditLength: MOST_EDITS });
  if (!edits) return [`!   rewritten, from ${count(before.length, "line")} to ${after.length}`];
  const shown = ({ text, lead = "" }: Line): string => {
    const masked = String(mask(text));
    return masked === String(text) ? `${mask(new Hidden(lead, "repository"))}${masked}` : masked;
  };
  const beside = (index: number, position: number): string | undefined => {
    const { added, removed, value = [] } = edits[index] ?? {};
    const line = added || removed ? value[position] : undefined;
    return line && shown(line);
  };

  return edits.flatMap(({ added, removed, value }, index) => {
    if (added || removed) {
      return value.map((line, position) => {
        const other = beside(removed ? index + 1 : index - 1, position) ?? "";
        return `${added ? "+" : "-"}   ${fromFirstDifference(shown(line), other)[0]}`;
      });
    }
    const trailing = index > 0 ? value.slice(0, 1) : [];
    const leading = index < edits.length - 1 ? value.slice(trailing.length).slice(-1) : [];
    const gap = trailing.length + leading.length === 2 && value.length > 2 ? ["…"] : [];
    return [...trailing.map(shown), ...gap, ...leading.map(shown)].map((line) => `    ${line}`);
  });
}
