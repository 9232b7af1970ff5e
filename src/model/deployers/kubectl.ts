import { at, mapAt, newMap } from "../../kube/json.ts";
import { matchesLabelSelector } from "../../kube/label-selector.ts";
import type { KubeObject } from "../../kube/object.ts";
import { groupOf } from "../../kube/shape.ts";
import type { DeletedFirst, DeployOptions, PrunedKind } from "../options.ts";
import { isCalled } from "../options.ts";
import { hasStandIn } from "../stand-in.ts";
import type { Deployer } from "./deployer.ts";

export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

const kindsOf = (apiVersion: string, ...kinds: string[]): PrunedKind[] => kinds.map((kind) => ({ apiVersion, kind }));

const NAMESPACED_KINDS = [
  ...kindsOf(
    "v1",
    "ConfigMap",
    "Endpoints",
    "PersistentVolumeClaim",
    "Pod",
    "ReplicationController",
    "Secret",
    "Service",
  ),
  ...kindsOf("batch/v1", "Job", "CronJob"),
  ...kindsOf("networking.k8s.io/v1", "Ingress"),
  ...kindsOf("apps/v1", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"),
];

/** What `--prune` looks at without an allowlist. */
export function defaultPrunedKinds(hasNamespaceFlag: boolean): PrunedKind[] {
  return hasNamespaceFlag ? NAMESPACED_KINDS : [...NAMESPACED_KINDS, ...kindsOf("v1", "Namespace", "PersistentVolume")];
}

function isPruned(object: KubeObject, { kubectl }: DeployOptions, applied: readonly KubeObject[]): boolean {
  const isOfKind = ({ apiVersion, kind }: PrunedKind): boolean =>
    kind === object.kind && groupOf(apiVersion) === groupOf(object.apiVersion);
  if (!kubectl?.prunedKinds?.some(isOfKind) || !matchesLabelSelector(object, kubectl.selector)) return false;
  // Only a live object has managers, and so only it can show that the annotation is missing.
  if (object.managers && at(object.body, "metadata", "annotations", LAST_APPLIED) === undefined) return false;
  return object.namespace === "" || applied.some(({ namespace }) => namespace === object.namespace);
}

function covers(deleted: DeletedFirst, object: KubeObject): boolean {
  if (!("path" in deleted)) return isCalled(deleted, object);
  return deleted.path === "" || `${object.source}/`.startsWith(`${deleted.path}/`);
}

/** A Job cannot change, so a script that fills in its name gives it a new one each time. */
const isNamedAnew = ({ kind, name }: KubeObject): boolean => kind === "Job" && hasStandIn(name);

/** `kubectl apply` keeps no record of a release, only a copy of each object on the object itself. */
export const KUBECTL: Deployer = {
  title: "kubectl",
  render: { asUpgrade: false, withCrds: false },
  crds: "ignores",
  dependencies: "unknown",
  isHook: () => false,
  hooks: { runOf: () => undefined, runInTurn: false },
  keep: {
    applies: (object, options, applied = [object]) => !isPruned(object, options, applied),
    survivesRemoval: () => true,
    remark: () => undefined,
  },
  // Its copy is always among the annotations, so a patch never removes them as a whole.
  mark(body) {
    const metadata = mapAt(body, "metadata");
    return newMap(body, { metadata: newMap(metadata, { annotations: mapAt(metadata, "annotations") }) });
  },
  merge: {
    methodFor: (_, method) => method,
    twoWayForCustomKinds: false,
    ownsByManagedFields: true,
    forcesConflicts: false,
    takesOwnership: true,
    keepsCopy: true,
    deletesFirst: false,
    refusesRepeats: "never",
    refusesUnknownFields: ({ kubectl }) => !kubectl?.skipsValidation,
    recreates: (object, { recreates, kubectl }) =>
      recreates || isNamedAnew(object) || (kubectl?.deletedFirst ?? []).some((it) => covers(it, object)),
  },
  afterRefusal: "kubectl still applies the other objects, and prunes nothing.",
  writer: /^kubectl(-client-side-apply|-last-applied)?$/,
  state: "last-applied",
  runsByHand: true,
};
