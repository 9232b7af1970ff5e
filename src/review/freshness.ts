import { type Release, releaseKey } from "../config/release.ts";
import type { Run } from "./engine.ts";
import { planReview } from "./plan.ts";
import { openSide, type Side } from "./side.ts";
import { openSides } from "./sides.ts";

/** What has happened since a review: its base branch moved on, another branch did, or something was deployed. */
export type StaleCause =
  | { reviewedBase: string }
  | { branch: string }
  | { environment: string }
  /** Asks only whether any release takes its state from this branch. */
  | { watches: string };

/** Whether a pull request's verdict may have changed. Nothing is rendered. */
export async function isStale(run: Run, baseTip: string, headCommit: string, cause: StaleCause): Promise<boolean> {
  if ("reviewedBase" in cause && cause.reviewedBase === baseTip) return false;
  const { base, head, policy } = await openSides(run, baseTip, headCommit);
  const touched = planReview(base, head).pairs.flatMap((pair) => (pair.isTouched ? pair.head : []));
  const follows =
    (branch: string) =>
    ({ deployed }: Release): boolean =>
      !deployed?.repository && (deployed?.branch ?? deployed?.ref) === branch;
  if ("watches" in cause) return [...policy.releases.values()].some(follows(cause.watches));
  if ("branch" in cause) return touched.some(follows(cause.branch));
  if ("environment" in cause) {
    const isNamed = ({ environment }: Release): boolean =>
      environment?.toLowerCase() === cause.environment.toLowerCase();
    // GitHub's environments may be named otherwise than ours; then any deployment may be the one.
    const isKnown = [...policy.releases.values()].some(isNamed);
    return touched.some((release) => release.deployed && (!isKnown || isNamed(release)));
  }
  const then = await openSide(run, cause.reviewedBase);
  const differs = (read: (side: Side) => unknown): boolean =>
    JSON.stringify(read(then)) !== JSON.stringify(read(policy));
  if (differs(({ tree, configFile }) => configFile && tree.file(configFile)?.id)) return true;
  return touched.some((release) =>
    differs(({ releases, charts, tree }) => [
      releases.get(releaseKey(release)),
      charts.signature(release),
      release.deployed?.file && tree.file(release.deployed.file)?.id,
    ]),
  );
}
