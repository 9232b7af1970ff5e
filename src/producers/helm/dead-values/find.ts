// Finds changed values that the render does not depend on, by rendering again with other values in their place.

import { isDeepStrictEqual } from "node:util";
import { at, compare, isLeaf } from "../../../kube/json.ts";
import { oncePer } from "../../../kube/memo.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import { valueLeaves } from "../../../model/values-paths.ts";
import type { RenderTools } from "../../../render/engine.ts";
import type { Rendering } from "../../../render/render.ts";
import type { DeadCause } from "../../../rules/model/change.ts";
import { code, listed } from "../../../text/phrases.ts";
import { Layers } from "../../../values/layers.ts";
import { findAbandoned } from "./abandoned.ts";
import type { Candidate, DeadValues } from "./candidates.ts";
import { changedValues, deadValueOf, overriderOf } from "./candidates.ts";
import { whyDead } from "./causes.ts";
import { Experiments } from "./experiments.ts";
import { passedOverDefaults, reusedValues } from "./reused.ts";
import { isSwallowed } from "./swallowed.ts";
import { TemplateText } from "./template-text.ts";
import type { Marked } from "./trials.ts";
import { marked, sortOut, withoutShown } from "./trials.ts";

interface Inquiry {
  base: Rendering;
  head: Rendering;
  old: Layers;
  layers: Layers;
  text: TemplateText;
  changed: Candidate[];
}

const occurrences = (text: string, part: string): number => text.split(part).length - 1;

/** Each look goes through the whole render. Past so many changed values, one more render is quicker. */
const MOST_LOOKED_FOR = 100;

function showsInRender({ path, value }: Candidate, { base, head, layers, text, changed }: Inquiry): boolean {
  const literal = isLeaf(value) && typeof value !== "boolean" ? String(value) : "";
  if (literal.length < 3 || changed.length > MOST_LOOKED_FOR) return false;
  const isTelling = changed.filter((other) => JSON.stringify(other.value).includes(literal)).length === 1;
  const isKnown = at(layers.files[0]?.values, ...path) !== undefined || text.mentions(path);
  return isTelling && isKnown && occurrences(head.output, literal) > occurrences(base.output, literal);
}

function needsExperiment(candidate: Candidate, inquiry: Inquiry): boolean {
  const { path, layer, value, earlier } = candidate;
  const isNewOption = layer === 0 && earlier === undefined && inquiry.text.mentions(path);
  if (isNewOption || inquiry.layers.overriding(layer, path) || compare(earlier, value) === "same") return false;
  return !showsInRender(candidate, inquiry);
}

/** Whether one value is all that changed, and the render changed with it. */
function explainsTheRender({ base, head, old, layers, changed }: Inquiry): boolean {
  const [only] = changed;
  if (!only || changed.length > 1 || head.probe || base.output === head.output) return false;
  const allElse = ({ request: { chart, set, postRenderers } }: Rendering): string => {
    const files = [...chart.files].filter(([path]) => path !== "values.yaml");
    return JSON.stringify([set, postRenderers, files.map(([path, content]) => path + content.toString("latin1"))]);
  };
  // A key that is mistyped also gives way to the chart's default.
  const keepsOthers = [...valueLeaves(old.merged)].every(
    ([path, value]) => isDeepStrictEqual(path, only.path) || compare(at(layers.merged, ...path), value) === "same",
  );
  return keepsOthers && allElse(base) === allElse(head);
}

async function byExperiment(
  tools: RenderTools,
  inquiry: Inquiry,
  candidates: Candidate[],
  experiments: Experiments,
): Promise<DeadValues> {
  const { head, layers, text } = inquiry;
  const causeAt = oncePer((path: ValuesPath) => whyDead(path, layers, text, head.request.chart.metadata));
  const causeOf = ({ path }: Candidate): DeadCause => causeAt(path);
  // A chart's own default is there for releases that use the feature.
  const isWorthTrying = (candidate: Candidate): boolean =>
    candidate.layer > 0 || !["disabled", "outranked"].includes(causeOf(candidate).kind);
  const tried = candidates.length > MOST_LOOKED_FOR ? candidates : candidates.filter(isWorthTrying);
  const open = (await withoutShown(tried.map(marked), experiments)).filter(isWorthTrying);
  const isSuspect = (candidate: Candidate): boolean => {
    const cause = causeOf(candidate);
    return cause.kind !== "disabled" || cause.by !== undefined;
  };
  const suspects = open.filter(isSuspect);
  // In an unstable chart, a value may feed a field that is unknown anyway.
  const rest = head.probe ? [] : open.filter((candidate) => !isSuspect(candidate));
  const found: Record<"dead" | "budget-spent", Marked[]> = { dead: [], "budget-spent": [] };
  for (const group of [suspects, ...rest.map((candidate) => [candidate])]) await sortOut(group, experiments, found);

  const untried = found["budget-spent"].map(({ path }) => code(path.join(".")));
  const reason = `the budget of ${tools.engine.limits.deadValueRenders} extra renders is spent`;
  return {
    dead: found.dead.map((candidate) => deadValueOf(candidate, causeOf(candidate))),
    unchecked: untried.length > 0 ? [{ what: `whether ${listed(untried)} has an effect`, reason }] : [],
  };
}

async function findAmongChanged(tools: RenderTools, base: Rendering, head: Rendering): Promise<DeadValues> {
  const [before, after] = [base.request.values, head.request.values];
  const isSame =
    before.length === after.length && before.every(({ content }, index) => after[index]?.content.equals(content));
  if (isSame) return { dead: [], unchecked: [] };
  const old = Layers.read(base.request, tools.engine.limits);
  const layers = Layers.read(head.request, tools.engine.limits);
  if (!old || !layers)
    return { dead: [], unchecked: [{ what: "dead values", reason: "a values file could not be parsed" }] };

  const inquiry = {
    base,
    head,
    old,
    layers,
    text: new TemplateText(head.request),
    changed: changedValues(old, layers),
  };
  const explained = reusedValues(old, layers, head.release.source);
  const experiments = new Experiments(tools, head);
  const open: Candidate[] = [];
  for (const candidate of inquiry.changed) {
    const cause = overriderOf(candidate, layers);
    const isNewDefault = candidate.layer === 0 && at(old.files[0]?.values, ...candidate.path) === undefined;
    // A new option's default is there for those who do not set it.
    if (cause && isNewDefault) continue;
    if (cause) explained.push(deadValueOf(candidate, cause));
    else if (await isSwallowed(candidate, inquiry.text, layers, experiments))
      explained.push(deadValueOf(candidate, { kind: "swallowed" }));
    else if (needsExperiment(candidate, inquiry)) open.push(candidate);
  }
  const isSettled = open.length === 0 || explainsTheRender(inquiry);
  const { dead, unchecked } = isSettled
    ? { dead: [], unchecked: [] }
    : await byExperiment(tools, inquiry, open, experiments);
  return { dead: [...explained, ...dead], unchecked };
}

export async function findDeadValues(tools: RenderTools, base: Rendering, head: Rendering): Promise<DeadValues> {
  const found = await Promise.all([findAmongChanged(tools, base, head), findAbandoned(tools, base, head)]);
  const passedOver = passedOverDefaults(base, head, tools.engine.limits);
  return {
    dead: [...passedOver, ...found.flatMap(({ dead }) => dead)],
    unchecked: found.flatMap(({ unchecked }) => unchecked),
  };
}
