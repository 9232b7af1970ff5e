// What refers to what, by name or by selector, over the predicted objects and those seen beside them.

import type { Maybe } from "../../kube/json.ts";
import { at, groupBy, isEmpty, mapAt, numberAt, scalarOf } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { hookEvents, indexById } from "../../kube/object.ts";
import type { Reference } from "../../kube/references.ts";
import { isAutoscaler, referencesOf } from "../../kube/references.ts";
import { isSelectedBy, podLabelsOf, selectorOf } from "../../kube/selector.ts";
import { autoscalerOf, podOf } from "../../kube/workload.ts";
import type { HookRun } from "../../model/deployers/hooks.ts";
import { deployerOf } from "../../model/deployers/registry.ts";
import { hookRunIn, leftoverOf } from "../../upgrade/hooks.ts";
import { holderOf, neighbourNamed, writerOf } from "./neighbours.ts";
import type { Moment, Scenario } from "./scenario.ts";
import { changesTo, ownObjects, remembered } from "./scenario.ts";

/** Why a target is not there when it is needed. */
export type Absence = "never" | "deleted" | "after-hooks" | "later-hook" | "hook-not-run" | "hook-cleans-up";

export type Resolution =
  | { state: "found"; object: KubeObject }
  /** Without `isCertain` the cluster was not asked, and only the chart speaks for it. */
  | { state: "missing"; why: Absence; isCertain: boolean }
  | { state: "unknown"; reason: string };

const NOT_READ: Resolution = { state: "unknown", reason: "it is not in the chart, and was not read from a cluster" };
const PHASES: HookRun["phase"][] = ["before", "with", "after"];

const hooksById = remembered((scenario) => indexById(scenario.hooks));

function runOf(scenario: Scenario, object: KubeObject): HookRun | undefined {
  return hooksById(scenario).get(object.id) === object ? hookRunIn(scenario.deployed, object) : undefined;
}

/** Only these hooks are waited for, so only they cannot wait for what comes later. */
function awaitedRunOf(scenario: Scenario, object: KubeObject): HookRun | undefined {
  return /^(Job|Pod)$/.test(object.kind) ? runOf(scenario, object) : undefined;
}

function comesFirst(scenario: Scenario, hook: KubeObject, own: HookRun, user: KubeObject, theirs: HookRun): boolean {
  const order = PHASES.indexOf(own.phase) - PHASES.indexOf(theirs.phase) || own.weight - theirs.weight;
  if (order !== 0) return order < 0;
  return !deployerOf(scenario.release).hooks.runInTurn || hook.name <= user.name;
}

/** The object as it is when the upgrade starts, or why it is not there yet. */
function asItStands(scenario: Scenario, id: string, why: Absence): Resolution {
  const object = leftoverOf(id, scenario.deployed, scenario.before)?.object;
  if (object) return { state: "found", object };
  // Helm refuses to create an object of the manifest that exists already.
  const mustBeNew = why === "after-hooks" && deployerOf(scenario.release).runsByHand;
  return { state: "missing", why, isCertain: scenario.isAbsent(id) || mustBeNew };
}

function resolveHook(scenario: Scenario, hook: KubeObject, from: KubeObject): Resolution {
  const own = runOf(scenario, hook);
  if (!own) return asItStands(scenario, hook.id, "hook-not-run");
  const theirs = awaitedRunOf(scenario, from);
  if (theirs && !comesFirst(scenario, hook, own, from, theirs)) return asItStands(scenario, hook.id, "later-hook");
  const outlivesIt = (runOf(scenario, from)?.phase ?? "with") !== own.phase;
  // A hook of both phases is made again for the second.
  const isMadeAgain = theirs?.phase === "after" && hookEvents(hook).some((event) => event.startsWith("post-"));
  if (own.cleansUp && outlivesIt && !isMadeAgain) return { state: "missing", why: "hook-cleans-up", isCertain: true };
  return { state: "found", object: hook };
}

/** The target of a reference, at the moment when the object that names it needs it. */
export function resolve(scenario: Scenario, { from, targetId: id }: Reference): Resolution {
  if (scenario.uncertain.has(id) && !scenario.after.has(id)) return NOT_READ;
  const hook = hooksById(scenario).get(id);
  if (hook) return resolveHook(scenario, hook, from);
  const isEarly = awaitedRunOf(scenario, from)?.phase === "before";
  if (isEarly && (scenario.rendered.has(id) || scenario.before.has(id))) return asItStands(scenario, id, "after-hooks");
  const object = scenario.after.get(id);
  if (object) return { state: "found", object };
  const neighbour = holderOf(scenario, id) ?? writerOf(scenario, id);
  if (neighbour) return { state: "unknown", reason: `it is up to ${neighbourNamed(neighbour)}` };
  if (scenario.before.has(id)) return { state: "missing", why: "deleted", isCertain: true };
  return scenario.isAbsent(id) ? { state: "missing", why: "never", isCertain: true } : NOT_READ;
}

/** Whether the deployed object names the same target already. */
export function isOldReference({ before, deployed }: Scenario, { from, targetId, key }: Reference): boolean {
  const old = before.get(from.id) ?? deployed.storedHooks?.find(({ id }) => id === from.id);
  return old !== undefined && referencesOf(old).some((it) => it.targetId === targetId && it.key === key);
}

