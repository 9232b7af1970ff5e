import { at, mapAt, numberAt, textAt } from "../../kube/json.ts";
import type { KubeObject, ObjectRef } from "../../kube/object.ts";
import { annotation, idOf } from "../../kube/object.ts";
import { isCalled } from "../../model/options.ts";
import type { Scenario } from "./scenario.ts";

// What restarts a workload besides a changed template, and what keeps one from doing so.

export function isReloaded(workload: KubeObject, source: ObjectRef, scenario: Pick<Scenario, "after">): boolean {
  const kind = source.kind.toLowerCase();
  const setting = (name: string): string | undefined =>
    annotation(workload, name) ?? textAt(workload.body, "spec", "template", "metadata", "annotations", name);
  const object = scenario.after.get(idOf(source));
  return (
    setting("reloader.stakater.com/auto") === "true" ||
    setting(`${kind}.reloader.stakater.com/auto`) === "true" ||
    (setting(`${kind}.reloader.stakater.com/reload`) ?? "").split(",").some((name) => name.trim() === source.name) ||
    (setting("reloader.stakater.com/search") === "true" &&
      object !== undefined &&
      annotation(object, "reloader.stakater.com/match") === "true")
  );
}

export function isRestartedByScript(workload: ObjectRef, { release }: Scenario): boolean {
  return (release.source.options.restarts ?? []).some((it) => isCalled(it, workload));
}

/** Grafana's rollout operator restarts the `OnDelete` StatefulSets that carry this label. */
export const isRolledByOperator = ({ kind, body }: KubeObject): boolean =>
  kind === "StatefulSet" && at(body, "metadata", "labels", "rollout-group") !== undefined;

export function holdsBackEveryPod(workload: KubeObject): boolean {
  const { paused, updateStrategy } = mapAt(workload.body, "spec");
  const partition = numberAt(updateStrategy, "rollingUpdate", "partition") ?? 0;
  const isOnDelete = at(updateStrategy, "type") === "OnDelete" && !isRolledByOperator(workload);
  return paused === true || isOnDelete || partition >= (numberAt(workload.body, "spec", "replicas") ?? 1);
}
