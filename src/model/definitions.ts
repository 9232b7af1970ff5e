import type { JsonMap } from "../kube/json.ts";
import type { ObjectRef } from "../kube/object.ts";

const DEFINING_KINDS = new Set([
  "argoproj.io/Application",
  "argoproj.io/ApplicationSet",
  "fluxcd.controlplane.io/ResourceSet",
  "helm.toolkit.fluxcd.io/HelmRelease",
  "kustomize.toolkit.fluxcd.io/Kustomization",
]);

/** Whether a controller makes other releases of this object. */
export function definesReleases({ apiVersion, kind }: JsonMap | ObjectRef): boolean {
  return DEFINING_KINDS.has(`${String(apiVersion).split("/")[0]}/${kind}`);
}
