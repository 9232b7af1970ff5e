// Learns from the stored release which values the deploy supplies: those that no committed input accounts for.

import { CONFIG_FILES } from "../config/repository.ts";
import { at, fingerprint, isEmpty } from "../kube/json.ts";
import type { Release, ReleaseSource, SuppliedValue } from "../model/release.ts";
import { chartFolderOf } from "../model/release.ts";
import { startsWithPath } from "../model/values-paths.ts";
import type { ReleaseAt } from "../releases/catalog.ts";
import { releaseAsOf } from "../releases/catalog.ts";
import { ChartError, orChartError } from "../sources/errors.ts";
import { Tree } from "../sources/git/tree.ts";
import type { StoredRelease, UserValue } from "../sources/state.ts";
import { readLayers } from "../values/files.ts";
import { Layers } from "../values/layers.ts";
import { reusesWhenGivenNone } from "./reused-values.ts";
import type { Run } from "./run.ts";

const MOST_COMMITS_SINCE_DEPLOY = 8;

function isAccountedFor(
  { path, fingerprint: stored }: UserValue,
  layers: Layers,
  { supplied }: ReleaseSource,
): boolean {
  if (layers.isSet(path) || supplied.some((declared) => startsWithPath(path, declared.path))) return true;
  const file = layers.overriding(-1, path);
  if (!file) return false;
  const isStandIn = file.standIns?.paths.some((other) => startsWithPath(path, other));
  return isStandIn || stored === undefined || stored === fingerprint(at(layers.merged, ...path));
}

async function committedLayers({ git, engine }: Run, { tree, release }: ReleaseAt): Promise<Layers | undefined> {
  const { limits } = engine;
  const read = await orChartError(readLayers({ tree, git, limits }, release.source));
  return read instanceof ChartError ? undefined : Layers.read({ values: read.files, set: release.source.set }, limits);
}

async function keepsAllValues(run: Run, committed: ReleaseAt): Promise<boolean> {
  const { set, supplied } = committed.release.source;
  if (!reusesWhenGivenNone(committed.release) || set.length > 0 || supplied.length > 0) return false;
  const layers = await committedLayers(run, committed);
  return layers !== undefined && isEmpty(layers.merged);
}

async function unaccounted(run: Run, committed: ReleaseAt, values: UserValue[]): Promise<UserValue[]> {
  const { release } = committed;
  const layers = await committedLayers(run, committed);
  return layers ? values.filter((value) => !isAccountedFor(value, layers, release.source)) : values;
}

/** The earlier states of the release's inputs that may be the deployed one, newest first. */
async function commitsSinceDeploy(
  run: Run,
  { tree, release }: ReleaseAt,
  deployedAt: string | undefined,
): Promise<string[]> {
  const chart = chartFolderOf(release.source);
  const paths = [...release.inputs.filter((path) => path !== chart), ...CONFIG_FILES];
  const deploySecond = Math.floor(Date.parse(deployedAt ?? "") / 1000);
  const query = { commit: tree.revision, paths, most: MOST_COMMITS_SINCE_DEPLOY, since: deploySecond || 0 };
  const changes = await run.git.changesTo(query);
  // Uncommitted work has the time 0, and is the newest of all.
  const current = changes.findIndex(({ time }) => time > 0 && time < deploySecond);
  return changes.slice(1, current < 0 ? undefined : current + 1).map(({ commit }) => commit);
}

/** A value that a commit removed or changed since the last deploy is not supplied. */
export async function learnSupplied(
  run: Run,
  committed: ReleaseAt,
  stored: StoredRelease | undefined,
): Promise<SuppliedValue[]> {
  if (!stored?.userValues?.length) return [];
  let values = await unaccounted(run, committed, stored.userValues);
  // Removed or not, they all stay where the deploy gives Helm nothing in their place.
  const mayBeRemoved = values.length > 0 && !(await keepsAllValues(run, committed));
  for (const commit of mayBeRemoved ? await commitsSinceDeploy(run, committed, stored.deployedAt) : []) {
    const tree = await Tree.open(run.git.store, commit);
    values = await unaccounted(run, { tree, release: await releaseAsOf(run, tree, committed.release) }, values);
    if (values.length === 0) break;
  }
  return values.map(({ path, sketch }) => ({ path, sketch }));
}

/** The release with more supplied values, and with the stored release's types for those that it declares. */
export function withSupplied(release: Release, more: SuppliedValue[], stored: StoredRelease | undefined): Release {
  const typed = release.source.supplied.flatMap((declared): SuppliedValue[] => {
    const deployed = stored?.userValues?.filter(({ path }) => startsWithPath(path, declared.path)) ?? [];
    if (deployed.length === 0 || declared.sample !== undefined) return [declared];
    return deployed.map(({ path, sketch }) => ({ path, sketch }));
  });
  return { ...release, source: { ...release.source, supplied: [...more, ...typed] } };
}
