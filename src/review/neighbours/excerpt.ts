import { mapsAt, textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { idOf, isBuiltIn } from "../../kube/object.ts";
import type { Reference } from "../../kube/references.ts";
import { dataOf, holdsKeys, mustExist, referencesOf } from "../../kube/references.ts";
import { coreRef, podOf } from "../../kube/workload.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import type { Need, Neighbour } from "../../rules/model/neighbours.ts";
import { isReloaded } from "../../rules/model/restarts.ts";

type Excerpt = Pick<Neighbour, "holds" | "mayWrite" | "needs">;

const makesSecret = (object: KubeObject): boolean => !isBuiltIn(object) && /(Secret|Certificate)$/.test(object.kind);

function secretsWrittenBy({ name, namespace, body }: KubeObject): string[] {
  const stated = textAt(body, "spec", "target", "name") ?? textAt(body, "spec", "secretName");
  return [idOf(coreRef("Secret", stated ?? name, namespace))];
}

function isReadOnce(workload: KubeObject, { volume, target }: Reference): boolean {
  const containers = /Job$/.test(workload.kind) ? [] : (podOf(workload)?.containers ?? []);
  const mounts = containers.flatMap(({ spec }) => mapsAt(spec, "volumeMounts"));
  const isFrozen = volume === undefined || mounts.some(({ name, subPath }) => name === volume && subPath);
  const getsNewImage = containers.some(({ spec }) => hasStandIn(textAt(spec, "image") ?? ""));
  return containers.length > 0 && isFrozen && !getsNewImage && !isReloaded(workload, target, { after: new Map() });
}

function needOf(object: KubeObject, reference: Reference): Need {
  const { from, targetId, key } = reference;
  return { from: { kind: from.kind, name: from.name }, targetId, key, isReadOnce: isReadOnce(object, reference) };
}

export function excerptOf(objects: KubeObject[], hooks: KubeObject[]): Excerpt {
  const keysOf = (object: KubeObject): string[] => (holdsKeys(object) ? Object.keys(dataOf(object)) : []);
  const holds = new Map(objects.map((object) => [object.id, keysOf(object)]));
  const own = new Set([...objects, ...hooks].map(({ id }) => id));
  const needs = [...objects, ...hooks].flatMap((object) =>
    referencesOf(object)
      .filter((reference) => mustExist(reference) && !own.has(reference.targetId))
      .map((reference) => needOf(object, reference)),
  );
  const mayWrite = new Set(objects.filter(makesSecret).flatMap(secretsWrittenBy));
  // A copy, since its names are slices that keep the render's text alive.
  return structuredClone({ holds, needs, mayWrite });
}
