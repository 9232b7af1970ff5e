// Renders base and head with the same stand-ins, and tells a fault of the change from a want of values.

import { deployerOf } from "../../model/deployers/registry.ts";
import type { Release, SuppliedValue } from "../../model/release.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import type { ValuesPath } from "../../model/values-paths.ts";
import { startsWithPath } from "../../model/values-paths.ts";
import type { ReleaseAt } from "../../releases/catalog.ts";
import type { CatalogContext } from "../../releases/catalog-context.ts";
import type { RenderContext } from "../../render/plan.ts";
import type { Rendering } from "../../render/render.ts";
import { RenderError, renderRelease } from "../../render/render.ts";
import { ChartError, describeChartError, InputError, orChartError } from "../../sources/errors.ts";
import type { State } from "../../sources/release-state.ts";
import { suppliedPathsOf } from "../../values/stand-ins.ts";
import type { BothSides } from "../producer.ts";
import { classifyStoredValues } from "./stored-values/classify.ts";
import { asSupplied } from "./stored-values/committed.ts";
import { withOverridesMarked } from "./stored-values/overridden.ts";
import type { Reusing } from "./stored-values/reuse.ts";
import { overOldValues, withReused } from "./stored-values/reuse.ts";
import { settleStrays } from "./stored-values/settle.ts";
import type { Weighed } from "./stored-values/weigh.ts";
import { withSupplied } from "./stored-values/with-supplied.ts";

type Result = Rendering | ChartError;

export interface Renders {
  base?: Result;
  head: Result;
  /** What kept base from being read at all. */
  baseFault?: InputError;
  /** Why head's failure to render is no fault of the change. */
  excuse?: string;
  lost?: Weighed["lost"];
  caveats?: Unchecked[];
}

const MOST_GUESSES = 30;

const hasUnknownLayers = (error: ChartError): boolean =>
  error instanceof RenderError && error.plan.unknownLayers.length > 0;

/** Whether the deploy may pass values that we know nothing of. */
function mayGetMoreValues({ source }: Release, error: ChartError): boolean {
  return !source.definition.describedIn || hasUnknownLayers(error);
}

/** The failure that shows a value which the deploy must be passing already. */
function oldDemand({ base, head }: Renders, release: Release, hasGuessed: boolean): ChartError | undefined {
  const isOnBothSides = base instanceof ChartError && base.wantsValues && (hasGuessed || head instanceof ChartError);
  if (isOnBothSides && mayGetMoreValues(release, base)) return base;
  if (!(head instanceof ChartError) || !head.wantsValues) return undefined;
  const isNewGuess = !base && release.source.definition.isGuessed === true;
  return isNewGuess || hasUnknownLayers(head) ? head : undefined;
}

function excuseFor(renders: Renders, release: Release, isCommandKnown = false): string | undefined {
  const { base, head } = renders;
  if (!(head instanceof ChartError)) return undefined;
  const cause = describeChartError(head);
  if (head.readsLookup && deployerOf(release).render.asUpgrade)
    return `it renders only with what \`lookup\` finds in the cluster (${cause})`;
  if (head.wantsValues && !isCommandKnown && oldDemand(renders, release, false)) {
    return `it needs values that no file holds (${cause}); name its values files in the configuration, or what the deploy passes under \`supplied\``;
  }
  const failsAlike = base instanceof ChartError && base.message === head.message && base.file?.path === head.file?.path;
  const standIns = head instanceof RenderError ? suppliedPathsOf(head.plan.request) : [];
  if (!failsAlike || !(standIns.length > 0 || hasUnknownLayers(head))) return undefined;
  const isStoodIn = (wanted: ValuesPath): boolean => standIns.some((path) => path[0] === wanted[0]);
  if (isCommandKnown && head.wantedValues.length > 0 && !head.wantedValues.some(isStoodIn)) return undefined;
  return `neither side renders without the values that the deploy supplies (${cause}); give samples of them under \`supplied\``;
}

/** For each side, the values that it is given beside those that it declares. */
type MoreValues = Record<"base" | "head", SuppliedValue[]>;
type RenderSides = (more: MoreValues) => Promise<Renders>;

async function renderWith(
  render: (side: ReleaseAt, more: SuppliedValue[]) => Promise<Result>,
  sides: { base?: Reusing; head: Reusing },
  more: MoreValues,
): Promise<Renders> {
  let baseFault: InputError | undefined;
  // Whatever keeps base from rendering, such as a chart repository that is gone, head may be what mends it.
  const asChartError = (error: unknown): ChartError => {
    if (!(error instanceof InputError)) throw error;
    baseFault = error;
    return new ChartError(error.message);
  };
  const renderingBase = sides.base && render(sides.base, more.base).catch(asChartError);
  const renderHead = async (): Promise<Result> => {
    const { tree, release, reusesFiles } = sides.head;
    const old = reusesFiles ? await renderingBase : undefined;
    if (!old || old instanceof ChartError) return render(sides.head, more.head);
    return render({ tree, release: overOldValues(release, old) }, more.head);
  };
  const [base, head] = await Promise.all([renderingBase, renderHead()]);
  return { base, head, baseFault };
}

/** Supplies what the chart demands on both sides, one value after another. */
async function renderGuessing(
  render: RenderSides,
  release: Release,
  known: SuppliedValue[],
): Promise<{ renders: Renders; guessed: SuppliedValue[] }> {
  const guessed: SuppliedValue[] = [];
  for (let guesses = 0; ; guesses++) {
    const supplied = [...known, ...guessed];
    const isNew = (path: ValuesPath): boolean => !supplied.some((it) => startsWithPath(it.path, path));
    const renders = await render({ base: supplied, head: supplied });
    const wanted = oldDemand(renders, release, guesses > 0)?.wantedValues.filter(isNew) ?? [];
    if (wanted.length === 0 || guesses === MOST_GUESSES) return { renders, guessed };
    guessed.push(...wanted.map((path) => ({ path, isGuessed: true })));
  }
}

export async function renderBothSides(
  run: CatalogContext,
  sides: BothSides,
  state: State,
  context: RenderContext,
): Promise<Renders> {
  const { stored } = state;
  const { release } = sides.head;
  const committed = sides.base ?? sides.head;
  const marked =
    stored && state.source === "snapshot" ? await withOverridesMarked(run, committed, stored, context) : stored;
  const values = await classifyStoredValues(run, committed, marked);
  const last = { committed, state, context, values };
  const reusing = {
    base: sides.base && (await withReused(run, sides.base, last)),
    head: await withReused(run, sides.head, last),
  };
  const renderSide = (side: ReleaseAt, more: SuppliedValue[]): Promise<Result> =>
    orChartError(renderRelease(run, side.tree, withSupplied(side.release, more, stored), context));
  const render: RenderSides = (more) => renderWith(renderSide, reusing, more);
  const strays = values.strays.map(({ value }) => asSupplied(value));
  // A demand that neither a known command nor the stored values meet is one that the deploy fails on.
  const guess = values.isCommandKnown
    ? undefined
    : await renderGuessing(render, release, [...values.supplied, ...strays]);
  if (guess && strays.length === 0) return { ...guess.renders, excuse: excuseFor(guess.renders, release) };

  const supplied = [...values.supplied, ...(guess?.guessed ?? [])];
  const settled = await settleStrays(run, { sides, state, values }, (kept) =>
    render({ base: [...supplied, ...kept.base], head: [...supplied, ...kept.head] }),
  );
  return { ...settled, excuse: excuseFor(settled, release, values.isCommandKnown) };
}
