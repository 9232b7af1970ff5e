import { agreement, type Layer, sameSource } from "../../kube/environment.ts";
import type { Sameness } from "../../kube/hidden.ts";
import { compare } from "../../kube/json.ts";
import type { ObjectRef } from "../../kube/object.ts";
import { environmentAt, type RunningContainer, type Scenario } from "./scenario.ts";

export interface Shadow {
  name: string;
  winner: Layer;
  hidden: Layer & { source: ObjectRef };
  /** False where one `envFrom` source merely follows another. */
  isInline: boolean;
  verdict: Sameness;
}

export function* shadowsIn({ environment }: RunningContainer): Generator<Shadow> {
  for (const [name, layers] of environment.variables) {
    const winner = layers.at(-1);
    const hidden = winner && layers.findLast((layer) => !layer.inline && !sameSource(layer, winner));
    if (!hidden?.source || !winner) continue;
    const top = layers.findLast((layer) => !layer.inline);
    const isInline = winner.inline && top === hidden;
    yield { name, winner, hidden: { ...hidden, source: hidden.source }, isInline, verdict: agreement(winner, hidden) };
  }
}

/** Whether this upgrade, or failing that this pull request, gives the hidden key a new value. */
export function isHiddenValueEdited(
  scenario: Scenario,
  { workload, container }: RunningContainer,
  shadow: Shadow,
): boolean {
  const against = (from: Scenario, moment: "before" | "after"): Sameness => {
    const environment = environmentAt(from, moment, workload.id, container.name);
    const earlier = environment?.variables.get(shadow.name)?.findLast((layer) => !layer.inline);
    return environment ? compare(earlier?.value, shadow.hidden.value) : "same";
  };
  const verdict = against(scenario, "before");
  return (verdict === "unknown" && scenario.baseline ? against(scenario.baseline, "after") : verdict) === "different";
}
