// No deployer records the commit that it deployed. So earlier commits are rendered, and held against the stored release.

import { createHash } from "node:crypto";
import { CONFIG_FILES } from "../config/repository.ts";
import { objectDifferences } from "../kube/difference.ts";
import { fingerprint } from "../kube/json.ts";
import { isNoise } from "../kube/noise.ts";
import type { KubeObject } from "../kube/object.ts";
import { indexById } from "../kube/object.ts";
import { isMark } from "../model/deployers/marks.ts";
import type { Release } from "../model/release.ts";
import { manifestsOf } from "../producers/as-deployed/manifests.ts";
import type { Output } from "../producers/output.ts";
import { produce } from "../producers/registry.ts";
import type { ReleaseAt } from "../releases/catalog.ts";
import { releaseAsOf } from "../releases/catalog.ts";
import type { RenderContext } from "../render/plan.ts";
import { asInputFault, TransientError } from "../sources/errors.ts";
import type { Commit } from "../sources/git/store.ts";
import { Tree } from "../sources/git/tree.ts";
import type { StoredRelease } from "../sources/state.ts";
import { secondOf } from "../sources/state.ts";
import type { Run } from "./run.ts";

const MOST_COMMITS = 12;
/** A rollback, or a late promotion, deploys a commit that others had followed by then. */
const MOST_BEFORE_DEPLOY = 4;

/** The release, as one commit of the base branch has it. */
export interface MergedCommit extends Commit {
  side: ReleaseAt;
  /** The objects and fields in which it differs from the stored release. */
  distance: number;
  /** Equal where two commits give the same objects. */
  digest: string;
}

/** The newest commit, and what it renders. */
export interface Tip {
  side: ReleaseAt;
  output: Output;
  stored: StoredRelease;
  context: RenderContext;
}

/** For each object that is not as stored, in how many places. */
export function distancesFrom(stored: StoredRelease, proposed: KubeObject[]): Map<string, number> {
  const [before, after] = [indexById(stored.objects), indexById(proposed)];
  const distanceOf = (id: string): number => {
    const [old, next] = [before.get(id), after.get(id)];
    if (!old || !next) return 1;
    // Whoever may merge could test guesses at a Secret.
    if (next.kind === "Secret") return 0;
    return objectDifferences(old, next).filter(({ path, certain }) => certain && !isNoise(path) && !isMark(path))
      .length;
  };
  const ids = [...new Set([...before.keys(), ...after.keys()])];
  return new Map(ids.map((id) => [id, distanceOf(id)] as const).filter(([, distance]) => distance > 0));
}

function measured(output: Output, stored: StoredRelease): Pick<MergedCommit, "distance" | "digest"> {
  const { objects } = manifestsOf(output, undefined, stored, stored).proposed.head;
  const distances = [...distancesFrom(stored, objects).values()];
  return {
    distance: distances.reduce((sum, distance) => sum + distance, 0),
    digest: createHash("sha256")
      .update(fingerprint(objects.map(({ body }) => body)))
      .digest("hex"),
  };
}

/** With the values that the newest commit is found to be supplied. */
async function sideAt(run: Run, commit: string, { side, output }: Tip): Promise<ReleaseAt> {
  const tree = await Tree.open(run.git.store, commit);
  const release = await releaseAsOf(run, tree, side.release);
  return { tree, release: { ...release, source: { ...release.source, supplied: output.release.source.supplied } } };
}

export const historyPathsOf = ({ inputs }: Release): string[] => [...inputs, ...CONFIG_FILES];

/**
 * The commits that changed the release's files, newest first, back to the first that gives what is stored. Where none
 * does, the list ends at a limit, or ahead of a commit that does not render.
 */
export async function mergedCommits(run: Run, tip: Tip): Promise<MergedCommit[]> {
  const { stored, context } = tip;
  const deployedAt = secondOf(stored.deployedAt);
  const query = { commit: tip.side.tree.revision, paths: historyPathsOf(tip.side.release), most: MOST_COMMITS };
  const since = secondOf(stored.previousAt) || deployedAt;
  // With no time to stop at, more history could mean all of it.
  const changes = await (since > 0
    ? run.git.changesTo({ ...query, since })
    : run.git.store.changesTo(query.commit, query.paths, query.most));
  const sinceDeploy = changes.filter(({ time }) => time >= deployedAt).length;
  const commits: MergedCommit[] = [];
  for (const change of changes.slice(0, sinceDeploy + MOST_BEFORE_DEPLOY)) {
    try {
      const isTip = commits.length === 0;
      const side = isTip ? tip.side : await sideAt(run, change.commit, tip);
      const output = isTip ? tip.output : await produce(run, side, context);
      commits.push({ ...change, side, ...measured(output, stored) });
    } catch (error) {
      if (asInputFault(error) instanceof TransientError) throw error;
      break;
    }
    if (commits.at(-1)?.distance === 0) break;
  }
  return commits;
}

/** The newest of those that are closest to the stored release. */
export function closestOf(commits: MergedCommit[]): MergedCommit | undefined {
  const least = Math.min(...commits.map(({ distance }) => distance));
  return commits.find(({ distance }) => distance === least);
}