export const ownReferences = remembered((scenario) => ownObjects(scenario).flatMap(referencesOf));

/** What a hook left behind has run already, and needs nothing. */
function isSpentHook(scenario: Scenario, object: KubeObject): boolean {
  return (
    !scenario.rendered.has(object.id) && /^(Job|Pod)$/.test(object.kind) && deployerOf(scenario.release).isHook(object)
  );
}

const referencesByTarget = remembered((scenario) => {
  const standing = [...scenario.after.values()].filter((object) => !isSpentHook(scenario, object));
  return groupBy(
    [...new Set([...standing, ...ownObjects(scenario)])].flatMap(referencesOf),
    ({ targetId }) => targetId,
  );
});

/** What still names an object after the upgrade. */
export function referencesTo(scenario: Scenario, id: string): Reference[] {
  return referencesByTarget(scenario).get(id) ?? [];
}

/** Finds by one label first, so that a large release does not compare every selector with every workload. */
class PodIndex {
  readonly #byLabel = new Map<string, KubeObject[]>();
  readonly #vague: KubeObject[] = [];
  readonly all: KubeObject[];

  constructor(makers: KubeObject[]) {
    this.all = makers;
    for (const maker of makers) {
      const labels = Object.entries(podLabelsOf(maker));
      if (labels.some(([, value]) => typeof value !== "string")) this.#vague.push(maker);
      else for (const [name, value] of labels) this.#add(`${name}=${value}`, maker);
    }
  }

  #add(label: string, maker: KubeObject): void {
    const known = this.#byLabel.get(label);
    if (known) known.push(maker);
    else this.#byLabel.set(label, [maker]);
  }

  /** `selector` has `matchLabels` and `matchExpressions`. */
  selectedBy(selector: Maybe, namespace: string): KubeObject[] {
    const lists = Object.entries(mapAt(selector, "matchLabels")).flatMap(([name, value]) => {
      const holders = this.#byLabel.get(`${name}=${value}`);
      return holders ? [holders] : [];
    });
    const [fewest] = lists.sort((a, b) => a.length - b.length);
    const candidates = fewest ? [...fewest, ...this.#vague] : this.all;
    return candidates.filter((maker) => maker.namespace === namespace && isSelectedBy(maker, selector));
  }
}

const makesPods = (object: KubeObject): boolean => object.kind === "Pod" || podOf(object) !== undefined;

const podsBefore = remembered((scenario) => {
  return new PodIndex([...scenario.before.values()].filter((it) => makesPods(it) && !isSpentHook(scenario, it)));
});

const podsAfter = remembered((scenario) => {
  const { after, deployed, rendered } = scenario;
  const isOurs = (pod: KubeObject): boolean =>
    podsBefore(scenario).all.some(
      (workload) =>
        deployed.stored.has(workload.id) &&
        workload.namespace === pod.namespace &&
        isSelectedBy(pod, at(workload.body, "spec", "selector")),
    );
  // The running pods of our own workloads give way to those of the new templates.
  const others = [...after.values()].filter(
    (it) => !rendered.has(it.id) && makesPods(it) && !isSpentHook(scenario, it) && !(it.kind === "Pod" && isOurs(it)),
  );
  return new PodIndex([...ownObjects(scenario).filter(makesPods), ...others]);
});

/** The workloads, and the pods seen in the cluster, that a label selector takes. */
export function podsSelectedBy(scenario: Scenario, moment: Moment, selector: Maybe, namespace: string): KubeObject[] {
  return (moment === "before" ? podsBefore : podsAfter)(scenario).selectedBy(selector, namespace);
}

export function podsBehind(scenario: Scenario, moment: Moment, service: KubeObject): KubeObject[] {
  const matchLabels = selectorOf(service);
  return isEmpty(matchLabels) ? [] : podsSelectedBy(scenario, moment, { matchLabels }, service.namespace);
}

/** The release's own workloads, with the hooks that this deploy runs. */
export const ownWorkloads = remembered((scenario) =>
  ownObjects(scenario).flatMap((workload) => {
    const pod = podOf(workload);
    return pod ? { workload, pod } : [];
  }),
);

/** Whether the upgrade changes the pod template. */
export function changesPods(scenario: Scenario, workload: KubeObject): boolean {
  return changesTo(scenario, workload.id).some(({ path }) => path[0] === "spec" && path[1] === "template");
}

const autoscalers = remembered(({ after }) => [...after.values()].filter(isAutoscaler));

/** The fewest pods that it runs; undefined for a DaemonSet, and where the count is not known. */
export function fewestReplicas(scenario: Scenario, workload: KubeObject): number | undefined {
  const autoscaler = autoscalerOf(workload, autoscalers(scenario));
  if (!autoscaler) return numberAt(workload.body, "spec", "replicas");
  const { minReplicas, minReplicaCount } = mapAt(autoscaler.body, "spec");
  const fewest = scalarOf(minReplicas ?? minReplicaCount);
  return typeof fewest === "number" ? fewest : undefined;
}
