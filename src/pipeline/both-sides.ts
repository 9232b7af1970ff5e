import type { Release } from "../model/release.ts";
import type { RenderContext } from "../render/plan.ts";
import type { Rendering } from "../render/render.ts";
import { renderRelease } from "../render/render.ts";
import { ChartError, describeChartError, InputError, orChartError } from "../sources/errors.ts";
import type { Tree } from "../sources/git/tree.ts";
import type { Run } from "./run.ts";
import type { State } from "./state.ts";

export interface ReleaseAt {
  release: Release;
  tree: Tree;
}

export interface Renders {
  base?: Rendering | ChartError;
  head: Rendering | ChartError;
  /** What kept base from being read at all. */
  baseFault?: InputError;
  /** Why head's failure to render is no fault of the change. */
  excuse?: string;
}

export async function renderBothSides(
  run: Run,
  sides: { base?: ReleaseAt; head: ReleaseAt },
  _state: State,
  context: RenderContext,
): Promise<Renders> {
  let baseFault: InputError | undefined;
  const render = ({ tree, release }: ReleaseAt): Promise<Rendering | ChartError> =>
    orChartError(renderRelease(run, tree, release, context));
  // Whatever keeps base from rendering, such as a chart repository that is gone, head may be what mends it.
  const asChartError = (error: unknown): ChartError => {
    if (!(error instanceof InputError)) throw error;
    baseFault = error;
    return new ChartError(error.message);
  };
  const [base, head] = await Promise.all([sides.base && render(sides.base).catch(asChartError), render(sides.head)]);
  const { definition, values } = sides.head.release.source;
  const isOurGuess = definition.by === "convention" && values.length === 0;
  const excuse =
    isOurGuess && head instanceof ChartError && head.wantsValues && base instanceof ChartError && base.wantsValues
      ? `its defaults do not render (${describeChartError(head)}); name its values files in the configuration`
      : undefined;
  return { base, head, baseFault, excuse };
}
