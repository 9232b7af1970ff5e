// Judges each release that a change touches, drops or redefines, and then all of them together.

import pMap from "p-map";
import { releaseKey, releaseTitle } from "../model/release.ts";
import type { Judged } from "../pipeline/findings.ts";
import { judgeChange } from "../pipeline/findings.ts";
import { scopeOf } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { isSelected, RELEASES_AT_ONCE } from "../pipeline/run.ts";
import type { Account } from "../releases/accounting/account.ts";
import { accountForFiles } from "../releases/accounting/account.ts";
import type { Pair, Pairing, Redefined } from "../releases/pairing.ts";
import type { NotChecked, ReviewReport } from "../report/report.ts";
import { code, listed } from "../text/phrases.ts";
import type { Comparison } from "./comparison.ts";
import { deadEverywhere } from "./dead-everywhere.ts";
import { compareFleets } from "./fleets.ts";
import { attemptWithGuesses } from "./guesses/attempts.ts";
import { guessAtUnread } from "./guesses/unread.ts";
import { NeighbourFinder } from "./neighbours/finder.ts";
import { judgeObstacles } from "./obstacles.ts";
import type { ReleaseReview } from "./release-review.ts";
import { reviewRemoval } from "./removal.ts";

interface Results extends Pick<ReviewReport, "errors" | "notChecked" | "waiting" | "notes"> {
  reviews: ReleaseReview[];
  removals: ReleaseReview[];
  judged: Judged[];
  account: Account;
}

/** The configuration alone may stop naming a release, and that deploys nothing. */
function isRemoval(run: Run, { release, definition }: Redefined, touched: Pair[]): boolean {
  const isWatched = touched.some(({ head }) => releaseKey(head) === releaseKey(release));
  const { object, file, isGuessed } = release.source.definition;
  const hasDeployer = Boolean(object || file || isGuessed) || definition.fate === "deleted";
  return definition.change === "dropped" && hasDeployer && !isWatched && isSelected(run, release);
}

function lostSight({ outOfSight }: Pairing): NotChecked[] {
  if (outOfSight.length === 0) return [];
  const what = listed(outOfSight.map(({ id }) => code(releaseTitle(id))));
  return [{ what, reason: "the definition can no longer be followed", rulesOutSuccess: true }];
}

/** `pairs` are those of the pairing, as this run selects and adjusts them. */
export async function judgePairs(run: Run, comparison: Comparison, pairing: Pairing, pairs: Pair[]): Promise<Results> {
  const touched = pairs.filter(({ isTouched }) => isTouched);
  const selected = pairs.filter(({ head }) => isSelected(run, head));
  const accounted = await accountForFiles(run, {
    ...comparison,
    pairing,
    unrelated: comparison.policy.config.unrelated,
    isSelected: (release) => isSelected(run, release),
  });
  const guesses = await guessAtUnread(run, comparison, accounted);
  const finder = new NeighbourFinder(run, comparison, pairing.pairs, guesses);
  const setting = { ...comparison, finder };
  const { attempts, ...guessed } = await attemptWithGuesses(run, setting, touched, guesses, accounted);
  const reviews = attempts.flatMap(({ review }) => review ?? []);
  const members = reviews.flatMap(({ member }) => member ?? []);
  const fleets = await compareFleets(run, comparison, members, pairs);

  const removed = pairing.redefined.filter((it) => isRemoval(run, it, touched));
  const inTurns = { concurrency: RELEASES_AT_ONCE };
  const removals = await pMap(removed, (it) => reviewRemoval(run, comparison, it, finder), inTurns);
  const redefined = pairing.redefined.filter((it) => !removed.includes(it));
  const deadValues = deadEverywhere(reviews.flatMap((it) => it.deadValues ?? []));
  const reviewed = [...reviews, ...removals];
  return {
    ...guessed,
    reviews,
    removals,
    judged: [
      ...judgeObstacles(comparison, selected),
      ...fleets.judged,
      ...redefined.flatMap((change) => judgeChange(change).judged),
      ...reviewed.flatMap(({ judged }) => judged),
      ...deadValues.flatMap((change) => judgeChange(change).judged),
    ],
    errors: [
      ...attempts.flatMap(({ review, problem }) => problem ?? review?.problems ?? []),
      ...removals.flatMap(({ problems }) => problems),
    ],
    notChecked: [
      ...lostSight(pairing),
      ...guessed.notChecked,
      ...reviewed.flatMap(({ release, unchecked }) => unchecked.map((entry) => ({ ...scopeOf(release), ...entry }))),
      ...fleets.notChecked,
    ],
    waiting: attempts.flatMap(({ waiting }) => waiting ?? []),
  };
}
