// What Helm keeps of the last revision: under `--reuse-values` and `--reset-then-reuse-values`, or given no values.

import type { Release, SuppliedValue, ValuesLayer } from "../../../model/release.ts";
import type { ReleaseAt } from "../../../releases/catalog.ts";
import type { CatalogContext } from "../../../releases/catalog-context.ts";
import type { RenderContext } from "../../../render/plan.ts";
import { planRender } from "../../../render/plan.ts";
import type { Rendering } from "../../../render/render.ts";
import { asInputFault } from "../../../sources/errors.ts";
import type { State } from "../../../sources/release-state.ts";
import type { StoredValues } from "./classify.ts";
import { asSupplied, CommittedValues } from "./committed.ts";
import type { OldDefaults } from "./old-defaults.ts";
import { oldDefaults } from "./old-defaults.ts";

/** The release as it is deployed, and all that is known of its values. */
export interface LastRevision {
  committed: ReleaseAt;
  state: State;
  context: RenderContext;
  values: StoredValues;
}

/** A side, with what it keeps of the last revision. */
export interface Reusing extends ReleaseAt {
  /** What the committed side's files set lies beneath its own values. */
  reusesFiles: boolean;
}

async function keptDefaults(
  run: CatalogContext,
  { committed, context, state }: LastRevision,
): Promise<OldDefaults | undefined> {
  // The render of that side reports the same fault.
  const plan = await planRender(run, committed.tree, committed.release, context).catch(asInputFault);
  return plan instanceof Error ? undefined : oldDefaults(plan.request.chart, state.stored?.defaults, run.engine.limits);
}

/** Whether the deploy may pass values that no commit shows. */
function getsMoreValues({ isCommandKnown, supplied, strays }: StoredValues): boolean {
  return !isCommandKnown && (supplied.length > 0 || strays.some(({ isLikelyLost }) => !isLikelyLost));
}

export async function withReused(run: CatalogContext, side: ReleaseAt, last: LastRevision): Promise<Reusing> {
  const { source } = side.release;
  const isFirstInstall = last.state.facts !== undefined && !last.state.stored;
  if (isFirstInstall) return { ...side, reusesFiles: false };
  const own = await CommittedValues.read(run, side);
  const isGivenNone = own.leavesValuesAsTheyAre && !getsMoreValues(last.values);
  if (source.options.reuses === "nothing" && !isGivenNone) return { ...side, reusesFiles: false };

  const defaults = source.options.reuses === "values-and-defaults" ? await keptDefaults(run, last) : undefined;
  const onBase = await CommittedValues.read(run, last.committed);
  const staleDefaults = defaults?.differing.filter(({ path }) => !onBase.covers(path)) ?? [];
  const stored = [...staleDefaults, ...last.values.unaccounted].map(asSupplied);
  const reused = [...stored, ...last.committed.release.source.supplied]
    .filter(({ path }) => !own.covers(path))
    .map((value): SuppliedValue => ({ ...value, isReused: true }));
  const supplied = [...reused, ...source.supplied];
  const release = { ...side.release, source: { ...source, supplied, keptDefaults: defaults?.text } };
  return { tree: side.tree, release, reusesFiles: !onBase.leavesValuesAsTheyAre };
}

/** What base sets lies beneath what head does. */
export function overOldValues(head: Release, base: Rendering): Release {
  const files = base.request.values.slice(1).filter(({ standIns }) => !standIns?.isWhole);
  const reused = files.map(({ content }): ValuesLayer => ({ kind: "inline", path: "", text: content.toString() }));
  const set = [...base.request.set, ...head.source.set];
  return { ...head, source: { ...head.source, values: [...reused, ...head.source.values], set } };
}
