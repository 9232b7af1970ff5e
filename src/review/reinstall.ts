// A deploy that uninstalls its release first deletes all that the release holds, and then meets no old object.

import type { KubeObject } from "../kube/object.ts";
import { indexById, titleOf } from "../kube/object.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Effects } from "../report/report.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import { NO_EFFECTS } from "./effects.ts";

/** What goes when the release is uninstalled. */
export function uninstalledBy({ release, before, deployed }: Scenario): KubeObject[] {
  const { keep } = deployerOf(release);
  const owned = [...deployed.stored.values()].map((object) => before.get(object.id) ?? object);
  return owned.filter((object) => !keep.survivesRemoval(object));
}

const OF_AN_UPDATE = ["immutable", "conflict"];

export function asReinstall(scenario: Scenario, usual: Effects): { scenario: Scenario; effects: Effects } {
  const gone = indexById(uninstalledBy(scenario));
  const refusals = scenario.refusals.filter(
    ({ reason, object }) => !OF_AN_UPDATE.includes(reason) || !gone.has(object?.id ?? ""),
  );
  const remade = [...scenario.rendered.values()].filter(({ id }) => gone.has(id) || !scenario.before.has(id));
  return {
    scenario: { ...scenario, refusals },
    effects: {
      ...NO_EFFECTS,
      hooks: usual.hooks,
      created: remade.map(titleOf),
      deleted: [...gone.values()].map(titleOf),
    },
  };
}
