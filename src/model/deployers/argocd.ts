import { textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { annotation } from "../../kube/object.ts";
import type { Deployer } from "./deployer.ts";
import { HELM } from "./helm.ts";
import { argoHookRun } from "./hooks.ts";
import type { Marks } from "./marks.ts";
import { marksOn, withMarks } from "./marks.ts";

export const TRACKING_ANNOTATION = "argocd.argoproj.io/tracking-id";
export const TRACKING_LABELS = ["app.kubernetes.io/instance", "argocd.argoproj.io/instance"];

export function hasSyncOption({ body }: Pick<KubeObject, "body">, option: string): boolean {
  const options = textAt(body, "metadata", "annotations", "argocd.argoproj.io/sync-options") ?? "";
  return options.split(",").some((stated) => stated.trim() === option);
}

/** A definition gets no tracking mark, so Argo CD never takes it for its own. */
const isUntracked = (object: KubeObject): boolean => object.kind === "CustomResourceDefinition";

function trackingMarks(current: KubeObject | undefined): Partial<Marks> {
  const annotations = marksOn(current, "annotations", [TRACKING_ANNOTATION, "argocd.argoproj.io/installation-id"]);
  return { annotations, labels: marksOn(current, "labels", TRACKING_LABELS) };
}

export const ARGO_CD: Deployer = {
  title: "Argo CD",
  render: { asUpgrade: false, withCrds: true },
  crds: "applies",
  isHook: (object) => HELM.isHook(object) || annotation(object, "argocd.argoproj.io/hook") !== undefined,
  hooks: { runOf: argoHookRun, runInTurn: false },
  dependencies: "builds-if-missing",
  keep: {
    applies: (object, { prunes }) => prunes === "never" || hasSyncOption(object, "Prune=false") || isUntracked(object),
    survivesRemoval: (object) =>
      hasSyncOption(object, "Delete=false") || HELM.keep.survivesRemoval(object) || isUntracked(object),
    annotation: "argocd.argoproj.io/sync-options: Prune=false",
    remark: ({ prunes }) =>
      prunes === "always"
        ? "Argo CD prunes this Application on its own."
        : "Under Argo CD that happens only when a sync prunes.",
  },
  mark: (body, _, current) => withMarks(body, trackingMarks(current)),
  merge: {
    methodFor(object, method) {
      if (hasSyncOption(object, "ServerSideApply=false")) return "client";
      return hasSyncOption(object, "ServerSideApply=true") ? "server-force" : method;
    },
    twoWayForCustomKinds: false,
    ownsByManagedFields: false,
    forcesConflicts: true,
    takesOwnership: true,
    keepsCopy: true,
    deletesFirst: true,
    refusesRepeats: "never",
    recreates: (object, { replaces }) =>
      hasSyncOption(object, "Force=true") && (replaces || hasSyncOption(object, "Replace=true")),
  },
  writer: /^argocd-(application-)?controller$/,
  state: "application",
  runsByHand: false,
};

/** Argo CD's names for whichever cluster it runs in. */
export const OWN_CLUSTER = /^(in-cluster|https:\/\/kubernetes\.default\.svc.*)$/;

/** Where Applications lie unless they say otherwise. */
export const ARGO_NAMESPACE = "argocd";
