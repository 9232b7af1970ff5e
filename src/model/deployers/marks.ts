import type { JsonMap } from "../../kube/json.ts";
import { isEmpty, mapAt, mapValues, newMap } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { Path } from "../../kube/path.ts";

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

const MARK_NAMES =
  /^(meta\.helm\.sh\/|app\.kubernetes\.io\/(managed-by|instance)$|argocd\.argoproj\.io\/(tracking-id|instance)$|(helm|kustomize)\.toolkit\.fluxcd\.io\/name(space)?$)/;

/** Whether it is a label or an annotation that deployers put on the objects which they apply. */
export function isMark([section, , name, deeper]: Path): boolean {
  return section === "metadata" && deeper === undefined && typeof name === "string" && MARK_NAMES.test(name);
}
