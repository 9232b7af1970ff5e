import { differences, surelyDiffer } from "../kube/difference.ts";
import type { Json, JsonMap } from "../kube/json.ts";
import { at, mapAt, mapValues, newMap, numberAt } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { stepName } from "../kube/path.ts";
import { referencesOf } from "../kube/references.ts";
import { ANY } from "../kube/shape.ts";
import { autoscalerOf, mayStopAtOnce } from "../kube/workload.ts";
import { code, listed } from "../text/phrases.ts";
import { fewestReplicas, podsBehind } from "./model/graph.ts";
import type { Scenario } from "./model/scenario.ts";
import { ownObjects } from "./model/scenario.ts";
import { named } from "./model/wording.ts";
import type { Observation, Results, Rule } from "./rule.ts";

/** Annotations that a cloud cannot change on a load balancer, so that it makes a new one. */
const REPLACES_BALANCER =
  /^service\.beta\.kubernetes\.io\/(aws-load-balancer-(scheme|internal|type|name)|azure-load-balancer-internal)$|^(networking\.gke\.io|cloud\.google\.com)\/load-balancer-type$/;
/** Annotations that hold a reserved address. */
const RESERVES_ADDRESS =
  /(loadBalancerIPs|\/ips|eip-allocations|load-balancer-ipv4|pip-name|load-balancer-ip-addresses)$/;

const isBalancer = (object: KubeObject | undefined): object is KubeObject =>
  object?.kind === "Service" && at(object.body, "spec", "type") === "LoadBalancer";

function annotationsLike(pattern: RegExp, { body }: KubeObject): JsonMap {
  return mapValues(mapAt(body, "metadata", "annotations"), (value, name) => (pattern.test(name) ? value : undefined));
}

function reservedAddress(service: KubeObject): Json[] {
  const stated = [
    at(service.body, "spec", "loadBalancerIP"),
    ...Object.values(annotationsLike(RESERVES_ADDRESS, service)),
  ];
  return stated.flatMap((address) => address || []);
}

const NEW_ADDRESS = "Clients and DNS records that hold the old address fail.";

function balancerLost(object: KubeObject, kind: string, message: string): Observation {
  const remedy = "Keep it as it is, or run old and new side by side until clients have moved.";
  return { object, variant: "balancer", severity: "warning", statement: [kind], message, remedy };
}

function replacedBalancer(scenario: Scenario, old: KubeObject): Observation | undefined {
  const heir = ownObjects(scenario).find((it) => isBalancer(it) && !isBalancer(scenario.before.get(it.id)));
  if (!heir) return undefined;
  const keepsAddress = reservedAddress(old).length > 0 && !surelyDiffer(reservedAddress(old), reservedAddress(heir));
  const effect = keepsAddress ? "Its address is down until the new one has taken it over." : NEW_ADDRESS;
  return balancerLost(
    old,
    `replaced ${keepsAddress}`,
    `The load balancer of ${named(old)} is replaced by one for ${named(heir)}. ${effect}`,
  );
}

function changedBalancer(old: KubeObject, next: KubeObject): Observation | undefined {
  if (!isBalancer(next)) return balancerLost(next, "type", `${named(next)} gives up its load balancer. ${NEW_ADDRESS}`);
  const [setting] = differences(
    annotationsLike(REPLACES_BALANCER, old),
    annotationsLike(REPLACES_BALANCER, next),
    ANY,
  ).filter(({ certain }) => certain);
  if (setting) {
    return balancerLost(
      next,
      "setting",
      `${code(stepName(setting.path[0]))} changes, so ${named(next)} needs a new load balancer. ${NEW_ADDRESS}`,
    );
  }
  const [was, now] = [reservedAddress(old), reservedAddress(next)];
  const isMoved = was.length > 0 && now.length > 0 && surelyDiffer(was, now);
  return isMoved
    ? balancerLost(next, "address", `The reserved address of ${named(next)} changes. ${NEW_ADDRESS}`)
    : undefined;
}

