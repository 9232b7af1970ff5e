// Pairs what two renders of one release have in common.

import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { at, compare, groupBy, mapAt, newMap } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { idOf, indexById } from "../../kube/object.ts";

export function namesakeIn(list: Json[], item: Json): Maybe {
  const name = at(item, "name");
  return name === undefined ? undefined : list.find((other) => compare(at(other, "name"), name) === "same");
}

/** Each object's counterpart in another render of the same release: by name, or else by template, kind and order. */
export function twinsOf(objects: KubeObject[], others: KubeObject[]): Map<KubeObject, KubeObject | undefined> {
  const ids = new Set(objects.map(({ id }) => id));
  const othersById = indexById(others);
  const familyOf = ({ source, kind }: KubeObject): string => `${source} ${kind}`;
  const renamed = others.filter(({ id }) => !ids.has(id));
  const unmatched = groupBy(renamed, familyOf);
  return new Map(
    objects.map((object) => [object, othersById.get(object.id) ?? unmatched.get(familyOf(object))?.shift()]),
  );
}

export function withNameAndBody(object: KubeObject, name: string, body: JsonMap): KubeObject {
  const named = newMap(body, { metadata: newMap(mapAt(body, "metadata"), { name }) });
  return { ...object, name, id: idOf({ ...object, name }), body: named, document: undefined };
}
