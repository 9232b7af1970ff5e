// Gathers what only rendering can tell about an upgrade.

import { deployerOf } from "../../../model/deployers/registry.ts";
import type { CatalogContext } from "../../../releases/catalog-context.ts";
import { dependencyStepOf } from "../../../render/plan.ts";
import type { Rendering } from "../../../render/render.ts";
import type { RenderFacts } from "../../../rules/model/render-facts.ts";
import { NO_RENDER_FACTS } from "../../../rules/model/render-facts.ts";
import type { Chart } from "../../../sources/chart/assemble.ts";
import type { State } from "../../../sources/release-state.ts";
import type { StoredRelease } from "../../../sources/state.ts";
import { code } from "../../../text/phrases.ts";
import type { Refusal } from "../../../upgrade/refusal.ts";
import type { BothFacts } from "../../producer.ts";
import { changedDefinitions, unappliedDefinitions } from "./crds-folder.ts";
import type { GuardVerdict } from "./lookup-guard.ts";
import { checkLookupGuards } from "./lookup-guard.ts";
import { findMangled } from "./mangled.ts";
import { findRandomNames } from "./random-names.ts";
import { recordRefusal } from "./record-size.ts";
import { findRegenerated } from "./regenerated.ts";

function lockRefusal({ request, release }: Rendering): Refusal | undefined {
  const path = request.chart.staleLock;
  if (!path) return undefined;
  const detail = `has a ${code(path)} that is out of step with Chart.yaml, which \`helm dependency build\` refuses`;
  const doubt = dependencyStepOf(release) === "unknown" ? "unknown-step" : undefined;
  return { reason: "stale-lock", path: [], detail, file: { path }, doubt };
}

async function factsOf(
  run: CatalogContext,
  rendering: Rendering,
  earlier: Chart | undefined,
  stored: StoredRelease,
): Promise<RenderFacts> {
  const { limits, reader } = run.engine;
  const keepsRecord = deployerOf(rendering.release).state === "helm-record";
  const { release, request } = rendering;
  const appliesCrds = deployerOf(release).crds === "creates" && !release.source.options.skipsCrds;
  const [regenerated, tooLarge] = await Promise.all([
    findRegenerated(run, rendering),
    keepsRecord ? recordRefusal(rendering, limits) : undefined,
  ]);
  return {
    regenerated,
    mangled: findMangled(rendering, limits),
    randomNames: findRandomNames(rendering),
    refusals: [tooLarge, lockRefusal(rendering)].flatMap((refusal) => refusal ?? []),
    unapplied: unappliedDefinitions(rendering, earlier, stored.objects, reader),
    changedCrds: earlier && appliesCrds ? changedDefinitions(earlier, request.chart, reader) : [],
  };
}

/** `stored` is the stored release, or what stands in for it. */
export async function gatherRenderFacts(
  run: CatalogContext,
  { base, head }: { base?: Rendering; head: Rendering },
  state: State,
  stored: StoredRelease,
): Promise<BothFacts> {
  const earlier = base?.request.chart;
  const [onBase, onHead, guard] = await Promise.all([
    base ? factsOf(run, base, earlier, stored) : NO_RENDER_FACTS,
    factsOf(run, head, earlier, stored),
    checkLookupGuards(run, head, state),
  ]);
  // Base is asked only to learn whose fault a failure is.
  const baseGuard = base && guard.refusal ? await checkLookupGuards(run, base, state) : {};
  const withGuard = (facts: RenderFacts, { refusal }: GuardVerdict): RenderFacts =>
    refusal ? { ...facts, refusals: [...facts.refusals, refusal] } : facts;
  return {
    base: withGuard(onBase, baseGuard),
    head: withGuard(onHead, guard),
    unchecked: guard.unchecked ? [guard.unchecked] : [],
  };
}
