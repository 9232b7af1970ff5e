import type { Release, ValuesLayer } from "../model/release.ts";
import type { Rendering } from "../render/render.ts";
import { ChartError } from "../sources/errors.ts";

/** With `--reuse-values` and the like, what base sets lies beneath what head does. */
export function withReusedValues(head: Release, base: Rendering | ChartError | undefined): Release {
  const { reuses } = head.source.options;
  if (reuses === "nothing" || !base || base instanceof ChartError) return head;
  const files = base.request.values.slice(reuses === "values" ? 1 : 0).filter(({ standIns }) => !standIns?.isWhole);
  const reused = files.map(({ content }): ValuesLayer => ({ kind: "inline", path: "", text: content.toString() }));
  const set = [...base.request.set, ...head.source.set];
  return { ...head, source: { ...head.source, values: [...reused, ...head.source.values], set } };
}
