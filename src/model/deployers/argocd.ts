import { textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { isBuiltIn } from "../../kube/object.ts";
import type { ApplyMethod, DeployOptions } from "../options.ts";
import { forbiddenPart } from "./argocd-project.ts";
import type { Deployer } from "./deployer.ts";
import { HELM } from "./helm.ts";
import { argoHookRun, isArgoHook, isSkippedByArgo } from "./hooks.ts";
import type { Marks } from "./marks.ts";
import { marksOn, withMarks } from "./marks.ts";

export const TRACKING_ANNOTATION = "argocd.argoproj.io/tracking-id";
export const TRACKING_LABELS = ["app.kubernetes.io/instance", "argocd.argoproj.io/instance"];

function syncOptionsOn({ body }: Pick<KubeObject, "body">): string[] {
  const options = textAt(body, "metadata", "annotations", "argocd.argoproj.io/sync-options") ?? "";
  return options.split(",").map((stated) => stated.trim());
}

export const hasSyncOption = (object: Pick<KubeObject, "body">, option: string): boolean =>
  syncOptionsOn(object).includes(option);

/** The live object's options count too, so the sync that takes one out still obeys it. */
const eitherHas = (option: string, ...objects: (KubeObject | undefined)[]): boolean =>
  objects.some((object) => object && hasSyncOption(object, option));

const replaces = (object: KubeObject, options: DeployOptions, current?: KubeObject): boolean =>
  options.replaces || eitherHas("Replace=true", object, current);

function methodFor(object: KubeObject, method: ApplyMethod): ApplyMethod {
  if (hasSyncOption(object, "ServerSideApply=false")) return "client";
  return hasSyncOption(object, "ServerSideApply=true") ? "server-force" : method;
}

export function forcesServerApply(
  object: KubeObject,
  options: DeployOptions,
  method: ApplyMethod,
  current?: KubeObject,
): boolean {
  const isApplied = methodFor(object, method) !== "client" && !replaces(object, options, current);
  return isApplied && eitherHas("Force=true", object, current);
}

/** Only a client-side apply does so. Ahead of that, `kubectl auth reconcile` makes a binding with another role anew. */
function recreates(object: KubeObject, { apply }: DeployOptions, current?: KubeObject): boolean {
  if (methodFor(object, apply === "recorded" ? "client" : apply) !== "client") return false;
  return /^(Cluster)?RoleBinding$/.test(object.kind) || eitherHas("Force=true", object, current);
}

/** An object's own `Prune` option wins over the Application's. */
function isSpared(object: KubeObject, { prunes }: DeployOptions): boolean {
  const own = syncOptionsOn(object).find((option) => option.startsWith("Prune="));
  return own === undefined ? prunes === "never" : own === "Prune=false";
}

/** Argo CD does not see what its project forbids. */
function isOutsideProject(object: KubeObject, { argocd }: DeployOptions): boolean {
  const project = argocd?.project;
  if (!project || project.mayBeExtended || !isBuiltIn(object)) return false;
  return forbiddenPart(project, object, object.namespace !== "") !== undefined;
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
  isHook: isArgoHook,
  isSkipped: isSkippedByArgo,
  hooks: { runOf: argoHookRun, runInTurn: false },
  dependencies: "builds-if-missing",
  keep: {
    applies: (object, options) => isSpared(object, options) || isUntracked(object) || isOutsideProject(object, options),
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
    methodFor,
    twoWayForCustomKinds: false,
    ownsByManagedFields: false,
    forcesConflicts: true,
    takesOwnership: true,
    keepsCopy: true,
    deletesFirst: true,
    refusesRepeats: "never",
    takesLastRepeat: true,
    recreates,
    replaces,
    replacesByDeleting: (object, _, current) =>
      eitherHas("Force=true", object, current) && !/^(Namespace|CustomResourceDefinition)$/.test(object.kind),
  },
  writer: /^argocd-(application-)?controller$/,
  state: "application",
  runsByHand: false,
};

/** Argo CD's names for whichever cluster it runs in. */
export const OWN_CLUSTER = /^(in-cluster|https:\/\/kubernetes\.default\.svc.*)$/;

/** Where Applications lie unless they say otherwise. */
export const ARGO_NAMESPACE = "argocd";
