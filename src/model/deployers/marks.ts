import type { JsonMap } from "../../kube/json.ts";
import { isEmpty, mapAt, mapValues, newMap } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";

export interface Marks {
  labels: JsonMap;
  annotations: JsonMap;
}

export function withMarks(body: JsonMap, marks: Partial<Marks>): JsonMap {
  const metadata = newMap(mapAt(body, "metadata"));
  for (const [field, added] of Object.entries(marks)) {
    if (isEmpty(added)) continue;
    const stated = mapValues(mapAt(metadata, field), (value) => value ?? "");
    metadata[field] = newMap(stated, added);
  }
  return newMap(body, { metadata });
}

/** Marks that name the deployer's own resource are the same on every deploy, so the live object's serve. */
export function marksOn(current: KubeObject | undefined, field: keyof Marks, names: string[]): JsonMap {
  return mapValues(mapAt(current?.body, "metadata", field), (value, name) =>
    names.includes(name) ? value : undefined,
  );
}
