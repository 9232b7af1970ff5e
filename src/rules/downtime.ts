import { differences, surelyDiffer } from "../kube/difference.ts";
import type { Json, JsonMap } from "../kube/json.ts";
import { at, mapAt, mapValues, numberAt } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { stepName } from "../kube/path.ts";
import { ANY } from "../kube/shape.ts";
import { code, listed } from "../text/phrases.ts";
import { podsBehind } from "./model/graph.ts";
import type { Scenario } from "./model/scenario.ts";
import { ownObjects } from "./model/scenario.ts";
import { named } from "./model/wording.ts";
import type { Observation, Rule } from "./rule.ts";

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

export const downtime: Rule = {
  name: "downtime",
  finds:
    "An upgrade that must interrupt service or change an external address: a load balancer that is replaced or given up, or a Service that is left without endpoints until new pods are ready.",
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
    }
  },
};
