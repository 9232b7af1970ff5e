// What else in a release may bring about an object that the chart does not render.

import type { JsonMap, Maybe } from "../../kube/json.ts";
import { isEmpty, leafHolds, leavesOf, mapsAt, textAt } from "../../kube/json.ts";
import type { KubeObject, ObjectRef } from "../../kube/object.ts";
import { isBuiltIn } from "../../kube/object.ts";
import type { Reference } from "../../kube/references.ts";
import { dataOf, holdsKeys, referencesOf } from "../../kube/references.ts";
import { podOf } from "../../kube/workload.ts";
import type { Scenario } from "./scenario.ts";
import { ownObjects } from "./scenario.ts";

const WRITES_NOTHING = /(Monitor|Rule|Route|Gateway|VirtualService|Policy|ScaledObject|Autoscaler|Rollout|Middleware)$/;

/** A custom resource whose operator may make other objects. */
export const isOperated = (object: KubeObject): boolean => !isBuiltIn(object) && !WRITES_NOTHING.test(object.kind);

function allowsWriting({ kind, body }: KubeObject, target: ObjectRef): boolean {
  const names = (list: Maybe, pattern: RegExp): boolean =>
    [...leavesOf(list)].some((leaf) => leafHolds(leaf, (text) => text === "*" || pattern.test(text)));
  const resource = new RegExp(`^${target.kind.toLowerCase().replace(/\W/g, "")}s$`);
  const allows = (rule: JsonMap): boolean =>
    names(rule.resources, resource) && names(rule.verbs, /^(create|update|patch)$/);
  return /^(Cluster)?Role$/.test(kind) && mapsAt(body, "rules").some(allows);
}

/** A hook that does not wait for the target itself, in a release that grants the right to write it. */
function writingHook(scenario: Scenario, { target, targetId }: Reference): KubeObject | undefined {
  const objects = ownObjects(scenario);
  if (!objects.some((object) => allowsWriting(object, target))) return undefined;
  const needsIt = (hook: KubeObject): boolean =>
    referencesOf(hook).some((it) => it.required && it.targetId === targetId);
  return objects.find((object) => scenario.hooks.includes(object) && podOf(object) && !needsIt(object));
}

/** A custom resource such as an ExternalSecret, or a Job, that names the target and so may write it. */
function namingWriter(scenario: Scenario, { target, targetId }: Reference): KubeObject | undefined {
  const rendered = scenario.rendered.get(targetId);
  if (rendered && !(holdsKeys(target) && isEmpty(dataOf(rendered)))) return undefined;
  const namesIt = (text: string): boolean => text.split(/[^\w.-]+/).includes(target.name);
  return [...ownObjects(scenario), ...scenario.hooks].find((object) => {
    if (!isOperated(object) && !(object.kind === "Job" && holdsKeys(target))) return false;
    if (referencesOf(object).some((reference) => reference.targetId === targetId)) return false;
    // Operators name what they make after their resource.
    if (!isBuiltIn(object) && target.name.includes(object.name)) return true;
    return [...leavesOf(object.body.spec)].some((leaf) => typeof leaf === "object" && leaf.test(namesIt));
  });
}

/** A StatefulSet makes a claim for each template and pod. */
function claimingSet(scenario: Scenario, { target }: Reference): KubeObject | undefined {
  if (target.kind !== "PersistentVolumeClaim") return undefined;
  const stem = target.name.replace(/-\d+$/, "");
  return ownObjects(scenario).find(({ name, body }) =>
    mapsAt(body, "spec", "volumeClaimTemplates").some(
      (claim) => `${textAt(claim, "metadata", "name")}-${name}` === stem,
    ),
  );
}

export function possibleMaker(scenario: Scenario, reference: Reference): KubeObject | undefined {
  return claimingSet(scenario, reference) ?? namingWriter(scenario, reference) ?? writingHook(scenario, reference);
}
