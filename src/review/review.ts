import pMap from "p-map";
import type { AwaitedDeploy } from "../model/awaited-deploy.ts";
import { releaseKey, releaseTitle } from "../model/release.ts";
import type { Judged } from "../pipeline/findings.ts";
import { judgeChange } from "../pipeline/findings.ts";
import type { Coverage } from "../pipeline/policy.ts";
import { applyPolicy, withoutRepeats } from "../pipeline/policy.ts";
import { scopeOf } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { isSelected, RELEASES_AT_ONCE } from "../pipeline/run.ts";
import { accountForFiles } from "../releases/accounting/account.ts";
import type { Pair, Pairing, Redefined } from "../releases/pairing.ts";
import { pairReleases } from "../releases/pairing.ts";
import { underMode } from "../report/mode.ts";
import type { NotChecked, ReviewReport } from "../report/report.ts";
import { conclude, emptyReport } from "../report/report.ts";
import { riskOf, withHold } from "../report/risk.ts";
import { AUDIT_ONLY } from "../rules/audit-only.ts";
import { code, listed } from "../text/phrases.ts";
import type { Acknowledgements } from "./acknowledgements.ts";
import { acknowledge, unreadBlockOf } from "./acknowledgements.ts";
import type { Comparison } from "./comparison.ts";
import { openComparison, releaseOnBase, requireNamedRelease } from "./comparison.ts";
import { deadEverywhere } from "./dead-everywhere.ts";
import { withFailure } from "./effects.ts";
import { alwaysSuggestions } from "./every-push.ts";
import { compareFleets } from "./fleets.ts";
import { attemptWithGuesses } from "./guesses/attempts.ts";
import { withholdDoubted } from "./guesses/doubted.ts";
import { NeighbourFinder } from "./neighbours/finder.ts";
import { judgeObstacles } from "./obstacles.ts";
import { overviewOf } from "./overview.ts";
import { policyChangesOf } from "./policy-changes.ts";
import type { ReleaseReview } from "./release-review.ts";
import { reviewRemoval } from "./removal.ts";

export interface ReviewRequest extends Acknowledgements {
  baseTip: string;
  headCommit: string;
  /** Review releases that the change does not touch, too. */
  everything?: boolean;
  /** The author, where `hold` applies: no maintainer has let this commit pass yet. */
  unapprovedAuthor?: string;
}

export interface Review {
  report: ReviewReport;
  /** By the id of a finding or an error. Private: see `Judged`. */
  fingerprints: Map<string, string>;
  awaited: AwaitedDeploy[];
}

function selectedPairs(run: Run, { pairs }: Pairing, everything = false): Pair[] {
  const { adjust } = run.selection;
  return pairs.map((pair) => ({
    ...pair,
    head: adjust(pair.head),
    base: pair.base && adjust(pair.base),
    isTouched: (pair.isTouched || pair.head.policy.always || everything) && isSelected(run, pair.head),
  }));
}

/** A file of the repository defined it, or its deployer acts on its loss. */
function isRemoval(run: Run, { release, definition }: Redefined, touched: Pair[]): boolean {
  const isWatched = touched.some(({ head }) => releaseKey(head) === releaseKey(release));
  const { object, file } = release.source.definition;
  const hasDeployer = object !== undefined || file !== undefined || definition.fate === "deleted";
  return definition.change === "dropped" && hasDeployer && !isWatched && isSelected(run, release);
}

function lostSight({ outOfSight }: Pairing): NotChecked[] {
  if (outOfSight.length === 0) return [];
  const what = listed(outOfSight.map(({ id }) => code(releaseTitle(id))));
  return [{ what, reason: "the definition can no longer be followed", rulesOutSuccess: true }];
}

/** A release that is reviewed under two definitions may give one finding twice; the introduced one counts. */
function uniqueById(judged: Judged[]): Judged[] {
  const rank = ({ finding }: Judged): number => Number(finding.origin === "introduced");
  const introducedLast = judged.toSorted((a, b) => rank(a) - rank(b));
  return [...new Map(introducedLast.map((it) => [it.finding.id, it])).values()];
}

function coverageOf(comparison: Comparison, pairs: Pair[], reviews: ReleaseReview[]): Coverage {
  const judged = new Set(reviews.flatMap(({ release, summary }) => (summary.effects ? releaseKey(release) : [])));
  return {
    skipped: pairs.map(({ head }) => head).filter((release) => !judged.has(releaseKey(release))),
    idleRules: AUDIT_ONLY.map(({ name }) => name),
    environmentOf: (scope) => (releaseOnBase(scope, comparison, pairs)?.id ?? scope).environment,
  };
}

