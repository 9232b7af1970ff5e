// Pairs the guesses of base and head, for changed manifests that nothing is seen to apply.

import pMap from "p-map";
import type { Release } from "../../model/release.ts";
import { manifestInputsOf } from "../../model/release.ts";
import type { Run } from "../../pipeline/run.ts";
import { isSelected } from "../../pipeline/run.ts";
import type { Account } from "../../releases/accounting/account.ts";
import { isWithin } from "../../releases/accounting/unmodelled.ts";
import type { Catalog } from "../../releases/catalog.ts";
import { extractionContext } from "../../releases/discover.ts";
import { extraction } from "../../releases/extractor.ts";
import { withSettledKustomizations } from "../../releases/kustomizations.ts";
import type { Pair } from "../../releases/pairing.ts";
import type { Side } from "../../releases/unapplied.ts";
import { guessAt, idsOf, placesOf } from "../../releases/unapplied.ts";
import { closureOf, kustomizationIn } from "../../sources/kustomize/closure.ts";
import type { Comparison } from "../comparison.ts";

export interface Guess extends Pair {
  /** The unread files whose change its review shows. */
  shows: string[];
}

const MOST_GUESSES = 20;

function sideOf(run: Run, catalog: Catalog): Side {
  const inputs = [...catalog.releases.values()].flatMap((release) => release.inputs);
  const context = extractionContext(run, catalog.charts, [], catalog);
  return { context, claimed: new Set([...inputs, ...catalog.reached]) };
}

async function filterAsync<Item>(items: Item[], test: (item: Item) => Promise<boolean>): Promise<Item[]> {
  const verdicts = await pMap(items, test, { concurrency: 1 });
  return items.filter((_, index) => verdicts[index]);
}

async function settledGuess(side: Side, place: string, id: Release["id"]): Promise<Release | undefined> {
  const guess = await guessAt(side, place, id);
  return guess && (await withSettledKustomizations(side.context, extraction({ releases: [guess] }))).releases[0];
}

/** The files of the release that only a plugin or a download would make objects of. */
async function leftOutOf({ context }: Side, release: Release | undefined): Promise<string[]> {
  const recipe = release?.source.manifests?.recipe;
  if (recipe?.kind !== "kustomization") return [];
  const { leftOut } = await closureOf(context.tree, recipe.folder, {}, context.engine.limits);
  return leftOut.flatMap(({ inputs }) => inputs);
}

/** A file that is a manifest on one side only, such as one that the change breaks, would seem to leave or to come. */
function passesOver({ context }: Side, own: Release | undefined, other: Release | undefined): boolean {
  const [recipe, otherRecipe] = [own, other].map((release) => release?.source.manifests?.recipe);
  if (recipe?.kind === "kustomization" || otherRecipe?.kind !== "files") return false;
  return otherRecipe.files.some((path) => context.tree.file(path) && !recipe?.files.includes(path));
}

async function unappliedPlaces(sides: [base: Side, head: Side], files: string[], account: Account): Promise<string[]> {
  const places = new Set((await pMap(sides, (side) => placesOf(side, files))).flat());
  return filterAsync([...places], async (place) => {
    const kustomization = kustomizationIn(sides[1].context.tree, place);
    return kustomization === undefined || account.isUnapplied(kustomization);
  });
}

export async function guessUnapplied(run: Run, { base, head, policy }: Comparison, account: Account): Promise<Guess[]> {
  // A team that lists its releases, or blocks what is unread, wants to be told of these files.
  if (!head.isDiscovered || !base.isDiscovered || policy.config.unread === "block") return [];
  const unread = account.unread.map(({ path }) => path);
  const files = await filterAsync(unread, account.isUnapplied);
  if (files.length === 0) return [];
  const [before, after] = [sideOf(run, base), sideOf(run, head)];
  const places = await unappliedPlaces([before, after], files, account);
  if (places.length > MOST_GUESSES) return [];

  const guesses: Guess[] = [];
  for (const [place, id] of idsOf(places, [...base.releases.keys(), ...head.releases.keys()])) {
    const old = await settledGuess(before, place, id);
    const next = await settledGuess(after, place, id);
    if (!next || !isSelected(run, next) || passesOver(before, old, next) || passesOver(after, next, old)) continue;
    const inputs = [old, next].flatMap((release) => (release ? manifestInputsOf(release.source) : []));
    const leftOut = [...(await leftOutOf(before, old)), ...(await leftOutOf(after, next))];
    const shows = files.filter((path) => inputs.includes(path) && !isWithin(leftOut, path));
    guesses.push({ base: old, head: next, isTouched: true, shows });
  }
  return guesses;
}
