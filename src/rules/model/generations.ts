// A generated ConfigMap or Secret under a new hash is still the same object to a reviewer.

import { generatorOf, isGenerated } from "../../kube/generated.ts";
import { groupBy } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { referencesOf } from "../../kube/references.ts";
import { hasManifests } from "../../model/manifests.ts";
import type { Scenario } from "./scenario.ts";
import { remembered } from "./scenario.ts";

/** The current generation, by the id of each older one that is deployed. */
export const newerGenerations = remembered(({ release, rendered, deployed }): Map<string, KubeObject> => {
  if (!hasManifests(release)) return new Map();
  const current = groupBy([...rendered.values()].filter(isGenerated), generatorOf);
  const older = [...deployed.stored.values()].filter((object) => isGenerated(object) && !rendered.has(object.id));
  return new Map(
    older.flatMap((object) => {
      const [next, rival] = current.get(generatorOf(object)) ?? [];
      return next && !rival ? [[object.id, next]] : [];
    }),
  );
});

/** Each generation that the deploy brings, with the one that it replaces. Without pruning, older ones pile up. */
export function* replacedGenerations(scenario: Scenario): Generator<{ before: KubeObject; after: KubeObject }> {
  const byNewer = groupBy(newerGenerations(scenario), ([, next]) => next.id);
  const inUse = new Set([...scenario.before.values()].flatMap(referencesOf).map(({ targetId }) => targetId));
  for (const [id, older] of byNewer) {
    const [oldId] = older.find(([other]) => inUse.has(other)) ?? older[0];
    const [before, after] = [scenario.before.get(oldId), scenario.after.get(id)];
    const isInPlace = scenario.deployed.stored.has(id) && !inUse.has(oldId);
    if (before && after && !isInPlace) yield { before, after };
  }
}
