// Which versions a heading speaks of, and whether a bump crosses them.

import type { Version } from "../../rules/version-jump/versions.ts";
import { isBelow, versionIn } from "../../rules/version-jump/versions.ts";

/** The two ends of a bump, whichever way it goes. */
export interface Span {
  older: string;
  newer: string;
}

/** A bare number counts only after a word that announces a version: "Helm 3" and "Step 2" name none. */
const VERSION =
  /(?<![\w.])(?:v\d{1,5}|\d{1,5}(?=\.[\dx*])|(?<=\b(?:to|from|version|chart) )\d{1,5})(?:\.(?:\d{1,8}|[x*])){0,2}/gi;
const TOWARDS = /\bto\b|->|=>|→/i;

const numbersOf = (text: string): Version => versionIn(text.replace(/\.[x*].*/i, "")) ?? [];
const filled = (version: Version): Version => [...version, 0, 0, 0].slice(0, 3);

export const versionsIn = (heading: string): string[] =>
  heading.replace(/\]\([^)]*\)|https?:\S+/g, " ").match(VERSION) ?? [];

function isReached(version: string, { older, newer }: Span): boolean {
  const wanted = filled(numbersOf(version));
  const start = filled(numbersOf(older));
  // A pre-release comes before its version.
  const startsBelow = /^[^+]*-/.test(older) ? !isBelow(wanted, start) : isBelow(start, wanted);
  return startsBelow && !isBelow(filled(numbersOf(newer)), wanted);
}

function isLeft(version: string, { older, newer }: Span): boolean {
  const left = numbersOf(version);
  return !isBelow(left, numbersOf(older)) && isBelow(left, numbersOf(newer));
}

/** The version for whose sake a section with this heading concerns the bump. */
export function crossedVersion(heading: string, span: Span): string | undefined {
  const targets = versionsIn(heading.slice(Math.max(0, heading.search(TOWARDS))));
  const namesOnlyStart = /\bfrom\b/i.test(heading) && !/\bbefore\b|\bprior\b|</i.test(heading);
  if (targets.length > 0 && (TOWARDS.test(heading) || !namesOnlyStart)) {
    return targets.find((version) => isReached(version, span));
  }
  return versionsIn(heading).some((version) => isLeft(version, span)) ? span.newer : undefined;
}

/** Before 1.0, a minor version may break as much. */
export function isMajorStep({ older, newer }: Span): boolean {
  const [major, minor] = filled(numbersOf(older));
  const [nextMajor, nextMinor] = filled(numbersOf(newer));
  return major !== nextMajor || (major === 0 && minor !== nextMinor);
}
