// Sorts values into those that a render depends on and those that it does not, in few renders.

import type { Json } from "../../../kube/json.ts";
import { append } from "../../../kube/json.ts";
import type { Candidate } from "./candidates.ts";
import type { Experiments, Override } from "./experiments.ts";

/** A candidate with another value of the same type, and the text by which that shows in a render. */
export interface Marked extends Candidate {
  other: Json;
  mark?: string;
}

export function marked(candidate: Candidate, index: number): Marked {
  const { value } = candidate;
  if (typeof value === "string") return { ...candidate, other: `${value}zq${index}qz`, mark: `zq${index}qz` };
  if (typeof value === "number") return { ...candidate, other: 41_017 + index, mark: String(41_017 + index) };
  return { ...candidate, other: typeof value === "boolean" ? !value : null };
}

/** One render clears every value that shows in it. */
export async function withoutShown(candidates: Marked[], experiments: Experiments): Promise<Marked[]> {
  const showable = candidates.filter(({ mark }) => mark);
  if (showable.length < 2) return candidates;
  const trial = await experiments.render(showable.map(({ path, other }) => [path, other]));
  if (trial === "budget-spent") return candidates;
  const shown = new Set(trial.output.match(/zq\d+qz|\d{5}\d?/g));
  return candidates.filter(({ mark }) => !mark || !shown.has(mark));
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
export async function sortOut(
  group: Marked[],
  experiments: Experiments,
  found: Record<"dead" | "budget-spent", Marked[]>,
): Promise<void> {
  if (group.length === 0) return;
  const verdict = await verdictOn(group, experiments);
  if (verdict !== "alive") append(found[verdict], group);
  else if (group.length > 1) {
    const middle = Math.floor(group.length / 2);
    await sortOut(group.slice(0, middle), experiments, found);
    await sortOut(group.slice(middle), experiments, found);
  }
}
