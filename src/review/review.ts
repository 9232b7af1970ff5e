import PQueue from "p-queue";
import { releaseKey, releaseTitle } from "../config/release.ts";
import { type Acknowledgement, conclude, emptyReport, type Report } from "../report/report.ts";
import { RULES } from "../rules/registry.ts";
import { UnapprovedRepository } from "../sources/errors.ts";
import { Helm } from "../sources/helm/program.ts";
import type { Run } from "./engine.ts";
import { type Judged, judgeChange } from "./findings.ts";
import { compareFleets } from "./fleets.ts";
import { type Pair, planReview } from "./plan.ts";
import { applyPolicy, withoutRepeats } from "./policy.ts";
import { problemFrom, scopeOf } from "./problems.ts";
import { type ReleaseReview, reviewRelease } from "./release-review.ts";
import { isSelected } from "./side.ts";
import { describeSides, openSides, requireNamedRelease, type Sides } from "./sides.ts";

export interface ReviewRequest {
  baseTip: string;
  headCommit: string;
  /** Review releases that the change does not touch, too. */
  everything?: boolean;
  acknowledgementOf?(id: string, fingerprint: string): Acknowledgement | undefined;
}

export interface Review {
  report: Report;
  /** By the id of a finding or an error. Private: see `Judged`. */
  fingerprints: Map<string, string>;
}

export const RELEASES_AT_ONCE = 4;

/** A value that matters in any release that reads its file is not dead. */
function keepDeadEverywhere(reviews: ReleaseReview[]): void {
  const deadIn = new Map(
    reviews.map((review) => [review, new Set(review.change.deadValues?.map(({ file, key }) => `${file.path} ${key}`))]),
  );
  for (const { change } of reviews) {
    change.deadValues = change.deadValues?.filter(({ file, key }) =>
      reviews.every(
        (other) =>
          !other.base ||
          !other.head?.request.values.some(({ path }) => path === file.path) ||
          deadIn.get(other)?.has(`${file.path} ${key}`),
      ),
    );
  }
}

async function reviewAll(run: Run, sides: Sides, pairs: Pair[], report: Report): Promise<ReleaseReview[]> {
  const reviewOne = async (pair: Pair): Promise<ReleaseReview[]> => {
    const wait = (reason: string): [] => {
      report.waiting.push({ ...scopeOf(pair.head), what: "the review waits", reason });
      return [];
    };
    if (pair.head.deployed && !run.mayReadState)
      return wait(
        "it reads private state, and the author has no write access. A maintainer can comment `/drift` to run it for this commit",
      );
    run.progress?.(`Reviewing ${releaseTitle(pair.head)}`);
    try {
      return [await reviewRelease(run, sides, pair)];
    } catch (error) {
      const approval = run.mayReadState
        ? "Pass `--allow-new-repositories` to fetch from it"
        : "A maintainer can comment `/drift` to fetch from it";
      if (error instanceof UnapprovedRepository) return wait(`${error.message}. ${approval}`);
      report.errors.push(problemFrom(error, pair.head));
      return [];
    }
  };
  const queue = new PQueue({ concurrency: RELEASES_AT_ONCE });
  return (
    await queue.addAll(
      pairs.map((pair) => () => reviewOne(pair)),
      { throwOnTimeout: true },
    )
  ).flat();
}

/** The whole pipeline for one pull request. Faults of its inputs end up in the report; anything else is thrown. */
export async function review(run: Run, request: ReviewRequest): Promise<Review> {
  const report: Report = { ...emptyReport("review"), commits: { base: request.baseTip, head: request.headCommit } };
  const sides = await openSides(run, request.baseTip, request.headCommit);
  requireNamedRelease(run, sides);
  const plan = planReview(sides.base, sides.head);
  const pairs = plan.pairs.map((pair) => ({
    ...pair,
    isTouched: (pair.isTouched || request.everything === true) && isSelected(run, pair.head),
  }));
  const touched = pairs.filter(({ isTouched }) => isTouched);
  describeSides(sides, touched, report);

  // The receipt needs Helm's version, and the other core is idle while the stored release is parsed.
  if (touched.length > 0)
    void Helm.find()
      .then((helm) => helm.version())
      .catch(() => undefined);
  const reviews = await reviewAll(run, sides, touched, report);
  keepDeadEverywhere(reviews);
  const fleets = await compareFleets(run, sides, reviews, pairs);
  const judged: Judged[] = [...fleets.judged, ...plan.redefined.flatMap((change) => judgeChange(change).judged)];
  for (const { change, summary, problems, unchecked, head } of reviews) {
    const results = judgeChange(change, head?.request);
    judged.push(...results.judged);
    report.releases.push(summary);
    report.errors.push(...problems);
    report.notChecked.push(
      ...[...unchecked, ...results.unchecked].map((entry) => ({ ...scopeOf(change.release), ...entry })),
    );
  }

  // A release that is reviewed under two definitions may give one finding twice; the introduced one counts.
  const unique = new Map(
    judged
      .toSorted((a, b) => Number(a.finding.origin === "introduced") - Number(b.finding.origin === "introduced"))
      .map((it) => [it.finding.id, it]),
  );
  const judgedKeys = new Set(reviews.flatMap(({ change }) => (change.head ? releaseKey(change.release) : [])));
  const { findings, notes } = applyPolicy(
    [...unique.values()].map(({ finding }) => finding),
    sides.policy.config,
    {
      skipped: pairs.map(({ head }) => head).filter((release) => !judgedKeys.has(releaseKey(release))),
      idleRules: RULES.filter((rule) => rule.describe && !rule.check).map(({ name }) => name),
    },
  );
  const fingerprints = new Map([
    ...[...unique].map(([id, it]) => [id, it.fingerprint] as const),
    ...report.errors.map(({ id, message }) => [id, message] as const),
  ]);
  for (const item of [...findings.filter(({ origin }) => origin === "introduced"), ...report.errors]) {
    item.acknowledged = request.acknowledgementOf?.(item.id, fingerprints.get(item.id) ?? "");
  }
  Object.assign(report, {
    findings,
    notes: [...report.notes, ...notes],
    notChecked: withoutRepeats([...report.notChecked, ...fleets.notChecked]),
  });
  return { report: { ...report, conclusion: conclude(report) }, fingerprints };
}

/** The report of a run that could not start. */
export function failedReport(kind: Report["kind"], error: unknown): Report {
  return { ...emptyReport(kind), conclusion: "failure", errors: [problemFrom(error)] };
}
