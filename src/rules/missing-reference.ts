import type { JsonMap, Maybe } from "../kube/json.ts";
import { isEmpty, leafHolds, leavesOf, mapsAt } from "../kube/json.ts";
import type { ObjectRef } from "../kube/object.ts";
import { isBuiltIn, type KubeObject } from "../kube/object.ts";
import { dataOf, holdsKeys, type Reference, referencesOf } from "../kube/references.ts";
import { podOf } from "../kube/workload.ts";
import { code } from "../text/phrases.ts";
import type { Scenario } from "./model/scenario.ts";
import { lookupIn, ownObjects } from "./model/scenario.ts";
import { named } from "./model/wording.ts";
import type { Rule } from "./rule.ts";

const WRITES_NOTHING = /(Monitor|Rule|Route|Gateway|VirtualService|Policy|ScaledObject|Autoscaler|Rollout|Middleware)$/;

function allowsWriting({ kind, body }: KubeObject, target: ObjectRef): boolean {
  const names = (list: Maybe, pattern: RegExp): boolean =>
    [...leavesOf(list)].some((leaf) => leafHolds(leaf, (text) => text === "*" || pattern.test(text)));
  const resource = new RegExp(`^${target.kind.toLowerCase()}s$`);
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
function possibleMaker(scenario: Scenario, { target, targetId }: Reference): KubeObject | undefined {
  const rendered = scenario.rendered.get(targetId);
  if (rendered && !isEmpty(dataOf(rendered))) return undefined;
  const namesIt = (text: string): boolean => text.split(/[^\w.-]+/).includes(target.name);
  return [...ownObjects(scenario), ...scenario.hooks].find((object) => {
    if (isBuiltIn(object) ? object.kind !== "Job" : WRITES_NOTHING.test(object.kind)) return false;
    if (referencesOf(object).some((reference) => reference.targetId === targetId)) return false;
    // Operators name what they make after their resource.
    if (!isBuiltIn(object) && target.name.includes(object.name)) return true;
    return [...leavesOf(object.body.spec)].some((leaf) => typeof leaf === "object" && leaf.test(namesIt));
  });
}

export const missingReference: Rule = {
  name: "missing-reference",
  finds: "A required ConfigMap, Secret or key that is known not to exist after the upgrade.",
  severity: "Error.",
  example: "A `configMapKeyRef` names a key that the chart's ConfigMap lacks.",
  remedy: "Add it before the deploy, correct the name, or mark the reference `optional`.",
  *check(scenario) {
    const lookup = lookupIn(scenario, "after");
    for (const reference of ownObjects(scenario).flatMap(referencesOf)) {
      const { from, target, key, path, required } = reference;
      if (!required || !holdsKeys(target) || target.name === "kube-root-ca.crt") continue;
      const found = lookup(target);
      if (typeof found === "object" && (key === undefined || key in dataOf(found))) continue;
      const what = `whether ${named(target)} exists with the keys that are needed`;
      const maker =
        found === "unknown" ? undefined : (possibleMaker(scenario, reference) ?? writingHook(scenario, reference));
      const isPlaceholder = typeof found === "object" && found.kind === "Secret" && isEmpty(dataOf(found));
      if (found === "unknown") yield { what, reason: "it is not in the chart, and was not read from a cluster" };
      else if (maker || isPlaceholder)
        yield { what, reason: maker ? `${named(maker)} may write it` : "it is empty, so something else may fill it" };
      else {
        const missing =
          found === "absent"
            ? `${named(target)}, which will not exist`
            : `key ${code(key ?? "")}, which ${named(target)} will not have`;
        yield {
          object: from,
          path,
          key: key ?? target.name,
          variant: reference.targetId,
          severity: "error",
          statement: [found === "absent"],
          message: `New pods of ${named(from)} will not start: they need ${missing}.`,
          remedy: "Add it, correct the name, or mark the reference `optional`.",
        };
      }
    }
  },
};
