// Pairs the releases that a note describes, for changed values that no release reads.

import { groupBy } from "../../kube/json.ts";
import { releaseKey } from "../../model/release.ts";
import { documentedReleases } from "../../releases/documented.ts";

import type { Guess, Sides } from "./guess.ts";
import { MOST_GUESSES } from "./guess.ts";

/** `taken` are the keys of the other releases and guesses. */
export async function documentedGuesses([before, after]: Sides, files: string[], taken: string[]): Promise<Guess[]> {
  if (files.length > MOST_GUESSES) return [];
  const guesses: Guess[] = [];
  for (const path of files) {
    const onHead = await documentedReleases(after.context, path);
    const onBase = onHead.length > 0 ? await documentedReleases(before.context, path) : [];
    for (const head of onHead.filter((release) => !taken.includes(releaseKey(release)))) {
      const base = onBase.find((old) => releaseKey(old) === releaseKey(head));
      guesses.push({ base, head, isTouched: true, hasPlaceholders: false, settles: [path] });
    }
  }
  const byRelease = [...groupBy(guesses, ({ head }) => releaseKey(head)).values()].map(joined);
  return byRelease.length > MOST_GUESSES ? [] : byRelease;
}

/** One release may read several of the files. A namesake with other files settles none of its own. */
function joined(namesakes: [Guess, ...Guess[]]): Guess {
  const first = namesakes.find(({ base }) => base) ?? namesakes[0];
  const settles = namesakes.flatMap((it) => it.settles).filter((path) => first.head.inputs.includes(path));
  return { ...first, settles };
}
