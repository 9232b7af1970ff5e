import { hasChart, partsOf } from "../model/release.ts";
import type { ReleaseAt } from "../releases/catalog.ts";
import type { RenderTools } from "../render/engine.ts";
import type { RenderContext } from "../render/plan.ts";
import { planRender } from "../render/plan.ts";
import { RenderError } from "../render/render.ts";
import type { Chart } from "../sources/chart/assemble.ts";
import type { ChartError } from "../sources/errors.ts";
import { asInputFault } from "../sources/errors.ts";

/** The charts of both sides, where it was Helm that refused head. */
export async function chartsOfFailure(
  tools: RenderTools,
  base: ReleaseAt,
  failure: ChartError,
  context: RenderContext,
): Promise<Record<"base" | "head", Chart[]> | undefined> {
  if (!(failure instanceof RenderError)) return undefined;
  // Both are assembled already, unless base is broken too, which is reported elsewhere.
  const planned = partsOf(base.release)
    .filter(hasChart)
    .map((part) => planRender(tools, base.tree, part, context).catch(asInputFault));
  const former = (await Promise.all(planned)).flatMap((plan) => (plan instanceof Error ? [] : plan.request.chart));
  return { base: former, head: [failure.plan.request.chart] };
}
