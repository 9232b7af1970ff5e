import type { Release } from "../model/release.ts";
import { releaseKey } from "../model/release.ts";
import type { Run } from "../pipeline/run.ts";
import type { Catalog } from "../releases/catalog.ts";
import { pairReleases } from "../releases/pairing.ts";
import { signatureOf } from "../releases/signature.ts";
import type { Comparison } from "./comparison.ts";
import { openComparison } from "./comparison.ts";

/** What has happened since a review: its base branch moved on, another branch did, or something was deployed. */
export type StaleCause =
  | { reviewedBase: string }
  | { branch: string }
  | { environment: string }
  /** Asks only whether any release takes its state from this branch. */
  | { watches: string };

function takesStateFrom(branch: string, { policy: { stored } }: Release): boolean {
  if (stored?.kind === "ref") return stored.ref === branch;
  return stored?.kind === "file" && !stored.repository && stored.branch === branch;
}

function mayBeDeployedTo(environment: string, touched: Release[], policy: Catalog): boolean {
  const isNamed = ({ id }: Release): boolean => id.environment?.toLowerCase() === environment.toLowerCase();
  // GitHub's environments may be named otherwise than ours; then any deployment may be the one.
  const isKnown = [...policy.releases.values()].some(isNamed);
  return touched.some((release) => release.policy.stored && (!isKnown || isNamed(release)));
}

/** All that a verdict on these releases takes from the base branch. */
function basisOf(catalog: Catalog, touched: Release[]): string {
  const { tree, configFile, releases } = catalog;
  const perRelease = touched.map((release) => {
    const own = releases.get(releaseKey(release));
    const { stored } = release.policy;
    return [own?.policy, signatureOf(catalog, own ?? release), stored?.kind === "file" && tree.file(stored.path)?.id];
  });
  return JSON.stringify([configFile && tree.file(configFile)?.id, perRelease]);
}

/** The releases that a change touches or takes away, and what becomes of the latter. */
async function affectedBy({ base, head }: Comparison): Promise<{ touched: Release[]; fates: string }> {
  const { pairs, redefined, outOfSight } = await pairReleases(base, head);
  const changed = pairs.flatMap((pair) => (pair.isTouched || pair.head.policy.always ? pair.head : []));
  const touched = [...changed, ...redefined.map(({ release }) => release), ...outOfSight];
  return { touched, fates: JSON.stringify(redefined.map(({ definition }) => definition)) };
}

/** Whether a pull request's verdict may have changed. No release is reviewed. */
export async function isStale(run: Run, baseTip: string, headCommit: string, cause: StaleCause): Promise<boolean> {
  if ("reviewedBase" in cause && cause.reviewedBase === baseTip) return false;
  const comparison = await openComparison(run, baseTip, headCommit);
  const { policy } = comparison;
  const { touched, fates } = await affectedBy(comparison);
  if ("watches" in cause)
    return [...policy.releases.values()].some((release) => takesStateFrom(cause.watches, release));
  if ("branch" in cause) return touched.some((release) => takesStateFrom(cause.branch, release));
  if ("environment" in cause) return mayBeDeployedTo(cause.environment, touched, policy);
  const reviewed = await openComparison(run, cause.reviewedBase, headCommit);
  const then = await affectedBy(reviewed);
  const basis = (catalog: Catalog): string => basisOf(catalog, [...touched, ...then.touched]);
  return then.fates !== fates || then.touched.length !== touched.length || basis(reviewed.policy) !== basis(policy);
}
