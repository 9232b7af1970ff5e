import { matchesName } from "../config/glob.ts";
import type { LabelRequirement } from "../kube/label-selector.ts";
import type { ObjectRef } from "../kube/object.ts";
import { groupOf } from "../kube/shape.ts";
import type { Project } from "./deployers/argocd-project.ts";

export type ApplyMethod = "client" | "server" | "server-force";

/** `builds` is `helm dependency build`, which insists on Chart.lock; `updates` is `helm dependency update`. */
export type DependencyStep = "builds" | "builds-if-missing" | "updates" | "in-memory" | "unknown";

/** Fields that Argo CD leaves out of its comparison. */
export interface IgnoredDifference {
  group: string;
  kind: string;
  name?: string;
  namespace?: string;
  /** Each as its steps, in which `*` stands for any item. */
  paths: string[][];
  managers: string[];
}

export function isIgnoredIn({ group, kind, name, namespace }: IgnoredDifference, object: ObjectRef): boolean {
  const isOfKind = matchesName(group, groupOf(object.apiVersion)) && matchesName(kind, object.kind);
  return isOfKind && (!name || name === object.name) && (!namespace || namespace === object.namespace);
}

export interface PrunedKind {
  apiVersion: string;
  kind: string;
}

/** The objects of a kind, in lower case, and perhaps of a name or a namespace. */
export interface ObjectsCalled {
  kind: string;
  name?: string;
  namespace?: string;
}

export function isCalled(called: ObjectsCalled, object: ObjectRef): boolean {
  const { kind, name = object.name, namespace = object.namespace } = called;
  return kind === object.kind.toLowerCase() && name === object.name && namespace === object.namespace;
}

/** Those objects, or the ones in a file or a folder. */
export type DeletedFirst = ObjectsCalled | { path: string };

/** The flags of `kubectl apply` that no other deployer has. */
export interface KubectlOptions {
  /** Only the objects with these labels are applied, or pruned. */
  selector?: LabelRequirement[];
  /** Set by `--prune`. */
  prunedKinds?: PrunedKind[];
  /** With `--namespace`, an object that names another one is refused. */
  requiresNamespace?: boolean;
  skipsValidation?: boolean;
  fieldManager?: string;
  /** What the script removes with `kubectl delete` before it applies. */
  deletedFirst?: DeletedFirst[];
}

/** What only an Argo CD Application has. */
export interface ArgoOptions {
  /** Where the repository defines it. */
  project?: Project;
  isAutomated: boolean;
  /** Its automated sync does not prune, so only one by hand deletes. */
  prunesOnlyByHand: boolean;
  /** An automated sync does not prune the last object. */
  refusesEmpty: boolean;
  refusesForcedServerApply: boolean;
  appliesOnlyChanged: boolean;
}

/** What a release's definition says about how it is deployed. */
export interface DeployOptions {
  /** `recorded` is the way in which the release was applied before. */
  apply: ApplyMethod | "recorded";
  /** `usual` is what its deployer does unless told otherwise. */
  ownership: "takes" | "checks" | "usual";
  /** What is kept of the last revision, beneath the new values. */
  reuses: "nothing" | "values" | "values-and-defaults";
  /** Otherwise an upgrade that is given no values at all keeps the last revision's. */
  resetsValues: boolean;
  /** The deploy removes the release, and then installs it anew. */
  uninstallsFirst?: boolean;
  /** What its script goes on to restart, with `kubectl rollout restart`. */
  restarts?: ObjectsCalled[];
  /** Unset where it is the deployer's usual way. */
  dependencies?: DependencyStep;
  /** The values files take the place of the chart's own values.yaml. */
  replacesDefaults: boolean;
  skipsSchema: boolean;
  skipsCrds: boolean;
  skipsHooks: boolean;
  prunes: "always" | "on-request" | "never";
  /** Every object is replaced, not patched. */
  replaces: boolean;
  /** An object whose update is refused is deleted, and made anew. */
  recreates?: boolean;
  kubectl?: KubectlOptions;
  argocd?: ArgoOptions;
  selfHeals: boolean;
  ignoredDifferences: IgnoredDifference[];
  /** A sync leaves those fields as they are, too. */
  keepsIgnored: boolean;
  /** What happens to its objects when its definition goes. */
  onRemoval: "deleted" | "kept" | "unknown";
}

export const PLAIN_UPGRADE: DeployOptions = {
  apply: "recorded",
  ownership: "usual",
  reuses: "nothing",
  resetsValues: false,
  replacesDefaults: false,
  skipsSchema: false,
  skipsCrds: false,
  skipsHooks: false,
  prunes: "on-request",
  replaces: false,
  selfHeals: false,
  ignoredDifferences: [],
  keepsIgnored: false,
  onRemoval: "unknown",
};
