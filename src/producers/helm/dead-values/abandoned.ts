// Finds overrides that the change leaves as they are, and that the new chart or subchart stops reading.

import { at, compare, isEmpty } from "../../../kube/json.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import { valueLeaves } from "../../../model/values-paths.ts";
import type { RenderTools } from "../../../render/engine.ts";
import type { Rendering } from "../../../render/render.ts";
import { code, listed } from "../../../text/phrases.ts";
import { Layers } from "../../../values/layers.ts";
import type { Candidate, DeadValues } from "./candidates.ts";
import { deadValueOf } from "./candidates.ts";
import { TemplateText } from "./causes.ts";
import { Experiments } from "./experiments.ts";
import { ReadingChange } from "./reading-change.ts";
import type { Marked } from "./trials.ts";
import { marked, sortOut, withoutShown } from "./trials.ts";

function untouchedOverrides(old: Layers, next: Layers): Candidate[] {
  return next.files.flatMap(({ file, values }, layer) => {
    if (layer === 0 || !file.gitId || file.standIns) return [];
    return [...valueLeaves(values)].flatMap(([path, value]) => {
      const isInForce = !next.isSet(path) && !next.overriding(layer, path) && !next.offSwitch(path);
      const isUntouched = compare(at(old.merged, ...path), value) === "same";
      return isInForce && isUntouched && !isEmpty(value) ? { path, value, earlier: undefined, file, layer } : [];
    });
  });
}

const subchartKeys = ({ request }: Rendering): string[] =>
  request.chart.metadata.dependencies.map(({ name, alias }) => alias ?? name);

async function sorted(
  tools: RenderTools,
  rendering: Rendering,
  candidates: Marked[],
): Promise<Record<"dead" | "budget-spent", Marked[]>> {
  const experiments = new Experiments(tools, rendering);
  const found: Record<"dead" | "budget-spent", Marked[]> = { dead: [], "budget-spent": [] };
  await sortOut(await withoutShown(candidates, experiments), experiments, found);
  return found;
}

export async function findAbandoned(tools: RenderTools, base: Rendering, head: Rendering): Promise<DeadValues> {
  const none = { dead: [], unchecked: [] };
  if (base.request.chart.digest === head.request.chart.digest || head.request.values.length < 2) return none;
  const change = new ReadingChange(new TemplateText(base.request), new TemplateText(head.request));
  const renamedKeys = subchartKeys(base).filter((key) => !subchartKeys(head).includes(key));
  const isSuspect = (path: ValuesPath): boolean => change.mayHaveLost(path) || renamedKeys.includes(path[0] ?? "");
  const { limits } = tools.engine;
  const overrides = Layers.read({ ...head.request, values: head.request.values.slice(1) }, limits);
  if (!overrides || ![...valueLeaves(overrides.merged)].some(([path]) => isSuspect(path))) return none;
  const old = Layers.read(base.request, limits);
  const next = Layers.read(head.request, limits);
  if (!old || !next) return none;

  const suspects = untouchedOverrides(old, next).filter(({ path }) => isSuspect(path) && !old.offSwitch(path));
  const onHead = await sorted(tools, head, suspects.map(marked));
  const onBase = await sorted(tools, base, onHead.dead);
  const untried = [...onHead["budget-spent"], ...onBase["budget-spent"]];
  const lost = onHead.dead.filter((candidate) => !onBase.dead.includes(candidate) && !untried.includes(candidate));
  const dead = lost.flatMap((candidate) => {
    const near = change.newPlaceOf(candidate.path, subchartKeys(head));
    // The value is at its new place already, or is the default there.
    const isCarriedOver =
      near !== undefined && compare(at(next.merged, ...near.split(".")), candidate.value) === "same";
    return isCarriedOver ? [] : deadValueOf(candidate, { kind: "abandoned", near });
  });
  const what = `whether the chart still reads ${listed(untried.map(({ path }) => code(path.join("."))))}`;
  return {
    dead,
    unchecked: untried.length > 0 ? [{ what, reason: "the budget of extra renders is spent (deadValueRenders)" }] : [],
  };
}
