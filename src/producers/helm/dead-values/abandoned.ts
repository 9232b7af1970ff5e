// Finds overrides that the change leaves as they are, and that the new chart or subchart stops reading.

import type { Limits } from "../../../config/operator.ts";
import { at, compare, isEmpty } from "../../../kube/json.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import { valueLeaves } from "../../../model/values-paths.ts";
import type { RenderTools } from "../../../render/engine.ts";
import type { Rendering } from "../../../render/render.ts";
import { code, listed } from "../../../text/phrases.ts";
import { Layers } from "../../../values/layers.ts";
import { declaredBy } from "../declared-values.ts";
import type { Candidate, DeadValues } from "./candidates.ts";
import { deadValueOf } from "./candidates.ts";
import { Experiments } from "./experiments.ts";
import { ReadingChange } from "./reading-change.ts";
import { TemplateText } from "./template-text.ts";
import type { Marked } from "./trials.ts";
import { marked, sortOut, withoutShown } from "./trials.ts";

/** A chart's own values.yaml overrides its dependencies' defaults. */
function untouchedOverrides(old: Layers, next: Layers, subcharts: string[]): Candidate[] {
  return next.files.flatMap(({ file, values }, layer) => {
    if (!file.gitId || file.standIns) return [];
    return [...valueLeaves(values)].flatMap(([path, value]) => {
      if (layer === 0 && !subcharts.includes(path[0] ?? "")) return [];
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

/** Those that the old render depends on and the new one does not, and those that no render was left for. */
async function confirmed(
  tools: RenderTools,
  { base, head }: Record<"base" | "head", Rendering>,
  suspects: Candidate[],
): Promise<Record<"lost" | "untried", Marked[]>> {
  const onHead = await sorted(tools, head, suspects.map(marked));
  const onBase = await sorted(tools, base, onHead.dead);
  const untried = [...onHead["budget-spent"], ...onBase["budget-spent"]];
  return { lost: onHead.dead.filter((it) => !onBase.dead.includes(it) && !untried.includes(it)), untried };
}

function readingChangeOf(base: Rendering, head: Rendering, limits: Limits): ReadingChange {
  const declared = { before: declaredBy(base.request.chart, limits), after: declaredBy(head.request.chart, limits) };
  return new ReadingChange(new TemplateText(base.request), new TemplateText(head.request), declared);
}

export async function findAbandoned(tools: RenderTools, base: Rendering, head: Rendering): Promise<DeadValues> {
  const none = { dead: [], unchecked: [] };
  if (base.request.chart.digest === head.request.chart.digest) return none;
  const subcharts = subchartKeys(head);
  if (head.request.values.length < 2 && subcharts.length === 0) return none;
  const { limits } = tools.engine;
  const old = Layers.read(base.request, limits);
  const next = Layers.read(head.request, limits);
  if (!old || !next) return none;
  const change = readingChangeOf(base, head, limits);
  const renamedKeys = subchartKeys(base).filter((key) => !subcharts.includes(key));
  const isSuspect = (path: ValuesPath): boolean => change.mayHaveLost(path) || renamedKeys.includes(path[0] ?? "");

  // What the new chart no longer declares is tried first and apart, so that vaguer suspects cannot use up its renders.
  const overrides = untouchedOverrides(old, next, subcharts).filter(({ path }) => !old.offSwitch(path));
  const undeclared = overrides.filter(({ path }) => change.isUndeclared(path));
  const others = overrides.filter(({ path }) => !change.isUndeclared(path) && isSuspect(path));
  const results = await Promise.all([undeclared, others].map((group) => confirmed(tools, { base, head }, group)));
  const left = results.flatMap((it) => it.untried);
  const untried = left.filter(({ path }) => !change.isPlainlyLost(path));
  const lost = [...results.flatMap((it) => it.lost), ...left.filter(({ path }) => change.isPlainlyLost(path))];
  const dead = lost.flatMap((candidate) => {
    const near = change.newPlaceOf(candidate.path, subcharts);
    // The value is at its new place already, or is the default there.
    const isCarriedOver =
      near !== undefined && compare(at(next.merged, ...near.split(".")), candidate.value) === "same";
    return isCarriedOver ? [] : { ...deadValueOf(candidate, { kind: "abandoned", near }), isChartDefault: false };
  });
  const what = `whether the chart still reads ${listed(untried.map(({ path }) => code(path.join("."))))}`;
  return {
    dead,
    unchecked: untried.length > 0 ? [{ what, reason: "the budget of extra renders is spent (deadValueRenders)" }] : [],
  };
}
