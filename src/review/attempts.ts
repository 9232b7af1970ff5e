// Reviews the touched releases, each by itself, and then keeps each one's Secrets out of the others' diffs.

import pMap from "p-map";
import type { Hidden } from "../kube/hidden.ts";
import { SecretFinder } from "../kube/mask.ts";
import { releaseTitle } from "../model/release.ts";
import { problemFrom, scopeOf } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { RELEASES_AT_ONCE } from "../pipeline/run.ts";
import type { Pair } from "../releases/pairing.ts";
import type { NotChecked, Problem } from "../report/report.ts";
import { UnapprovedRepository } from "../sources/errors.ts";
import { joinSteps } from "./interim.ts";
import type { ReleaseReview, ReviewSetting } from "./release-review.ts";
import { reviewRelease } from "./release-review.ts";

export interface Attempt {
  review?: ReleaseReview;
  problem?: Problem;
  waiting?: NotChecked;
}

const NEEDS_APPROVAL =
  "it reads private state, and the author has no write access. A maintainer can comment `/drift` to run it for this commit";

async function attemptReview(
  run: Run,
  comparison: ReviewSetting,
  pair: Pair,
  secrets: Hidden[] = [],
): Promise<Attempt> {
  const wait = (reason: string): Attempt => ({ waiting: { ...scopeOf(pair.head), what: "the review waits", reason } });
  if (pair.head.policy.stored && !run.mayReadState) return wait(NEEDS_APPROVAL);
  run.progress?.(`Reviewing ${releaseTitle(pair.head.id)}`);
  try {
    const whole = await reviewRelease(run, comparison, pair, secrets);
    const interim = pair.interim && (await reviewRelease(run, comparison, { ...pair, head: pair.interim }, secrets));
    return { review: interim ? joinSteps(interim, whole) : whole };
  } catch (error) {
    if (!(error instanceof UnapprovedRepository)) return { problem: problemFrom(error, pair.head) };
    const approval = run.mayReadState
      ? "Pass `--allow-new-repositories` to fetch from it"
      : "A maintainer can comment `/drift` to fetch from it";
    return wait(`${error.message}. ${approval}`);
  }
}

/** Renders are not kept, so the rare release whose diff shows another's Secret is reviewed again. */
export async function attemptReviews(run: Run, comparison: ReviewSetting, touched: Pair[]): Promise<Attempt[]> {
  const inTurns = { concurrency: RELEASES_AT_ONCE };
  const attempts = await pMap(touched, (pair) => attemptReview(run, comparison, pair), inTurns);
  const all = attempts.flatMap(({ review }) => review?.disclosure?.secrets ?? []);
  const secrets = [...new Map(all.map((secret) => [secret.digest(), secret])).values()];
  const finder = new SecretFinder([], secrets);
  const withoutLeaks = async (pair: Pair, index: number): Promise<Attempt> => {
    const attempt = attempts[index] ?? {};
    const leaks = attempt.review?.disclosure?.shown.some((text) => finder.isIn(text));
    return leaks ? attemptReview(run, comparison, pair, secrets) : attempt;
  };
  return touched.length > 1 ? pMap(touched, withoutLeaks, inTurns) : attempts;
}