/** The Service changes at once, and pods only as they are replaced. */
function gapInEndpoints(scenario: Scenario, old: KubeObject, next: KubeObject): Observation | undefined {
  const isServing = (pods: KubeObject): boolean =>
    !/Job$/.test(pods.kind) && numberAt(pods.body, "spec", "replicas") !== 0;
  const serving = podsBehind(scenario, "before", old).filter(isServing);
  const coming = podsBehind(scenario, "after", next).filter(isServing);
  if (serving.length === 0 || coming.length === 0) return undefined;
  const stillSelected = podsBehind(scenario, "before", next).filter(isServing);
  if (stillSelected.some(({ id }) => scenario.after.has(id))) return undefined;
  const isSelector = stillSelected.length === 0;
  const cause = isSelector
    ? "its new selector matches none of the running pods"
    : `the upgrade deletes ${listed(stillSelected.map(named))} at once`;
  return {
    object: next,
    path: ["spec", "selector"],
    severity: "warning",
    statement: ["endpoints", isSelector],
    message: `${named(next)} has no endpoints until a new pod of ${listed(coming.map(named))} is ready: ${cause}.`,
    remedy: isSelector
      ? "Deploy the pods' new labels first, and the selector after."
      : "Add the new workload first, and remove the old one in a later deploy.",
  };
}

/** A pod that holds a claim must often be gone before the next can start. */
const holdsClaim = (workload: KubeObject): boolean =>
  referencesOf(workload).some(({ target }) => target.kind === "PersistentVolumeClaim");

/** Whether an update may stop all its pods before a new one is ready. */
function mayStopAll(workload: KubeObject, replicas: number | undefined): boolean {
  const { kind, body } = workload;
  if (kind === "DaemonSet") return at(body, "spec", "updateStrategy", "rollingUpdate", "maxUnavailable") === "100%";
  if (kind !== "Deployment" || replicas === undefined) return false;
  const spec = newMap(mapAt(body, "spec"), { replicas: Math.max(replicas, 1) });
  return (mayStopAtOnce({ ...workload, body: newMap(body, { spec }) }) ?? 0) >= Math.max(replicas, 1);
}

function* gapInRollouts(scenario: Scenario, service: KubeObject): Results {
  const serving = podsBehind(scenario, "after", service).filter(({ kind }) => !kind.endsWith("Job"));
  const [workload] = serving;
  const old = workload && scenario.before.get(workload.id);
  if (!workload || !old || old === workload || serving.length > 1 || holdsClaim(workload)) return;
  const replicas = fewestReplicas(scenario, workload);
  const autoscaler = autoscalerOf(old, scenario.before.values());
  const formerReplicas = numberAt(autoscaler?.body, "spec", "minReplicas") ?? numberAt(old.body, "spec", "replicas");
  if (replicas === 0 || !mayStopAll(workload, replicas) || mayStopAll(old, formerReplicas)) return;
  const isRecreated = at(workload.body, "spec", "strategy", "type") === "Recreate";
  const pods = replicas === 1 ? "its only pod" : "every pod";
  yield {
    object: workload,
    path: ["spec", workload.kind === "DaemonSet" ? "updateStrategy" : "strategy"],
    severity: "warning",
    statement: ["rollout", isRecreated, replicas === 1],
    message: `From now on a rollout of ${named(workload)} ${isRecreated ? "ends" : "may end"} ${pods} before a new one is ready, which leaves ${named(service)} without endpoints.`,
    remedy: "Use a rolling update whose `maxUnavailable` is below the count of replicas.",
  };
}

export const downtime: Rule = {
  name: "downtime",
  finds:
    "An upgrade that must interrupt service or change an external address: a load balancer that is replaced or given up, a Service that is left without endpoints until new pods are ready, or a rollout that newly may end every pod behind a Service at once. A workload on a claim may need that, and is passed over.",
  severity: "Warning.",
  example: "A Service's selector gains a label that only the new pods have.",
  remedy: "Split the change over two deploys.",
  *check(scenario) {
    for (const id of scenario.deployed.stored.keys()) {
      const old = scenario.before.get(id);
      const next = scenario.after.get(id);
      if (old?.kind !== "Service") continue;
      const ofBalancer = isBalancer(old) && (next ? changedBalancer(old, next) : replacedBalancer(scenario, old));
      const ofEndpoints = next && gapInEndpoints(scenario, old, next);
      for (const observation of [ofBalancer, ofEndpoints]) if (observation) yield observation;
      if (next) yield* gapInRollouts(scenario, next);
    }
  },
};
