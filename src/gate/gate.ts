// The review of one commit against what is deployed. With no base, every finding is the deploy's own.

import type { Release } from "../model/release.ts";
import { isInline, isOnlyParent } from "../model/release.ts";
import { NO_EARLIER_RELEASE } from "../model/unchecked.ts";
import type { Judged } from "../pipeline/findings.ts";
import { placementOf } from "../pipeline/placement.ts";
import { applyPolicy, withoutRepeats } from "../pipeline/policy.ts";
import { problemFrom, scopeOf } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { isSelected } from "../pipeline/run.ts";
import type { Catalog } from "../releases/catalog.ts";
import { catalogAt } from "../releases/catalog.ts";
import { chartFetcher } from "../releases/outside.ts";
import type { Pair } from "../releases/pairing.ts";
import { underMode } from "../report/mode.ts";
import type { Finding, NotChecked, Problem, ReviewReport } from "../report/report.ts";
import { blocks, conclude, emptyReport } from "../report/report.ts";
import { riskOf } from "../report/risk.ts";
import { attemptReviews } from "../review/attempts.ts";
import type { Comparison } from "../review/comparison.ts";
import { requireNamedRelease } from "../review/comparison.ts";
import { withFailure } from "../review/effects.ts";
import { NeighbourFinder } from "../review/neighbours/finder.ts";
import { judgeObstacles } from "../review/obstacles.ts";
import type { ReleaseReview } from "../review/release-review.ts";
import { InputError } from "../sources/errors.ts";
import { code } from "../text/phrases.ts";
import { accept } from "./accept.ts";

async function deployedBy(run: Run, catalog: Catalog): Promise<Release[]> {
  const releases: Release[] = [];
  for (const release of catalog.releases.values()) {
    if (isInline(release) || !isSelected(run, release)) continue;
    if ((await placementOf(run, release, catalog)).goes !== "elsewhere") releases.push(release);
  }
  return releases;
}

/** A deploy of some releases is stopped only by the refused definitions that hold those up. */
function obstaclesTo(comparison: Comparison, pairs: Pair[], isPartial: boolean): Judged[] {
  const { head } = comparison;
  const refusals = isPartial ? head.refusals : head.refusals.filter(({ assumes }) => assumes !== undefined);
  return judgeObstacles({ ...comparison, base: { ...head, refusals, releases: new Map() } }, pairs);
}

function asOwn(judged: Judged[]): Finding[] {
  const open = judged.map(({ finding }) => finding).filter(({ origin }) => origin !== "resolved");
  return [...new Map(open.map((finding) => [finding.id, { ...finding, origin: "introduced" as const }])).values()];
}

function missingState({ release, summary, problems, unchecked }: ReleaseReview): Problem[] {
  const isFirstInstall = unchecked.some(({ what }) => what === NO_EARLIER_RELEASE);
  if (summary.stored.source !== "base" || isFirstInstall || problems.length > 0) return [];
  const message = `nothing says what is deployed of ${code(release.id.name)}; pass --kube-context with --environment, or --manifest, or configure \`deployed\``;
  return [problemFrom(new InputError(message), release)];
}

/** Such a ref has moved with the merge, so the commit would be compared with itself. */
function refOfMerges({ release }: ReleaseReview, branches: string[]): Problem[] {
  const { stored } = release.policy;
  if (stored?.kind !== "ref" || !branches.includes(stored.ref.replace(/^(refs\/heads|origin)\//, ""))) return [];
  const message = `${code(stored.ref)} holds what is merged, not what is deployed of ${code(release.id.name)}; pass --kube-context or --manifest`;
  return [problemFrom(new InputError(message), release)];
}

function unfollowedIn({ unfollowed }: Catalog): NotChecked[] {
  return unfollowed
    .filter(({ hidesNoRelease }) => !hidesNoRelease)
    .map(({ path, reason }) => ({ what: `what ${code(path)} deploys`, reason, rulesOutSuccess: true }));
}

export async function gate(run: Run, commit: string, accepted: string[]): Promise<ReviewReport> {
  const catalog = await catalogAt(run, commit);
  if (catalog.fault) throw catalog.fault;
  const fetchChart = chartFetcher(run, catalog);
  const comparison = { base: catalog, head: catalog, policy: catalog, fetchChart, conflicted: false };
  // A refused definition gives no release that a flag could match.
  if (catalog.refusals.length === 0) requireNamedRelease(run, comparison);
  const releases = await deployedBy(run, catalog);
  const others = [...catalog.releases.values()].filter((release) => !releases.includes(release) && !isInline(release));
  const isNamed = Object.values(run.selection.only).some((value) => value !== undefined);
  const isPartial = releases.length > 0 && (isNamed || others.length > 0);

  const pairs = releases.map((release): Pair => ({ head: run.selection.adjust(release), isTouched: true }));
  const untouched = others.map((release): Pair => ({ head: release, base: release, isTouched: false }));
  const finder = new NeighbourFinder(run, comparison, [...pairs, ...untouched]);
  const withObjects = pairs.filter(({ head }) => !isOnlyParent(head));
  const attempts = await attemptReviews(run, { ...comparison, finder }, withObjects);
  const reviews = attempts.flatMap(({ review }) => review ?? []);

  const judged = [...obstaclesTo(comparison, pairs, isPartial), ...reviews.flatMap((review) => review.judged)];
  // An `ignore` entry that is idle here may serve a pull request.
  const coverage = { skipped: [...catalog.releases.values()], idleRules: [] };
  const { findings, notes } = applyPolicy(asOwn(judged), catalog.config, coverage, catalog.configFile);
  if (withObjects.length === 0 && !findings.some((finding) => blocks(finding)))
    throw new InputError("no release is left to check; `chart-drift releases` lists those of this commit");
  const unchecked = reviews.flatMap(({ release, unchecked }) =>
    unchecked.map((it) => ({ ...scopeOf(release), ...it })),
  );
  const mergedInto = ["main", "master", ...(await run.git.trackedBranches())];
  const report = accept(accepted, {
    ...emptyReport("review"),
    findings,
    notes,
    errors: [
      ...attempts.flatMap(({ review, problem }) => problem ?? review?.problems ?? []),
      ...reviews.flatMap(missingState),
      ...reviews.flatMap((review) => refOfMerges(review, mergedInto)),
    ],
    notChecked: withoutRepeats([...unchecked, ...(isNamed ? [] : unfollowedIn(catalog))]),
    waiting: attempts.flatMap(({ waiting }) => waiting ?? []),
    releases: reviews.map(({ summary, release }) => ({
      ...summary,
      guessed: release.source.definition.isGuessed ?? false,
    })),
  });
  const summaries = report.releases.map((release) => withFailure(release, report.findings));
  return underMode(
    { ...report, releases: summaries, risk: riskOf(report), conclusion: conclude(report) },
    catalog.config.mode,
  );
}
