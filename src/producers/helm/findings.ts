// What a change does to a chart and its values, beside the objects.

import type { RepositoryConfig } from "../../config/repository.ts";
import type { RenderTools } from "../../render/engine.ts";
import type { Rendering } from "../../render/render.ts";
import type { OwnFindings } from "../producer.ts";
import { compareCharts } from "./chart-change.ts";
import { findDeadValues } from "./dead-values/find.ts";
import { findLostSupplied } from "./dead-values/supplied.ts";
import { inputChanges } from "./input-changes.ts";

export async function chartFindings(
  tools: RenderTools,
  { base, head }: { base?: Rendering; head: Rendering },
  config: RepositoryConfig,
  isFormer: boolean,
): Promise<OwnFindings> {
  const { newlyStale, unchecked } = compareCharts(base?.request.chart, head);
  const inputs = base && inputChanges(base.request, head.request, tools.engine.limits);
  const ofChart = { staleDependencies: newlyStale, inputs, unchecked };
  if (!base || config.rules["dead-value"] === "off") return ofChart;

  // Where values had to be guessed, others that we know nothing of may bring a dead one to life.
  const knowsValues =
    head.unknownLayers.length === 0 && !head.release.source.supplied.some(({ isGuessed }) => isGuessed);
  const values = knowsValues ? await findDeadValues(tools, base, head) : { dead: [], unchecked: [] };
  const supplied = isFormer ? { lost: [], unchecked: [] } : await findLostSupplied(tools, base, head);
  return {
    ...ofChart,
    deadValues: values.dead,
    lostSupplied: supplied.lost,
    unchecked: [...unchecked, ...values.unchecked, ...supplied.unchecked],
  };
}
