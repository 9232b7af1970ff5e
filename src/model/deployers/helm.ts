import { textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { annotation, hookEvents } from "../../kube/object.ts";
import type { Deployer, ReleaseName } from "./deployer.ts";
import { helmHookRun } from "./hooks.ts";
import { withMarks } from "./marks.ts";

const MANAGED_BY = "app.kubernetes.io/managed-by";
export const RELEASE_NAME = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE = "meta.helm.sh/release-namespace";

export function belongsTo(object: KubeObject, release: ReleaseName): boolean {
  return (
    textAt(object.body, "metadata", "labels", MANAGED_BY) === "Helm" &&
    annotation(object, RELEASE_NAME) === release.name &&
    annotation(object, RELEASE_NAMESPACE) === release.namespace
  );
}

const isMarkedToKeep = (object: KubeObject): boolean => annotation(object, "helm.sh/resource-policy") === "keep";

export const HELM: Deployer = {
  title: "Helm",
  render: { asUpgrade: true, withCrds: false },
  crds: "ignores",
  dependencies: "unknown",
  isHook: (object) => hookEvents(object).length > 0,
  hooks: { runOf: helmHookRun, runInTurn: true },
  keep: {
    applies: isMarkedToKeep,
    survivesRemoval: isMarkedToKeep,
    annotation: "helm.sh/resource-policy: keep",
    remark: () => undefined,
  },
  mark: (body, release) =>
    withMarks(body, {
      labels: { [MANAGED_BY]: "Helm" },
      annotations: { [RELEASE_NAME]: release.name, [RELEASE_NAMESPACE]: release.namespace },
    }),
  merge: {
    methodFor: (_, method) => method,
    twoWayForCustomKinds: true,
    ownsByManagedFields: true,
    forcesConflicts: false,
    takesOwnership: false,
    keepsCopy: false,
    deletesFirst: false,
    refusesRepeats: "when-new",
    recreates: () => false,
  },
  state: "helm-record",
  runsByHand: true,
};
