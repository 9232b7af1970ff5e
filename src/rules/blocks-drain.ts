import { at, mapAt } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { countOf } from "../kube/workload.ts";
import { count, listed } from "../text/phrases.ts";
import { fewestReplicas, podsSelectedBy } from "./model/graph.ts";
import type { Scenario } from "./model/scenario.ts";
import { ownObjects } from "./model/scenario.ts";
import { named } from "./model/wording.ts";
import type { Rule } from "./rule.ts";

const REMEDY = "Use `maxUnavailable: 1`, or run more replicas than `minAvailable`.";

/** Why the budget allows no eviction even while every pod is healthy. */
function whyNone(scenario: Scenario, budget: KubeObject, workloads: KubeObject[]): string | undefined {
  const { minAvailable, maxUnavailable } = mapAt(budget.body, "spec");
  const counts = workloads.map((workload) => fewestReplicas(scenario, workload));
  const total = counts.reduce((sum: number, replicas) => sum + (replicas ?? Number.NaN), 0);
  if (total === 0) return undefined;
  if (countOf(maxUnavailable, 100, Math.ceil) === 0) return "`maxUnavailable` is 0";
  if (minAvailable === "100%") return "`minAvailable` is 100%";
  const needed = countOf(minAvailable, total, Math.ceil);
  if (needed === undefined || !(needed >= total)) return undefined;
  return `\`minAvailable\` is ${minAvailable}, and ${listed(workloads.map(named))} may run ${count(total, "pod")}`;
}

export const blocksDrain: Rule = {
  name: "blocks-drain",
  finds: "A disruption budget that allows no eviction, or two budgets on one pod, so that its node cannot be drained.",
  severity: "Warning.",
  example: "Replicas fall to 1 under `minAvailable: 1`.",
  remedy: REMEDY,
  *check(scenario) {
    const guardOf = new Map<string, KubeObject>();
    for (const budget of ownObjects(scenario).filter(({ kind }) => kind === "PodDisruptionBudget")) {
      const selected = podsSelectedBy(scenario, "after", at(budget.body, "spec", "selector"), budget.namespace);
      // A drain leaves a DaemonSet's pods where they are.
      const workloads = selected.filter(({ kind }) => !/^(Pod|Job|CronJob|DaemonSet)$/.test(kind));
      const rival = workloads.map(({ id }) => guardOf.get(id)).find(Boolean);
      for (const { id } of workloads) guardOf.set(id, budget);
      const why = whyNone(scenario, budget, workloads) ?? (rival && `${named(rival)} covers the same pods`);
      if (!why) continue;
      yield {
        object: budget,
        severity: "warning",
        statement: [rival !== undefined],
        message: `${named(budget)} allows no eviction, so no node with one of its pods can be drained: ${why}.`,
        remedy: rival ? "Keep one budget for each pod." : REMEDY,
      };
    }
  },
};
