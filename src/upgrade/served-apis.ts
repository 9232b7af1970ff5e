import { apiOf, type ObjectRef } from "../kube/object.ts";
import { builtInKind, builtInKindsOf, KNOWN_KUBE_VERSION } from "../kube/shape.ts";
import { nearestName } from "../text/nearest.ts";
import { code } from "../text/phrases.ts";
import type { Refusal } from "./refusal.ts";

/** The minor version of Kubernetes 1 that stopped serving an API. The first match counts. */
const REMOVED_IN: [RegExp, number][] = [
  [/^extensions\/v1beta1\/Ingress$/, 22],
  [/^(extensions\/v1beta1|apps\/v1beta[12])\//, 16],
  [/^storage\.k8s\.io\/v1beta1\/CSIStorageCapacity$/, 27],
  [/^networking\.k8s\.io\/v1beta1\/Ingress/, 22],
  [/^storage\.k8s\.io\/v1beta1\/(CSI|StorageClass|VolumeAttachment)/, 22],
  [/^admissionregistration\.k8s\.io\/v1beta1\/\w+WebhookConfiguration$/, 22],
  [/^(apiextensions|apiregistration|rbac\.authorization|scheduling)\.k8s\.io\/v1beta1\//, 22],
  [/^(batch|policy|(discovery|events|node)\.k8s\.io)\/v1beta1\/|^autoscaling\/v2beta1\//, 25],
  [/^autoscaling\/v2beta2\/|^flowcontrol\.apiserver\.k8s\.io\/v1beta1\//, 26],
  [/^flowcontrol\.apiserver\.k8s\.io\/v1beta2\//, 29],
  [/^flowcontrol\.apiserver\.k8s\.io\/v1beta3\//, 32],
];

export const minorOf = (version = KNOWN_KUBE_VERSION): number => Number.parseInt(version.split(".")[1] ?? "", 10);

export interface ClusterApis {
  /** Every `apiVersion/Kind` that the cluster serves, where it was asked. */
  served?: ReadonlySet<string>;
  kubeVersion?: string;
}

function mistypedKind({ apiVersion, kind }: ObjectRef): { detail: string; assumed: boolean } | undefined {
  if (builtInKind(apiVersion, kind)) return undefined;
  const meant = nearestName(kind, builtInKindsOf(apiVersion));
  return meant ? { detail: `does not exist, though ${code(meant)} does`, assumed: false } : undefined;
}

/** Says why the cluster does not serve this object's API. `proven` lists APIs that the release already uses. */
export function unservedApi(
  ref: ObjectRef,
  cluster: ClusterApis,
  proven: ReadonlySet<string>,
): { detail: string; assumed: boolean } | undefined {
  const api = apiOf(ref);
  if (cluster.served)
    return cluster.served.has(api) ? undefined : { detail: "is not served by the cluster", assumed: false };
  const removedIn = REMOVED_IN.find(([pattern]) => pattern.test(api))?.[1];
  if (removedIn === undefined) return proven.has(api) ? undefined : mistypedKind(ref);
  const assumed = cluster.kubeVersion === undefined;
  const minor = minorOf(cluster.kubeVersion);
  if (minor < removedIn || (assumed && proven.has(api))) return undefined;
  return { detail: `was removed in Kubernetes 1.${removedIn}`, assumed };
}

/** Whether the field or value that our table lacks may exist in this cluster's later version. */
export function mayBeNewer({ reason, object }: Refusal, { kubeVersion }: ClusterApis): boolean {
  return reason.startsWith("unknown-") && object?.shape.name !== undefined && minorOf(kubeVersion) > minorOf();
}
