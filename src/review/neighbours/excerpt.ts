import { textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { idOf, isBuiltIn } from "../../kube/object.ts";
import { dataOf, holdsKeys, mustExist, referencesOf } from "../../kube/references.ts";
import { coreRef } from "../../kube/workload.ts";
import type { Neighbour } from "../../rules/model/neighbours.ts";

type Excerpt = Pick<Neighbour, "holds" | "mayWrite" | "needs">;

const makesSecret = (object: KubeObject): boolean => !isBuiltIn(object) && /(Secret|Certificate)$/.test(object.kind);

function secretsWrittenBy({ name, namespace, body }: KubeObject): string[] {
  const stated = textAt(body, "spec", "target", "name") ?? textAt(body, "spec", "secretName");
  return [idOf(coreRef("Secret", stated ?? name, namespace))];
}

export function excerptOf(objects: KubeObject[], hooks: KubeObject[]): Excerpt {
  const keysOf = (object: KubeObject): string[] => (holdsKeys(object) ? Object.keys(dataOf(object)) : []);
  const holds = new Map(objects.map((object) => [object.id, keysOf(object)]));
  const own = new Set([...objects, ...hooks].map(({ id }) => id));
  const needs = [...objects, ...hooks]
    .flatMap(referencesOf)
    .filter((reference) => mustExist(reference) && !own.has(reference.targetId))
    .map(({ from: { kind, name }, targetId, key }) => ({ from: { kind, name }, targetId, key }));
  const mayWrite = new Set(objects.filter(makesSecret).flatMap(secretsWrittenBy));
  // A copy, since its names are slices that keep the render's text alive.
  return structuredClone({ holds, needs, mayWrite });
}
