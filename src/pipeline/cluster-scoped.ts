import type { KubeObject } from "../kube/object.ts";
import { idOf, isBuiltIn } from "../kube/object.ts";
import type { State } from "../sources/release-state.ts";

const idWithoutNamespace = (object: KubeObject): string => idOf({ ...object, namespace: "" });

/** Kustomize gives its namespace to every custom kind, and the server drops it from those that have none. */
export function withRenderedNamespaces(state: State, rendered: KubeObject[]): State {
  const { stored, cluster } = state;
  if (!stored || !cluster || state.source !== "cluster" || stored.revision !== undefined) return state;
  const custom = new Map(rendered.filter((it) => !isBuiltIn(it)).map((it) => [idWithoutNamespace(it), it]));
  const objects = stored.objects.map((object) => {
    const twin = custom.get(idWithoutNamespace(object));
    const isSame = twin && twin.id !== object.id && cluster.resourceOf(object)?.namespaced === false;
    return isSame ? { ...object, id: twin.id, namespace: twin.namespace } : object;
  });
  return { ...state, stored: { ...stored, objects } };
}
