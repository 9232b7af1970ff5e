// Pairs the guesses of base and head, for changed manifests that no release accounts for.

import pMap from "p-map";
import { hasPlaceholder } from "../../model/fillings.ts";
import type { Release, ReleaseId } from "../../model/release.ts";
import { manifestInputsOf } from "../../model/release.ts";
import type { Run } from "../../pipeline/run.ts";
import { isSelected } from "../../pipeline/run.ts";
import type { Account, Applier } from "../../releases/accounting/account.ts";
import { isWithin } from "../../releases/accounting/unmodelled.ts";
import type { Catalog } from "../../releases/catalog.ts";
import { extractionContext } from "../../releases/discover.ts";
import type { Pair } from "../../releases/pairing.ts";
import { MANIFEST_FILE } from "../../releases/plain-manifests.ts";
import type { Side } from "../../releases/unapplied.ts";
import { guessAt, idsOf, placesOf, withOnly } from "../../releases/unapplied.ts";
import { asInputFault } from "../../sources/errors.ts";
import { closureOf, kustomizationIn } from "../../sources/kustomize/closure.ts";
import type { Comparison } from "../comparison.ts";

export interface Guess extends Pair {
  /** The unread files that its review accounts for. What something else is seen to deploy stays unread. */
  settles: string[];
  /** Its files may be templates, and are taken as they stand. */
  hasPlaceholders: boolean;
}

/** A guess at one place, where one can be made. */
interface Trial {
  pair?: Omit<Guess, "settles">;
  inputs: string[];
  /** The files and folders whose change may do more there than the guess shows. */
  unseen: string[];
}

type Sides = [base: Side, head: Side];

const MOST_GUESSES = 20;

function sideOf(run: Run, catalog: Catalog): Side {
  const inputs = [...catalog.releases.values()].flatMap((release) => release.inputs);
  const context = extractionContext(run, catalog.charts, [], catalog);
  return { context, claimed: new Set([...inputs, ...catalog.reached]) };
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

async function guessesFor(run: Run, { base, head, policy }: Comparison, account: Account): Promise<Guess[]> {
  // A team that lists its releases, or blocks what is unread, wants to be told of these files.
  if (!head.isDiscovered || !base.isDiscovered || policy.config.unread === "block") return [];
  const appliers = new Map<string, Applier | undefined>();
  for (const { path } of account.unread) appliers.set(path, await account.applierOf(path));
  const files = [...appliers.keys()].filter((path) => appliers.get(path));
  if (files.length === 0) return [];
  const sides: Sides = [sideOf(run, base), sideOf(run, head)];
  const places = new Set((await pMap(sides, (side) => placesOf(side, files))).flat());
  if (places.size > MOST_GUESSES) return [];

  const ids = idsOf([...places], [...base.releases.keys(), ...head.releases.keys()]);
  const trials = await pMap(ids, ([place, id]) => trialAt(sides, place, id, account), { concurrency: 1 });
  const unseen = trials.flatMap((trial) => trial.unseen);
  const settled = files.filter((path) => appliers.get(path) === "nothing" && !isWithin(unseen, path));
  return trials.flatMap(({ pair, inputs }) => {
    if (!pair || !isSelected(run, pair.head)) return [];
    return { ...pair, settles: settled.filter((path) => inputs.includes(path)) };
  });
}

/** Files that cannot be opened for a guess stay unread, which is no reason to fail the run. Anything else is thrown on. */
function noGuesses(error: unknown): Guess[] {
  asInputFault(error);
  return [];
}

export function guessUnapplied(run: Run, comparison: Comparison, account: Account): Promise<Guess[]> {
  return guessesFor(run, comparison, account).catch(noGuesses);
}
