// Guesses at how the changed files are deployed that no release accounts for.

import { releaseKey } from "../../model/release.ts";
import type { Run } from "../../pipeline/run.ts";
import { isSelected } from "../../pipeline/run.ts";
import type { Account, Applier } from "../../releases/accounting/account.ts";
import type { Catalog } from "../../releases/catalog.ts";
import { extractionContext } from "../../releases/discover.ts";
import { MANIFEST_FILE } from "../../releases/plain-manifests.ts";
import type { Side } from "../../releases/unapplied.ts";
import { asInputFault } from "../../sources/errors.ts";
import type { Comparison } from "../comparison.ts";
import { documentedGuesses } from "./documented.ts";
import type { Guess, Sides } from "./guess.ts";
import { manifestGuesses } from "./manifests.ts";

function sideOf(run: Run, catalog: Catalog): Side {
  const inputs = [...catalog.releases.values()].flatMap((release) => release.inputs);
  const context = extractionContext(run, catalog.charts, [], catalog);
  return { context, claimed: new Set([...inputs, ...catalog.reached]) };
}

async function guessesFor(run: Run, { base, head, policy }: Comparison, account: Account): Promise<Guess[]> {
  // A team that lists its releases, or blocks what is unread, wants to be told of these files.
  if (!head.isDiscovered || !base.isDiscovered || policy.config.unread === "block") return [];
  const appliers = new Map<string, Applier>();
  for (const { path } of account.unread) {
    const applier = await account.applierOf(path);
    if (applier) appliers.set(path, applier);
  }
  if (appliers.size === 0) return [];

  const sides: Sides = [sideOf(run, base), sideOf(run, head)];
  const taken = [...base.releases.keys(), ...head.releases.keys()];
  const ofManifests = await manifestGuesses(sides, appliers, taken, account);
  const mayBeValues = (path: string): boolean =>
    appliers.get(path) === "nothing" &&
    MANIFEST_FILE.test(path) &&
    !ofManifests.some((it) => it.settles.includes(path));
  const guessed = ofManifests.map((guess) => releaseKey(guess.head));
  const ofNotes = await documentedGuesses(sides, [...appliers.keys()].filter(mayBeValues), [...taken, ...guessed]);
  return [...ofManifests, ...ofNotes].filter((guess) => isSelected(run, guess.head));
}

/** Files that cannot be opened for a guess stay unread, which is no reason to fail the run. Anything else is thrown on. */
function noGuesses(error: unknown): Guess[] {
  asInputFault(error);
  return [];
}

export function guessAtUnread(run: Run, comparison: Comparison, account: Account): Promise<Guess[]> {
  return guessesFor(run, comparison, account).catch(noGuesses);
}
