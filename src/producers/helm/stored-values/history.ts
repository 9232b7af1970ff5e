// Looks for stored values in the commits that came before.

import { CONFIG_FILES } from "../../../config/repository.ts";
import { chartFolderOf } from "../../../model/release.ts";
import type { ReleaseAt } from "../../../releases/catalog.ts";
import { releaseAsOf } from "../../../releases/catalog.ts";
import type { CatalogContext } from "../../../releases/catalog-context.ts";
import { searchFiles } from "../../../sources/git/search.ts";
import { Tree } from "../../../sources/git/tree.ts";
import type { StoredRelease, UserValue } from "../../../sources/state.ts";
import { secondOf } from "../../../sources/state.ts";
import { CommittedValues } from "./committed.ts";

const MOST_COMMITS = 8;

export interface History {
  /** Git held these when the release was deployed, or later: a merged change awaits its deploy. */
  pending: Set<UserValue>;
  /** Git held these only before that, so the deploy was a rollback, or of an old commit. */
  former: Set<UserValue>;
  /** The commits that were read reach back to the deploy before the last. */
  isDeepEnough: boolean;
}

async function isShallow({ git }: CatalogContext): Promise<boolean> {
  return (await git.store.run(["rev-parse", "--is-shallow-repository"])).trim() === "true";
}

/** To find a commit's releases is slow, and most commits can be ruled out by their text. */
async function mayHoldAny(tree: Tree, inputs: string[], values: UserValue[]): Promise<boolean> {
  const files = inputs.flatMap((path) => [path, ...tree.filesBelow(path)]).flatMap((path) => tree.file(path) ?? []);
  const keys = new Set(values.flatMap(({ path }) => path.at(-1) || []));
  return keys.size > 0 && (await searchFiles(tree, [...keys], files)).length > 0;
}

export async function searchHistory(
  run: CatalogContext,
  { tree, release }: ReleaseAt,
  stored: StoredRelease,
  values: UserValue[],
): Promise<History> {
  const chart = chartFolderOf(release.source);
  const paths = [...release.inputs.filter((path) => path !== chart), ...CONFIG_FILES];
  const since = secondOf(stored.previousAt ?? stored.deployedAt);
  const changes = await run.git.changesTo({ commit: tree.revision, paths, most: MOST_COMMITS, since });
  // Uncommitted work has the time 0, and is the newest of all.
  const lastBefore = (second: number): number => changes.findIndex(({ time }) => time > 0 && time < second);
  const atDeploy = lastBefore(secondOf(stored.deployedAt));
  const history: History = {
    pending: new Set(),
    former: new Set(),
    isDeepEnough: lastBefore(since) >= 0 || (changes.length < MOST_COMMITS && !(await isShallow(run))),
  };
  let open = values;
  for (const [index, { commit }] of [...changes.entries()].slice(1)) {
    if (open.length === 0) break;
    const then = await Tree.open(run.git.store, commit);
    const isSinceDeploy = !stored.isRollback && (atDeploy < 0 || index <= atDeploy);
    if (!isSinceDeploy && !(await mayHoldAny(then, paths, open))) continue;
    const committed = await CommittedValues.read(run, { tree: then, release: await releaseAsOf(run, then, release) });
    const held = new Set(open.filter((value) => committed.accountsFor(value)));
    for (const value of held) history[isSinceDeploy ? "pending" : "former"].add(value);
    open = open.filter((value) => !held.has(value));
  }
  return history;
}
