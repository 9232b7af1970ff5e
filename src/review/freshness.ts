import type { Release } from "../model/release.ts";
import { releaseKey } from "../model/release.ts";
import type { Run } from "../pipeline/run.ts";
import type { Catalog } from "../releases/catalog.ts";
import { catalogAt } from "../releases/catalog.ts";
import { pairReleases } from "../releases/pairing.ts";
import { signatureOf } from "../releases/signature.ts";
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

/** Whether a pull request's verdict may have changed. No release is reviewed. */
export async function isStale(run: Run, baseTip: string, headCommit: string, cause: StaleCause): Promise<boolean> {
  if ("reviewedBase" in cause && cause.reviewedBase === baseTip) return false;
  const { base, head, policy } = await openComparison(run, baseTip, headCommit);
  const touched = (await pairReleases(base, head)).pairs.flatMap((pair) => (pair.isTouched ? pair.head : []));
  if ("watches" in cause)
    return [...policy.releases.values()].some((release) => takesStateFrom(cause.watches, release));
  if ("branch" in cause) return touched.some((release) => takesStateFrom(cause.branch, release));
  if ("environment" in cause) return mayBeDeployedTo(cause.environment, touched, policy);
  return basisOf(await catalogAt(run, cause.reviewedBase), touched) !== basisOf(policy, touched);
}
