import { at, groupBy, isEmpty, mapAt, numberAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { Bound } from "../../kube/resources.ts";
import { amountsIn, formatAmount, podTotal } from "../../kube/resources.ts";
import { mayStopAtOnce, podOf } from "../../kube/workload.ts";
import { code, listed } from "../../text/phrases.ts";
import { changesPods, ownWorkloads } from "../model/graph.ts";
import type { Scenario } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Results } from "../rule.ts";
import { createsPods, policiesIn, refusedPods, sizesOf } from "./surroundings.ts";

const ONE = 10n ** 9n;

/** One entry of a quota that pods count against. */
interface Cap {
  quota: KubeObject;
  name: string;
  hard: bigint;
  /** Undefined where the pods themselves are counted. */
  measure?: { bound: Bound; resource: string };
}

function capsOf(quota: KubeObject): Cap[] {
  return [...amountsIn(at(quota.body, "spec", "hard"))].flatMap(([name, hard]): Cap[] => {
    if (/^(count\/)?pods$/.test(name)) return [{ quota, name, hard }];
    const [, bound, resource = name] = /^(requests|limits)\.(.+)$/.exec(name) ?? [];
    const isOfPods = bound ? resource !== "storage" : /^(cpu|memory|ephemeral-storage)$/.test(name);
    return isOfPods
      ? [{ quota, name, hard, measure: { bound: bound === "limits" ? bound : "requests", resource } }]
      : [];
  });
}

function perPod(scenario: Scenario, workload: KubeObject, { measure }: Cap): bigint {
  return measure ? podTotal(sizesOf(scenario, workload) ?? [], measure.bound, measure.resource) : ONE;
}

function replicasOf({ kind, body }: KubeObject): number {
  const byDefault = kind === "Deployment" || kind === "StatefulSet" ? 1 : 0;
  return numberAt(body, "spec", "replicas") ?? byDefault;
}

const usageOf = (scenario: Scenario, workload: KubeObject | undefined, cap: Cap): bigint =>
  workload ? perPod(scenario, workload, cap) * BigInt(Math.trunc(replicasOf(workload))) : 0n;

/** A quota on CPU or memory refuses every pod with a container that does not state it. */
function* unstated(scenario: Scenario, workload: KubeObject, caps: Cap[]): Results {
  const lacking = caps.flatMap(({ name, measure }) => {
    if (!measure || !/^(cpu|memory)$/.test(measure.resource)) return [];
    const silent = sizesOf(scenario, workload)?.find((sized) => !sized[measure.bound].has(measure.resource));
    return silent ? { name, container: silent.container.name } : [];
  });
  const [cap] = caps;
  if (!cap || lacking.length === 0) return;
  const containers = listed(lacking.map(({ container }) => code(container)));
  const cause = `${named(cap.quota)} needs ${listed(lacking.map(({ name }) => code(name)))} of every container, and ${containers} states none`;
  const remedy = "Set `resources` on that container, or give the namespace defaults in a LimitRange.";
  yield refusedPods(scenario, workload, { kind: "quota-unstated", key: cap.quota.name, cause, remedy });
}

/** Whether a new pod must start before any old one may stop. */
function needsSurge(scenario: Scenario, workload: KubeObject): boolean {
  const isRolling =
    workload.kind === "Deployment" && scenario.before.has(workload.id) && changesPods(scenario, workload);
  return isRolling && mayStopAtOnce(workload) === 0;
}

function* overflow(scenario: Scenario, workloads: KubeObject[], cap: Cap): Results {
  const { quota, name, hard, measure } = cap;
  const total = (objects: (KubeObject | undefined)[]): bigint =>
    objects.reduce((sum, it) => sum + usageOf(scenario, it, cap), 0n);
  const deployed = [...scenario.deployed.stored.keys()].map((id) => scenario.before.get(id));
  const ownBefore = total(deployed.filter((it) => it?.namespace === quota.namespace && podOf(it)));
  const reported = amountsIn(quota.status?.used).get(name);
  // The quota's own count lags while pods are missing.
  const used = reported !== undefined && reported > ownBefore ? reported : ownBefore;
  const settled = used - ownBefore + total(workloads);
  const shown = (amount: bigint): string => formatAmount(amount, measure?.resource ?? name);
  for (const workload of workloads.filter((it) => createsPods(scenario, it))) {
    const grows = usageOf(scenario, workload, cap) > usageOf(scenario, scenario.before.get(workload.id), cap);
    const isHook = !scenario.rendered.has(workload.id);
    const needsRoom = needsSurge(scenario, workload) || isHook || workload.kind === "Job";
    const extra = needsRoom ? perPod(scenario, workload, cap) : 0n;
    const isTooLarge = grows && settled > hard;
    // Other workloads may shrink first, and so make room.
    const lacksRoom = extra > 0n && used + extra > hard && settled + extra > hard;
    if (!isTooLarge && !lacksRoom) continue;
    const needed = isTooLarge ? settled : used + extra;
    const when = isTooLarge ? "" : " while old pods still run";
    const cause = `${named(quota)} allows ${shown(hard)} of ${code(name)}, and the namespace needs ${shown(needed)}${when}`;
    const remedy = when
      ? "Raise the quota, or let old pods stop first with `maxUnavailable`."
      : "Raise the quota, or ask for less.";
    yield refusedPods(scenario, workload, { kind: "quota", key: name, cause, remedy });
  }
}

export function* refusedByQuotas(scenario: Scenario): Results {
  const all = ownWorkloads(scenario).map(({ workload }) => workload);
  for (const [namespace, workloads] of groupBy(all, (workload) => workload.namespace)) {
    for (const quota of policiesIn(scenario, "ResourceQuota", namespace)) {
      const { scopes, scopeSelector } = mapAt(quota.body, "spec");
      const caps = capsOf(quota);
      if (!isEmpty(scopes) || !isEmpty(scopeSelector)) {
        if (caps.length > 0) yield { what: `whether new pods fit ${named(quota)}`, reason: "it has scopes" };
        continue;
      }
      for (const workload of workloads) yield* unstated(scenario, workload, caps);
      for (const cap of caps) yield* overflow(scenario, workloads, cap);
    }
  }
}
