// Renders base and head with the same stand-ins, and tells a fault of the change from a want of values.

import type { Release } from "../model/release.ts";
import type { ValuesPath } from "../model/values-paths.ts";
import { startsWithPath } from "../model/values-paths.ts";
import type { ReleaseAt } from "../releases/catalog.ts";
import type { RenderContext } from "../render/plan.ts";
import type { Rendering } from "../render/render.ts";
import { RenderError, renderRelease } from "../render/render.ts";
import { ChartError, describeChartError, InputError, orChartError } from "../sources/errors.ts";
import { suppliedPathsOf } from "../values/stand-ins.ts";
import { learnSupplied, withSupplied } from "./learn-supplied.ts";
import { renderOverOldValues } from "./reused-values.ts";
import type { Run } from "./run.ts";
import type { State } from "./state.ts";

export interface BothSides {
  base?: ReleaseAt;
  head: ReleaseAt;
}

type Result = Rendering | ChartError;

export interface Renders {
  base?: Result;
  head: Result;
  /** What kept base from being read at all. */
  baseFault?: InputError;
  /** Why head's failure to render is no fault of the change. */
  excuse?: string;
}

const MOST_GUESSES = 30;

const hasUnknownLayers = (error: ChartError): boolean =>
  error instanceof RenderError && error.plan.unknownLayers.length > 0;

/** Whether the deploy may pass values that we know nothing of. */
function mayGetMoreValues({ source }: Release, error: ChartError): boolean {
  const isDescribed = source.definition.by === "configuration" || source.definition.by === "flags";
  return !isDescribed || hasUnknownLayers(error);
}

/** The failure that shows a value which the deploy must be passing already. */
function oldDemand({ base, head }: Renders, release: Release, hasGuessed: boolean): ChartError | undefined {
  const isOnBothSides = base instanceof ChartError && base.wantsValues && (hasGuessed || head instanceof ChartError);
  if (isOnBothSides && mayGetMoreValues(release, base)) return base;
  if (!(head instanceof ChartError) || !head.wantsValues) return undefined;
  const isNewGuess = !base && release.source.definition.by === "convention";
  return isNewGuess || hasUnknownLayers(head) ? head : undefined;
}

function excuseFor(renders: Renders, release: Release): string | undefined {
  const { base, head } = renders;
  if (!(head instanceof ChartError)) return undefined;
  const cause = describeChartError(head);
  if (head.wantsValues && oldDemand(renders, release, false)) {
    return `it needs values that no file holds (${cause}); name its values files in the configuration, or what the deploy passes under \`supplied\``;
  }
  const failsAlike = base instanceof ChartError && base.message === head.message && base.file?.path === head.file?.path;
  const hasStandIns = head instanceof RenderError && suppliedPathsOf(head.plan.request).length > 0;
  if (!failsAlike || !(hasStandIns || hasUnknownLayers(head))) return undefined;
  return `neither side renders without the values that the deploy supplies (${cause}); give samples of them under \`supplied\``;
}

async function renderWith(run: Run, render: (side: ReleaseAt) => Promise<Result>, sides: BothSides): Promise<Renders> {
  let baseFault: InputError | undefined;
  // Whatever keeps base from rendering, such as a chart repository that is gone, head may be what mends it.
  const asChartError = (error: unknown): ChartError => {
    if (!(error instanceof InputError)) throw error;
    baseFault = error;
    return new ChartError(error.message);
  };
  const renderingBase = sides.base && render(sides.base).catch(asChartError);
  const { tree, release } = sides.head;
  const renderHead = (it: Release): Promise<Result> => render({ tree, release: it });
  const renderingHead = renderOverOldValues(release, renderingBase, renderHead, run.engine.limits);
  const [base, head] = await Promise.all([renderingBase, renderingHead]);
  return { base, head, baseFault };
}

export async function renderBothSides(
  run: Run,
  sides: BothSides,
  { stored }: State,
  context: RenderContext,
  onRendered?: (rendering: Rendering) => void,
): Promise<Renders> {
  const supplied = await learnSupplied(run, sides.base ?? sides.head, stored);
  const render = async ({ tree, release }: ReleaseAt): Promise<Result> => {
    const result = await orChartError(renderRelease(run, tree, withSupplied(release, supplied, stored), context));
    if (!(result instanceof ChartError)) onRendered?.(result);
    return result;
  };
  const isNew = (path: ValuesPath): boolean => !supplied.some((known) => startsWithPath(known.path, path));
  for (let guesses = 0; ; guesses++) {
    const renders = await renderWith(run, render, sides);
    const wanted = oldDemand(renders, sides.head.release, guesses > 0)?.wantedValues.filter(isNew) ?? [];
    if (wanted.length === 0 || guesses === MOST_GUESSES)
      return { ...renders, excuse: excuseFor(renders, sides.head.release) };
    supplied.push(...wanted.map((path) => ({ path, isGuessed: true })));
  }
}
