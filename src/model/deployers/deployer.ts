import type { JsonMap } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { Manager } from "../../kube/ownership.ts";
import type { ApplyMethod, DependencyStep, DeployOptions } from "../options.ts";
import type { HookRun, Operation } from "./hooks.ts";

export interface ReleaseName {
  name: string;
  namespace: string;
}

/** `current` is the object as the cluster has it. */
type AboutUpdate = (object: KubeObject, options: DeployOptions, current?: KubeObject) => boolean;

/** All that sets one way of deploying apart from the others. */
export interface Deployer {
  title: string;
  render: {
    /** False where every deploy is rendered as a first install, in which `lookup` finds nothing. */
    asUpgrade: boolean;
    /** `crds/` is part of the manifest. */
    withCrds: boolean;
    /** It reads Helm's output with Kustomize, which takes no key twice in a mapping. */
    refusesRepeatedKeys?: boolean;
  };
  /** What a deploy does with a changed `crds/`. */
  crds: "ignores" | "creates" | "applies";
  /** How it gets the dependencies that are not vendored, unless the release's definition says. */
  dependencies: DependencyStep;
  isHook(object: KubeObject): boolean;
  /** A hook that is neither applied nor pruned. */
  isSkipped?(hook: KubeObject): boolean;
  hooks: {
    /** Undefined for a hook that this deploy does not run. */
    runOf(hook: KubeObject, operation: Operation): HookRun | undefined;
    /** Hooks of one weight run one after another, by name. */
    runInTurn: boolean;
  };
  keep: {
    /** Whether the live object stays when it leaves the chart, and the deploy applies the others. */
    applies(object: KubeObject, options: DeployOptions, applied?: readonly KubeObject[]): boolean;
    /** Whether it stays when the whole release goes. */
    survivesRemoval(object: KubeObject): boolean;
    /** What marks an object to be kept, if anything can. */
    annotation?: string;
    /** Says when a deletion happens, unless that is the next deploy. */
    remark(options: DeployOptions): string | undefined;
  };
  /** The object with the labels and annotations that the deployer adds. `current` is its live counterpart. */
  mark(body: JsonMap, release: ReleaseName, current?: KubeObject): JsonMap;
  merge: {
    /** The method for one object, given the release's. */
    methodFor(object: KubeObject, method: ApplyMethod): ApplyMethod;
    /** Custom resources are patched without a look at the live object. */
    twoWayForCustomKinds: boolean;
    /** Its fields can be told from the others in managedFields. */
    ownsByManagedFields: boolean;
    forcesConflicts: boolean;
    takesOwnership: boolean;
    /** A client-side apply keeps a copy of the object in an annotation. */
    keepsCopy: boolean;
    /** What leaves the chart is deleted before the rest is applied. */
    deletesFirst: boolean;
    /** When an object that is rendered twice stops the deploy. */
    refusesRepeats: "always" | "when-new" | "never";
    /** A client-side apply drops them, unless this says otherwise. */
    refusesUnknownFields?(options: DeployOptions): boolean;
    /** A server-side apply refuses them, unless they never reach the server. */
    dropsUnknownFields?(object: KubeObject): boolean;
    /** Of an object that is rendered twice, only the last counts. */
    takesLastRepeat?: boolean;
    /** Where its patch is refused, the object is deleted and made anew. */
    recreates: AboutUpdate;
    /** The object is written whole, and not patched. */
    replaces?: AboutUpdate;
    /** A server-side apply takes no notice of `replaces`. */
    replacesOnlyClientSide?: boolean;
    /** It takes any invalid update for an immutable one, so `recreates` deletes an object that it then cannot make. */
    recreatesIfInvalid?: boolean;
    /** The object is not applied. `live` is the cluster's, where that was read. */
    skips?(object: KubeObject, exists: boolean, live?: KubeObject): boolean;
    /** It takes over this writer's fields ahead of a server-side apply, and so removes those that it does not set. */
    absorbs?(manager: Manager, object: KubeObject, current: KubeObject): boolean;
    /** Replacing it means deleting it first, even if it is unchanged. */
    replacesByDeleting?: AboutUpdate;
  };
  /** It marks a pending revision as failed, and goes on. */
  unlocksPending?: boolean;
  /** Says what becomes of the deploy once an object is refused, unless it just stops. */
  afterRefusal?: string;
  /** The names under which it writes, unless they are Helm's. */
  writer?: RegExp;
  /** Where a cluster keeps what was deployed. */
  state: "helm-record" | "application" | "inventory" | "last-applied";
  /** A person deploys by running its command. */
  runsByHand: boolean;
}
