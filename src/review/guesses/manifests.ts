// Pairs the guesses of base and head, for changed manifests that no release accounts for.

import pMap from "p-map";
import { hasPlaceholder } from "../../model/fillings.ts";
import type { Release, ReleaseId } from "../../model/release.ts";
import { manifestInputsOf } from "../../model/release.ts";
import type { Account, Applier } from "../../releases/accounting/account.ts";
import { isWithin } from "../../releases/accounting/unmodelled.ts";
import { MANIFEST_FILE } from "../../releases/plain-manifests.ts";
import type { Side } from "../../releases/unapplied.ts";
import { guessAt, idsOf, placesOf, withOnly } from "../../releases/unapplied.ts";
import { closureOf, kustomizationIn } from "../../sources/kustomize/closure.ts";
import type { Guess, Sides } from "./guess.ts";
import { MOST_GUESSES } from "./guess.ts";

/** A guess at one place, where one can be made. */
interface Trial {
  pair?: Omit<Guess, "settles">;
  inputs: string[];
  /** The files and folders whose change may do more there than the guess shows. */
  unseen: string[];
}

/** The files of the release that only a plugin or a download would make objects of. */
async function leftOutOf({ context }: Side, release: Release | undefined): Promise<string[]> {
  const recipe = release?.source.manifests?.recipe;
  if (recipe?.kind !== "kustomization") return [];
  const { leftOut } = await closureOf(context.tree, recipe.folder, {}, context.engine.limits);
  return leftOut.flatMap(({ inputs }) => inputs);
}

async function holdsPlaceholder({ context: { tree } }: Side, inputs: string[]): Promise<boolean> {
  const { texts } = await tree.textsAtHand(inputs.filter((path) => MANIFEST_FILE.test(path) && tree.file(path)));
  return [...texts.values()].some(hasPlaceholder);
}

async function trialAt([before, after]: Sides, place: string, id: ReleaseId, account: Account): Promise<Trial> {
  const base = await guessAt(before, after, place, id);
  const head = (await guessAt(after, before, place, id)) ?? (base && withOnly([], base));
  const kustomization = kustomizationIn(after.context.tree, place);
  const applier = kustomization === undefined ? "nothing" : await account.applierOf(kustomization);
  const inputs = [base, head].flatMap((release) => (release ? manifestInputsOf(release.source) : []));
  const leftOut = [...(await leftOutOf(before, base)), ...(await leftOutOf(after, head))];
  const hasPlaceholders = (await holdsPlaceholder(after, inputs)) || (await holdsPlaceholder(before, inputs));
  const pair = head && applier ? { base, head, isTouched: true, hasPlaceholders } : undefined;
  return { pair, inputs, unseen: pair && applier === "nothing" ? leftOut : inputs };
}

/** `appliers` has the changed files that no release accounts for, and `taken` the keys of the releases. */
export async function manifestGuesses(
  sides: Sides,
  appliers: Map<string, Applier>,
  taken: string[],
  account: Account,
): Promise<Guess[]> {
  const files = [...appliers.keys()];
  const places = new Set((await pMap(sides, (side) => placesOf(side, files))).flat());
  if (places.size > MOST_GUESSES) return [];

  const ids = idsOf([...places], taken);
  const trials = await pMap(ids, ([place, id]) => trialAt(sides, place, id, account), { concurrency: 1 });
  const unseen = trials.flatMap((trial) => trial.unseen);
  const settled = files.filter((path) => appliers.get(path) === "nothing" && !isWithin(unseen, path));
  return trials.flatMap(({ pair, inputs }) =>
    pair ? { ...pair, settles: settled.filter((path) => inputs.includes(path)) } : [],
  );
}
