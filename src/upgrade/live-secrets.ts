import { Hidden } from "../kube/hidden.ts";
import { mapValues, newMap } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { isHelm, ownersOf } from "../kube/ownership.ts";
import { dataOf } from "../kube/references.ts";

/**
 * Of a Secret in the cluster only the key names are used. A key that nobody but Helm wrote is taken to hold the stored
 * value; one that another writer took from Helm must hold something else.
 */
export function withoutSecretValues(live: KubeObject, stored: KubeObject | undefined): KubeObject {
  if (live.kind !== "Secret" || live.apiVersion !== "v1") return live;
  const deployed = stored ? dataOf(stored) : newMap();
  const data = mapValues(dataOf(live), (value, key) => {
    if (value === "") return value;
    const owners = ownersOf(live.managers, ["data", key]);
    const last = deployed[key] instanceof Hidden ? deployed[key] : undefined;
    const isTaken = owners.length > 0 && !owners.some(isHelm);
    return last && !isTaken
      ? last.asStoredSecret()
      : new Hidden(undefined, "stored-secret", { filled: true, unlike: last });
  });
  const body = newMap(live.body, { data });
  delete body.stringData;
  return { ...live, body };
}
