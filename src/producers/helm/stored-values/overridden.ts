// A snapshot holds no values, so it cannot be compared with a values file. Its objects can: where they differ from the
// committed render in a field that a committed value fills, the release was deployed with another.

import { objectDifferences } from "../../../kube/difference.ts";
import { fingerprint, isLeaf, leafHolds } from "../../../kube/json.ts";
import { indexById } from "../../../kube/object.ts";
import { chartFolderOf } from "../../../model/release.ts";
import type { ReleaseAt } from "../../../releases/catalog.ts";
import type { CatalogContext } from "../../../releases/catalog-context.ts";
import type { RenderContext } from "../../../render/plan.ts";
import { renderRelease } from "../../../render/render.ts";
import { asInputFault } from "../../../sources/errors.ts";
import { cleanPath } from "../../../sources/git/tree.ts";
import type { StoredRelease, UserValue } from "../../../sources/state.ts";
import { secondOf } from "../../../sources/state.ts";
import { CommittedValues } from "./committed.ts";

/** Then a template may be what differs. */
async function hasNewerChart(
  run: CatalogContext,
  { tree, release }: ReleaseAt,
  { deployedAt }: StoredRelease,
): Promise<boolean> {
  const folder = chartFolderOf(release.source);
  if (folder === undefined) return false;
  const since = secondOf(deployedAt);
  const paths = [cleanPath(folder, "templates"), cleanPath(folder, "Chart.yaml")];
  const [newest, older] = await run.git.changesTo({ commit: tree.revision, paths, most: 2, since });
  return newest !== undefined && older !== undefined && (newest.time === 0 || newest.time >= since);
}

/** The snapshot's values, with those marked that are seen not to be the committed ones. */
export async function withOverridesMarked(
  run: CatalogContext,
  side: ReleaseAt,
  stored: StoredRelease,
  context: RenderContext,
): Promise<StoredRelease> {
  const { values, set } = side.release.source;
  if (!stored.userValues?.length || values.length + set.length === 0) return stored;
  // The review's own render of this side reports any fault.
  const rendering = await renderRelease(run, side.tree, side.release, context).catch(asInputFault);
  if (rendering instanceof Error) return stored;
  const deployed = indexById(stored.objects);
  const differing = rendering.objects.flatMap((object) => {
    const twin = deployed.get(object.id);
    return twin ? objectDifferences(twin, object).filter(({ certain, before }) => certain && before !== undefined) : [];
  });
  if (differing.length === 0 || (await hasNewerChart(run, side, stored))) return stored;

  const committed = await CommittedValues.read(run, side);
  const marked = (value: UserValue): UserValue => {
    const own = committed.valueAt(value.path);
    if (!isLeaf(own)) return value;
    const isFilledBy = (text: string): boolean => text === String(own) || text.endsWith(`:${own}`);
    return differing.some(({ after }) => leafHolds(after, isFilledBy)) ? { ...value, unlike: fingerprint(own) } : value;
  };
  return { ...stored, userValues: stored.userValues.map(marked) };
}
