// What in a change other releases have a say in. An ordinary change has nothing of the kind.

import type { ObjectRef } from "../../kube/object.ts";
import { isBuiltIn } from "../../kube/object.ts";
import type { Reference } from "../../kube/references.ts";
import { dataOf, holdsKeys, mustExist } from "../../kube/references.ts";
import { isInline } from "../../model/release.ts";
import { newerGenerations } from "../../rules/model/generations.ts";
import { ownReferences, resolve } from "../../rules/model/graph.ts";
import type { Scenario } from "../../rules/model/scenario.ts";
import { updatedObjects } from "../../rules/model/scenario.ts";

export interface Question {
  about: ObjectRef;
  /** Only a release that the change touches can have taken the object over. */
  isOnlyOfMove: boolean;
}

const NEEDED_BY_NAME = /^(ConfigMap|Secret|PersistentVolumeClaim|ServiceAccount|Service)$/;

export function questionOfLoss(about: ObjectRef): Question {
  return { about, isOnlyOfMove: !(isBuiltIn(about) && NEEDED_BY_NAME.test(about.kind)) };
}

function* losses(scenario: Scenario): Generator<Question> {
  const { baseline, rendered, after } = scenario;
  for (const [id, old] of baseline?.rendered ?? []) {
    const next = rendered.get(id);
    if (next) {
      const losesKey = holdsKeys(old) && Object.keys(dataOf(old)).some((key) => !(key in dataOf(next)));
      if (losesKey) yield questionOfLoss(old);
    } else if (!newerGenerations(scenario).has(id) && !/^(Job|Pod)$/.test(old.kind)) {
      yield after.has(id) ? { about: old, isOnlyOfMove: true } : questionOfLoss(old);
    }
  }
}

const identityOf = ({ targetId, key }: Reference): string => `${targetId} ${key}`;

function* openReferences(scenario: Scenario): Generator<Question> {
  const old = new Set(scenario.baseline && ownReferences(scenario.baseline).map(identityOf));
  for (const reference of ownReferences(scenario)) {
    const { target, targetId, key } = reference;
    if (!mustExist(reference) || scenario.rendered.has(targetId)) continue;
    if (scenario.hooks.some(({ id }) => id === targetId)) continue;
    const found = resolve(scenario, reference);
    const lacksKey = found.state === "found" && holdsKeys(target) && key && !(key in dataOf(found.object));
    const isNewAndUnknown = found.state === "unknown" && !old.has(identityOf(reference));
    if (found.state === "missing" || lacksKey || isNewAndUnknown) yield { about: target, isOnlyOfMove: false };
  }
}

/** What a script states itself is read by the pods of other releases. */
function settingsOfScript(scenario: Scenario): Question[] {
  const changed = isInline(scenario.release) ? [...updatedObjects(scenario)].map(({ after }) => after) : [];
  return changed.filter(holdsKeys).map((about) => ({ about, isOnlyOfMove: false }));
}

export function questionsOf(scenario: Scenario): Question[] {
  return [...losses(scenario), ...openReferences(scenario), ...settingsOfScript(scenario)];
}
