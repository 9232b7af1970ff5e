import { isEmpty } from "../kube/json.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Release, ValuesLayer } from "../model/release.ts";
import { tryParseValues } from "../model/values-paths.ts";
import type { Rendering } from "../render/render.ts";
import { RenderError } from "../render/render.ts";
import { ChartError } from "../sources/errors.ts";

type Result = Rendering | ChartError;

function withOldValues(head: Release, base: Rendering, reuses: "values" | "values-and-defaults"): Release {
  const files = base.request.values.slice(reuses === "values" ? 1 : 0).filter(({ standIns }) => !standIns?.isWhole);
  const reused = files.map(({ content }): ValuesLayer => ({ kind: "inline", path: "", text: content.toString() }));
  const set = [...base.request.set, ...head.source.set];
  return { ...head, source: { ...head.source, values: [...reused, ...head.source.values], set } };
}

/** Whether `helm upgrade` keeps the last values when it is given none. A guessed deploy probably passes some. */
export function reusesWhenGivenNone(release: Release): boolean {
  const { options, definition } = release.source;
  return deployerOf(release).runsByHand && !options.resetsValues && definition.by !== "convention";
}

function isGivenNothing(result: Result, limits: YamlLimits): boolean {
  const plan = result instanceof RenderError ? result.plan : result;
  if (plan instanceof ChartError || plan.unknownLayers.length > 0 || plan.request.set.length > 0) return false;
  return plan.request.values.slice(1).every(({ content }) => {
    const values = tryParseValues(content, limits);
    return values !== undefined && isEmpty(values);
  });
}

/** With `--reuse-values` and the like, or given no values at all, what base sets lies beneath what head does. */
export async function renderOverOldValues(
  head: Release,
  renderingBase: Promise<Result> | undefined,
  render: (release: Release) => Promise<Result>,
  limits: YamlLimits,
): Promise<Result> {
  const { reuses } = head.source.options;
  const plain = reuses === "nothing" ? await render(head) : undefined;
  if (plain && !(reusesWhenGivenNone(head) && isGivenNothing(plain, limits))) return plain;
  const base = await renderingBase;
  if (!base || base instanceof ChartError || (plain && isGivenNothing(base, limits))) return plain ?? render(head);
  return render(withOldValues(head, base, reuses === "nothing" ? "values" : reuses));
}
