import type { PredictedRelease, PreparedRelease } from "../../pipeline/prepare.ts";
import type { Run } from "../../pipeline/run.ts";
import { chartsOfFailure } from "../../producers/failed-charts.ts";
import type { ReleaseAt } from "../../releases/catalog.ts";
import type { ReleaseSummary } from "../../report/report.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { bumpOf } from "./bump.ts";
import { crdChanges } from "./crds.ts";

type BumpSummary = Pick<ReleaseSummary, "charts" | "bump">;

/** Where the new chart refuses the values, its notes are needed most. */
export async function unrenderedBump(run: Run, base: ReleaseAt, prepared: PreparedRelease): Promise<BumpSummary> {
  if (prepared.outcome !== "does-not-render") return {};
  const charts = await chartsOfFailure(run, base, prepared.error, prepared.context);
  return charts ? bumpOf(charts, [], run.engine.limits) : {};
}

/** `tree` is head's. */
export async function predictedBump(
  { engine }: Run,
  tree: Tree,
  { base, head, insight }: PredictedRelease,
): Promise<BumpSummary> {
  const before = { charts: base?.charts ?? [], objects: base?.objects ?? [] };
  const after = { charts: head.charts ?? [], objects: head.objects };
  const objects = [...before.objects, ...after.objects];
  const changing = insight.changedDefaults?.();
  const { charts, bump } = bumpOf({ base: before.charts, head: after.charts }, objects, engine.limits);
  const defaults = (await changing) ?? [];
  return { charts, bump: bump && { ...bump, defaults, crds: await crdChanges(before, after, tree, engine.reader) } };
}
