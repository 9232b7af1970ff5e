import { groupBy, mapsAt, numberAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { Sized } from "../../kube/resources.ts";
import { sizedContainers } from "../../kube/resources.ts";
import { podOf } from "../../kube/workload.ts";
import type { Scenario } from "../model/scenario.ts";
import { changesTo, remembered } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Observation } from "../rule.ts";

const policiesByPlace = remembered(({ after }) => {
  const policies = [...after.values()].filter(({ kind }) => kind === "LimitRange" || kind === "ResourceQuota");
  return groupBy(policies, ({ kind, namespace }) => `${kind} ${namespace}`);
});

export function policiesIn(scenario: Scenario, kind: "LimitRange" | "ResourceQuota", namespace: string): KubeObject[] {
  return policiesByPlace(scenario).get(`${kind} ${namespace}`) ?? [];
}

export function sizesOf(scenario: Scenario, workload: KubeObject): Sized[] | undefined {
  const ranges = policiesIn(scenario, "LimitRange", workload.namespace);
  const pod = podOf(workload);
  return (
    pod &&
    sizedContainers(
      pod,
      ranges.flatMap(({ body }) => mapsAt(body, "spec", "limits")),
    )
  );
}

/** Whether this deploy needs a pod of the workload to be admitted. */
export function createsPods(scenario: Scenario, workload: KubeObject): boolean {
  const replicas = (object: KubeObject): number => numberAt(object.body, "spec", "replicas") ?? 1;
  if (replicas(workload) === 0) return false;
  const old = scenario.rendered.has(workload.id) ? scenario.before.get(workload.id) : undefined;
  if (!old || replicas(workload) > replicas(old)) return true;
  return changesTo(scenario, workload.id).some(({ path }) => path[1] === "template" || path[1] === "jobTemplate");
}

/** A policy that refuses a workload's pods does harm now if the deploy needs one, and else with the next restart. */
export function refusedPods(
  scenario: Scenario,
  workload: KubeObject,
  refusal: { kind: string; cause: string; remedy: string; key?: string },
): Observation {
  const isNow = createsPods(scenario, workload);
  const effect = isNow
    ? `New pods of ${named(workload)} will be refused`
    : `The next pod of ${named(workload)} will be refused`;
  return {
    object: workload,
    key: refusal.key,
    variant: `${refusal.kind} ${refusal.key ?? ""}`,
    severity: isNow ? "error" : "warning",
    statement: [refusal.kind, isNow],
    message: `${effect}: ${refusal.cause}.`,
    remedy: refusal.remedy,
  };
}
