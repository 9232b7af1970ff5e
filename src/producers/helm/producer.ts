import type { CatalogContext } from "../../releases/catalog-context.ts";
import type { Rendering } from "../../render/render.ts";
import { renderRelease } from "../../render/render.ts";
import { ChartError, orChartError } from "../../sources/errors.ts";
import type { StoredRelease } from "../../sources/state.ts";
import { asStored } from "../as-deployed/objects.ts";
import type { Insight, Producer, Production, ProductionRequest } from "../producer.ts";
import { findAdoption } from "./adopt.ts";
import type { Renders } from "./both-sides.ts";
import { renderBothSides } from "./both-sides.ts";
import { changedDefaults } from "./changed-defaults.ts";
import { chartFindings } from "./findings.ts";
import { renderAsDeployed } from "./operation.ts";
import { outputOf } from "./output.ts";
import { gatherRenderFacts } from "./render-facts/gather.ts";
import { lacksLookedUp } from "./render-facts/lookup-guard.ts";
import { unseenValues } from "./unseen-values.ts";

/** A chart that reads the revision's number was deployed with the one before. */
async function asRevisionBefore(
  run: CatalogContext,
  { base, head, context }: ProductionRequest,
  { release }: Rendering,
): Promise<StoredRelease> {
  const before = { ...context, revision: context.revision - 1 };
  const earlier = await orChartError(renderRelease(run, (base ?? head).tree, release, before));
  return earlier instanceof ChartError ? { objects: [], hooks: [] } : asStored(outputOf(earlier));
}

function insightOf(run: CatalogContext, request: ProductionRequest, renders: Renders, head: Rendering): Insight {
  const base = renders.base instanceof ChartError ? undefined : renders.base;
  const readsRevision = base?.request.revision !== undefined;
  return {
    lost: renders.lost,
    adoption: (edit) => findAdoption(run, head, edit),
    baseAsDeployed: base && readsRevision ? () => asRevisionBefore(run, request, base) : undefined,
    caveats: (carried) => [...(renders.caveats ?? []), ...unseenValues(head, base, request.state.stored, carried)],
    facts: (state, stored) => gatherRenderFacts(run, { base, head }, state, stored),
    changedDefaults: base && (() => changedDefaults(run, base, head)),
    findings: (config, isFormer) => chartFindings(run, { base, head }, config, isFormer),
  };
}

async function produceSides(run: CatalogContext, request: ProductionRequest): Promise<Production> {
  const renders = await renderBothSides(run, request, request.state, request.context);
  const { baseFault } = renders;
  const base = renders.base instanceof ChartError ? renders.base : renders.base && outputOf(renders.base);
  if (renders.head instanceof ChartError) {
    const excuse = (await lacksLookedUp(run, renders.head, request.state)) ? undefined : renders.excuse;
    return { base, head: renders.head, baseFault, excuse, insight: {} };
  }
  const head = request.isAudit ? await renderAsDeployed(run, request.head.tree, renders.head, request) : renders.head;
  return { base, head: outputOf(head), baseFault, insight: insightOf(run, request, renders, head) };
}

export const helm: Producer = {
  produce: async (run, { tree, release }, context) => outputOf(await renderRelease(run, tree, release, context)),
  produceSides,
};
