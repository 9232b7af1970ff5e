import { type JsonMap, mapAt, mapValues, newMap, textAt } from "../kube/json.ts";
import { annotation, type KubeObject } from "../kube/object.ts";

export interface ReleaseName {
  name: string;
  namespace: string;
}

export const MANAGED_BY = "app.kubernetes.io/managed-by";
export const RELEASE_NAME = "meta.helm.sh/release-name";
export const RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";

/** Helm adds its label and two annotations to everything that it sends. */
export function withHelmMarks(body: JsonMap, release: ReleaseName): JsonMap {
  const metadata = mapAt(body, "metadata");
  const merged = (field: string, marks: JsonMap): JsonMap =>
    newMap(
      mapValues(mapAt(metadata, field), (value) => value ?? ""),
      marks,
    );
  const labels = merged("labels", { [MANAGED_BY]: "Helm" });
  const annotations = merged("annotations", { [RELEASE_NAME]: release.name, [RELEASE_NAMESPACE]: release.namespace });
  return newMap(body, { metadata: newMap(metadata, { labels, annotations }) });
}

export function belongsTo(object: KubeObject, release: ReleaseName): boolean {
  return (
    textAt(object.body, "metadata", "labels", MANAGED_BY) === "Helm" &&
    annotation(object, RELEASE_NAME) === release.name &&
    annotation(object, RELEASE_NAMESPACE) === release.namespace
  );
}

export function isKept(object: KubeObject, deployer: "helm" | "argocd"): boolean {
  if (deployer === "helm") return annotation(object, "helm.sh/resource-policy") === "keep";
  return /\bPrune=false\b/.test(annotation(object, "argocd.argoproj.io/sync-options") ?? "");
}
