import type { KubeObject } from "../kube/object.ts";
import { isBuiltIn } from "../kube/object.ts";
import type { Deployed } from "./deployed.ts";
import type { Refusal } from "./refusal.ts";

/** A custom kind may have no namespace, and kubectl then passes over the one that it states. */
export function namespaceRefusals(object: KubeObject, { options, release }: Deployed): Refusal[] {
  const isElsewhere = isBuiltIn(object) && object.namespace !== "" && object.namespace !== release.namespace;
  if (!options?.kubectl?.requiresNamespace || !isElsewhere) return [];
  return [
    { reason: "invalid", path: ["metadata", "namespace"], detail: "is not the one that `--namespace` gives kubectl" },
  ];
}
