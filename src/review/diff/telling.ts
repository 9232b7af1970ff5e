import type { Difference } from "../../kube/difference.ts";
import { differences, objectDifferences } from "../../kube/difference.ts";
import type { Json } from "../../kube/json.ts";
import { newMap } from "../../kube/json.ts";
import { isNoise } from "../../kube/noise.ts";
import type { KubeObject } from "../../kube/object.ts";
import { dataOf } from "../../kube/references.ts";

/** Changes that are certain and say something of their own. */
export function tellingChanges(before: KubeObject, after: KubeObject): Difference[] {
  // Moving a key between `data` and `stringData` changes nothing.
  const folded = (secret: KubeObject): Json => newMap(secret.body, { data: dataOf(secret), stringData: null });
  const all =
    after.kind === "Secret"
      ? differences(folded(before), folded(after), after.shape)
      : objectDifferences(before, after);
  return all.filter(({ certain, path }) => certain && !isNoise(path));
}
