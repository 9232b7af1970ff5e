import type { AwaitedDeploy } from "../model/awaited-deploy.ts";
import type { Release } from "../model/release.ts";
import { isInline, releaseKey } from "../model/release.ts";
import type { Judged } from "../pipeline/findings.ts";
import type { Coverage } from "../pipeline/policy.ts";
import { applyPolicy, withoutRepeats } from "../pipeline/policy.ts";
import type { Run } from "../pipeline/run.ts";
import { isSelected } from "../pipeline/run.ts";
import type { Pair, Pairing } from "../releases/pairing.ts";
import { pairReleases } from "../releases/pairing.ts";
import { underMode } from "../report/mode.ts";
import type { ReleaseSummary, ReviewReport } from "../report/report.ts";
import { conclude, emptyReport } from "../report/report.ts";
import { riskOf, withHold } from "../report/risk.ts";
import { AUDIT_ONLY } from "../rules/audit-only.ts";
import type { Acknowledgements } from "./acknowledgements.ts";
import { acknowledge, unreadBlockOf } from "./acknowledgements.ts";
import type { Comparison } from "./comparison.ts";
import { openComparison, releaseOnBase, requireNamedRelease } from "./comparison.ts";
import { withFailure } from "./effects.ts";
import { alwaysSuggestions } from "./every-push.ts";
import { withholdDoubted } from "./guesses/doubted.ts";
import { judgePairs } from "./judge-pairs.ts";
import { overviewOf } from "./overview.ts";
import { policyChangesOf } from "./policy-changes.ts";
import type { ReleaseReview } from "./release-review.ts";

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
  const { adjust, only } = run.selection;
  const isReviewedAnyway = (release: Release): boolean =>
    isInline(release) ? only.name !== undefined : Boolean(release.policy.always || everything);
  return pairs.map((pair) => ({
    ...pair,
    head: adjust(pair.head),
    base: pair.base && adjust(pair.base),
    isTouched: (pair.isTouched || isReviewedAnyway(pair.head)) && isSelected(run, pair.head),
  }));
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

function reportedRelease({ summary, release }: ReleaseReview): ReleaseSummary {
  return {
    ...summary,
    charts: summary.charts ?? [],
    guessed: release.source.definition.isGuessed ?? false,
    always: release.policy.always,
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
  const results = await judgePairs(run, comparison, pairing, pairs);
  const { reviews, removals, account } = results;
  const unique = uniqueById(results.judged);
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
    files: account.files,
    unread: account.unread,
    unreadBlock: unreadBlockOf(comparison, account.unread),
    policyChanges: policyChangesOf(comparison),
    errors: [...overview.errors, ...results.errors],
    notChecked: withoutRepeats([...overview.notChecked, ...results.notChecked]),
    waiting: results.waiting,
    notes: touched.length > 0 || policed.findings.length > 0 ? [...overview.notes, ...policed.notes] : [],
    releases: [...reviews, ...removals].map(reportedRelease),
    suggestedConfig: overview.suggestedConfig,
  };
  withholdDoubted(report, account.doubted);
  report.notes.push(...results.notes, ...(await alwaysSuggestions(run, comparison, touched)));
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
