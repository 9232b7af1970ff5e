import type { Limits } from "../../config/operator.ts";
import type { PredictedRelease, PreparedRelease } from "../../pipeline/prepare.ts";
import type { Run } from "../../pipeline/run.ts";
import type { Output } from "../../producers/output.ts";
import { RenderError } from "../../render/render.ts";
import type { ChangedDefault } from "../../report/bump.ts";
import type { ReleaseSummary } from "../../report/report.ts";
import type { Chart } from "../../sources/chart/assemble.ts";
import { ChartError } from "../../sources/errors.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { bumpOf } from "./bump.ts";
import { crdChanges } from "./crds.ts";

type BumpSummary = Pick<ReleaseSummary, "charts" | "bump">;

function chartsOf(side: Output | ChartError | undefined): Chart[] {
  if (side instanceof RenderError) return [side.plan.request.chart];
  return side instanceof ChartError ? [] : (side?.charts ?? []);
}

/** Where the new chart refuses the values, its notes are needed most. */
export function unrenderedBump(prepared: PreparedRelease, limits: Limits): BumpSummary {
  if (prepared.outcome !== "does-not-render") return {};
  return bumpOf({ base: [], head: chartsOf(prepared.error) }, [], limits);
}

/** `tree` is head's. */
export async function predictedBump(
  { engine }: Run,
  tree: Tree,
  { base, head }: PredictedRelease,
  defaults: ChangedDefault[] = [],
): Promise<BumpSummary> {
  const before = { charts: chartsOf(base), objects: base?.objects ?? [] };
  const after = { charts: chartsOf(head), objects: head.objects };
  const objects = [...before.objects, ...after.objects];
  const { charts, bump } = bumpOf({ base: before.charts, head: after.charts }, objects, engine.limits);
  return { charts, bump: bump && { ...bump, defaults, crds: await crdChanges(before, after, tree, engine.reader) } };
}
