// Finds changed values that the render does not depend on, by rendering again with other values in their place.

import type { Json } from "../../kube/json.ts";
import { at, compare, isLeaf } from "../../kube/json.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import { valueLeaves } from "../../model/values-paths.ts";
import type { Workshop } from "../../render/engine.ts";
import type { Rendering } from "../../render/render.ts";
import type { DeadCause, DeadValue } from "../../rules/model/change.ts";
import { code, listed } from "../../text/phrases.ts";
import { Layers } from "../../values/layers.ts";
import { lineOf } from "../../values/lines.ts";
import type { Candidate } from "./candidates.ts";
import { changedValues, overriderOf } from "./candidates.ts";
import { TemplateText, whyDead } from "./causes.ts";
import type { Override } from "./experiments.ts";
import { Experiments } from "./experiments.ts";

export interface DeadValues {
  dead: DeadValue[];
  unchecked: Unchecked[];
}

interface Inquiry {
  base: Rendering;
  head: Rendering;
  old: Layers;
  layers: Layers;
  text: TemplateText;
  changed: Candidate[];
}

/** A candidate with another value of the same type, and the text by which that shows in a render. */
interface Marked extends Candidate {
  other: Json;
  mark?: string;
}

function marked(candidate: Candidate, index: number): Marked {
  const { value } = candidate;
  if (typeof value === "string") return { ...candidate, other: `${value}zq${index}qz`, mark: `zq${index}qz` };
  if (typeof value === "number") return { ...candidate, other: 41_017 + index, mark: String(41_017 + index) };
  return { ...candidate, other: typeof value === "boolean" ? !value : null };
}

const occurrences = (text: string, part: string): number => text.split(part).length - 1;

function showsInRender({ path, value }: Candidate, { base, head, layers, text, changed }: Inquiry): boolean {
  const literal = isLeaf(value) && typeof value !== "boolean" ? String(value) : "";
  if (literal.length < 3) return false;
  const isTelling = changed.filter((other) => JSON.stringify(other.value).includes(literal)).length === 1;
  const isKnown = text.mentions(path) || at(layers.files[0]?.values, ...path) !== undefined;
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
  if (changed.length !== 1 || head.probe || base.output === head.output) return false;
  const allElse = ({ request: { chart, set, postRenderers } }: Rendering): string => {
    const files = [...chart.files].filter(([path]) => path !== "values.yaml");
    return JSON.stringify([set, postRenderers, files.map(([path, content]) => path + content.toString("latin1"))]);
  };
  const dropsNone = [...valueLeaves(old.merged)].length <= [...valueLeaves(layers.merged)].length;
  return dropsNone && allElse(base) === allElse(head);
}

/** One render clears every value that shows in it. */
async function withoutShown(candidates: Marked[], experiments: Experiments): Promise<Marked[]> {
  const showable = candidates.filter(({ mark }) => mark);
  if (showable.length < 2) return candidates;
  const trial = await experiments.render(showable.map(({ path, other }) => [path, other]));
  return trial === "budget-spent" ? candidates : candidates.filter(({ mark }) => !mark || !trial.output.includes(mark));
}

/** They are dead if neither other values nor their earlier ones change the render. */
async function verdictOn(group: Marked[], experiments: Experiments): Promise<"dead" | "alive" | "budget-spent"> {
  const others = group.map(({ path, other }): Override => [path, other]);
  const earlier = group.map(({ path, earlier }): Override => [path, earlier ?? null]);
  for (const overrides of [others, earlier]) {
    const trial = await experiments.render(overrides);
    if (trial === "budget-spent") return trial;
    if (!trial.isSame) return "alive";
  }
  return "dead";
}

/** Tries a group at once, and halves it while something in it is alive. */
async function sortOut(
  group: Marked[],
  experiments: Experiments,
  found: Record<"dead" | "budget-spent", Marked[]>,
): Promise<void> {
  if (group.length === 0) return;
  const verdict = await verdictOn(group, experiments);
  if (verdict !== "alive") found[verdict].push(...group);
  else if (group.length > 1) {
    const middle = Math.floor(group.length / 2);
    await sortOut(group.slice(0, middle), experiments, found);
    await sortOut(group.slice(middle), experiments, found);
  }
}

function deadValueOf({ path, file, layer }: Candidate, cause: DeadCause): DeadValue {
  return {
    key: path.join("."),
    file: { path: file.path, line: lineOf(file, path) },
    isChartDefault: layer === 0,
    cause,
  };
}

async function byExperiment(workshop: Workshop, inquiry: Inquiry, candidates: Candidate[]): Promise<DeadValues> {
  const { head, layers, text } = inquiry;
  const experiments = new Experiments(workshop, head);
  const open = await withoutShown(candidates.map(marked), experiments);
  const causeOf = ({ path }: Candidate): DeadCause => whyDead(path, layers, text, head.request.chart.metadata);
  const suspects = open.filter((candidate) => {
    const cause = causeOf(candidate);
    return cause.kind !== "disabled" || cause.by !== undefined;
  });
  // In an unstable chart, a value may feed a field that is unknown anyway.
  const rest = head.probe ? [] : open.filter((candidate) => !suspects.includes(candidate));
  const found: Record<"dead" | "budget-spent", Marked[]> = { dead: [], "budget-spent": [] };
  for (const group of [suspects, ...rest.map((candidate) => [candidate])]) await sortOut(group, experiments, found);

  const untried = found["budget-spent"].map(({ path }) => code(path.join(".")));
  const reason = `the budget of ${workshop.engine.limits.deadValueRenders} extra renders is spent`;
  return {
    dead: found.dead.map((candidate) => deadValueOf(candidate, causeOf(candidate))),
    unchecked: untried.length > 0 ? [{ what: `whether ${listed(untried)} has an effect`, reason }] : [],
  };
}

export async function findDeadValues(workshop: Workshop, base: Rendering, head: Rendering): Promise<DeadValues> {
  const contents = ({ request }: Rendering): Buffer => Buffer.concat(request.values.map(({ content }) => content));
  if (contents(base).equals(contents(head))) return { dead: [], unchecked: [] };
  const old = Layers.read(base.request, workshop.engine.limits);
  const layers = Layers.read(head.request, workshop.engine.limits);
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
  const overridden: DeadValue[] = [];
  const open: Candidate[] = [];
  for (const candidate of inquiry.changed) {
    const cause = overriderOf(candidate, layers);
    if (cause) overridden.push(deadValueOf(candidate, cause));
    else if (needsExperiment(candidate, inquiry)) open.push(candidate);
  }
  const isSettled = open.length === 0 || explainsTheRender(inquiry);
  const { dead, unchecked } = isSettled ? { dead: [], unchecked: [] } : await byExperiment(workshop, inquiry, open);
  return { dead: [...overridden, ...dead], unchecked };
}
