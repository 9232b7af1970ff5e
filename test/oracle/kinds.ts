// The kinds that a recording can hold.

const served = (apiVersion, namespaced, ...kinds) =>
  kinds.map((kind) => {
    const plural = `${kind.toLowerCase().replace(/y$/, "ie").replace(/s$/, "se")}s`;
    return { apiVersion, kind, plural, namespaced };
  });

export const BUILT_IN = [
  ...served("v1", true, "ConfigMap", "Secret", "Service", "ServiceAccount", "PersistentVolumeClaim"),
  ...served("v1", false, "Namespace"),
  ...served("apps/v1", true, "Deployment", "StatefulSet"),
  ...served("batch/v1", true, "Job"),
  ...served("networking.k8s.io/v1", true, "Ingress"),
  ...served("rbac.authorization.k8s.io/v1", false, "ClusterRole"),
  ...served("apiextensions.k8s.io/v1", false, "CustomResourceDefinition"),
];

/** Each deployer's own kinds, in the order in which a commit reaches them. */
export const DEFINITIONS = {
  flux: [
    ...served("source.toolkit.fluxcd.io/v1", true, "GitRepository"),
    ...served("kustomize.toolkit.fluxcd.io/v1", true, "Kustomization"),
    ...served("source.toolkit.fluxcd.io/v1", true, "HelmRepository", "HelmChart"),
    ...served("helm.toolkit.fluxcd.io/v2", true, "HelmRelease"),
  ],
  argocd: served("argoproj.io/v1alpha1", true, "AppProject", "ApplicationSet", "Application"),
};

const ALL_DEFINITIONS = Object.values(DEFINITIONS).flat();

export const isDefinition = ({ kind }) => ALL_DEFINITIONS.some((it) => it.kind === kind);
export const isHelmRecord = ({ type }) => type === "helm.sh/release.v1";
export const titleOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
export const prefixOf = (apiVersion) => (apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`);

export function pathOf({ apiVersion, kind, metadata }) {
  const resource = [...BUILT_IN, ...ALL_DEFINITIONS].find((it) => it.kind === kind);
  if (!resource) throw new Error(`a recording cannot hold a ${kind}`);
  const scope = resource.namespaced ? `/namespaces/${metadata.namespace}` : "";
  return `${prefixOf(apiVersion)}${scope}/${resource.plural}/${metadata.name}`;
}