function needsEveryRelease({ selection }: Run, { everything = false }: ReviewRequest): boolean {
  return everything || Object.values(selection.only).some((value) => value !== undefined);
}

/** The whole pipeline for one pull request. Faults of its inputs end up in the report; anything else is thrown. */
export async function review(run: Run, request: ReviewRequest): Promise<Review> {
  const comparison = await openComparison(run, request.baseTip, request.headCommit, needsEveryRelease(run, request));
  requireNamedRelease(run, comparison);
  const pairing = await pairReleases(comparison.base, comparison.head);
  const pairs = selectedPairs(run, pairing, request.everything);
  const touched = pairs.filter(({ isTouched }) => isTouched);
  const overview = overviewOf(comparison, touched);
  const { unrelated } = comparison.policy.config;
  const accounted = await accountForFiles(run, {
    ...comparison,
    pairing,
    unrelated,
    isSelected: (release) => isSelected(run, release),
  });

  const finder = new NeighbourFinder(run, comparison, pairing.pairs);
  const attempted = await attemptWithGuesses(run, { ...comparison, finder }, touched, accounted);
  const { attempts } = attempted;
  const { files, unread, doubted } = attempted.account;
  const reviews = attempts.flatMap(({ review }) => review ?? []);
  const fleets = await compareFleets(
    run,
    comparison,
    reviews.flatMap(({ member }) => member ?? []),
    pairs,
  );

  const removals = await pMap(
    pairing.redefined.filter((it) => isRemoval(run, it, touched)),
    (it) => reviewRemoval(run, comparison, it, finder),
    {
      concurrency: RELEASES_AT_ONCE,
    },
  );
  const redefined = pairing.redefined.filter((it) => !isRemoval(run, it, touched));
  const deadValues = deadEverywhere(reviews.flatMap((it) => it.deadValues ?? []));
  const reviewed = [...reviews, ...removals];
  const unique = uniqueById([
    ...judgeObstacles(
      comparison,
      pairs.filter(({ head }) => isSelected(run, head)),
    ),
    ...fleets.judged,
    ...redefined.flatMap((change) => judgeChange(change).judged),
    ...reviewed.flatMap(({ judged }) => judged),
    ...deadValues.flatMap((change) => judgeChange(change).judged),
  ]);
  const notChecked = [
    ...overview.notChecked,
    ...lostSight(pairing),
    ...attempted.notChecked,
    ...reviewed.flatMap(({ release, unchecked }) => unchecked.map((entry) => ({ ...scopeOf(release), ...entry }))),
  ];
  const policed = applyPolicy(
    unique.map(({ finding }) => finding),
    comparison.policy.config,
    coverageOf(comparison, pairs, reviews),
    comparison.policy.configFile,
  );
  const report: ReviewReport = {
    ...emptyReport("review"),
    commits: { base: request.baseTip, head: request.headCommit },
    findings: policed.findings,
    files,
    unread,
    unreadBlock: unreadBlockOf(comparison, unread),
    policyChanges: policyChangesOf(comparison),
    errors: [
      ...overview.errors,
      ...attempts.flatMap(({ review, problem }) => problem ?? review?.problems ?? []),
      ...removals.flatMap(({ problems }) => problems),
    ],
    notChecked: withoutRepeats([...notChecked, ...fleets.notChecked]),
    waiting: attempts.flatMap(({ waiting }) => waiting ?? []),
    notes: touched.length > 0 || policed.findings.length > 0 ? [...overview.notes, ...policed.notes] : [],
    releases: reviewed.map(({ summary, release }) => ({
      ...summary,
      charts: summary.charts ?? [],
      guessed: release.source.definition.isGuessed ?? false,
      always: release.policy.always,
    })),
    suggestedConfig: overview.suggestedConfig,
  };
  withholdDoubted(report, doubted);
  report.notes.push(...attempted.notes, ...(await alwaysSuggestions(run, comparison, touched)));
  const fingerprints = await acknowledge(report, { judged: unique, comparison, pairs }, request);
  const releases = report.releases.map((release) => withFailure(release, report.findings));
  const judged = { ...report, releases, risk: riskOf(report), conclusion: conclude(report) };
  const { hold, mode } = comparison.policy.config;
  return {
    report: underMode(withHold(judged, mode === "enforce" ? hold : undefined, request.unapprovedAuthor), mode),
    fingerprints,
    awaited: reviews.flatMap(({ awaited }) => awaited ?? []),
  };
}
