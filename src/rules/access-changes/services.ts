// Services that open to the outside, or close.

import type { Door } from "../../kube/exposure.ts";
import { annotationValue, doorOf } from "../../kube/exposure.ts";
import type { Maybe } from "../../kube/json.ts";
import { at, isEmpty, leafHolds, leavesOf, mapAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { isRoute } from "../../kube/references.ts";
import { listed } from "../../text/phrases.ts";
import { podsBehind, referencesTo } from "../model/graph.ts";
import { releaseObjects } from "../model/release-objects.ts";
import type { Scenario } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Observation, Results } from "../rule.ts";

const KEEP_INSIDE = "If that is not intended, set the Service's type to `ClusterIP`.";
const DOORS: Record<Door, { what: string; remedy: string }> = {
  "load balancer": { what: "a load balancer", remedy: KEEP_INSIDE },
  "node port": { what: "a node port", remedy: KEEP_INSIDE },
  "external address": { what: "an external address", remedy: "If that is not intended, remove `externalIPs`." },
};
const INTERNAL_BY_SWITCH = /(load-balancer-internal|internal-load-balancer)$/;
const INTERNAL_BY_NAME = /(load-balancer-type|load-balancer-scheme)$/;

/** Whether it lets in only some addresses. One that is not known may. */
export function isNarrow(ranges: Maybe): boolean {
  const takesAll = (text: string): boolean => /(^|[\s,])0\.0\.0\.0\/0/.test(text);
  return !isEmpty(ranges) && ![...leavesOf(ranges)].some((range) => leafHolds(range, takesAll));
}

function limitsSources(service: KubeObject): boolean {
  const annotated = annotationValue(service, "service.beta.kubernetes.io/load-balancer-source-ranges");
  return isNarrow(at(service.body, "spec", "loadBalancerSourceRanges")) || isNarrow(annotated);
}

function isInternal({ body }: KubeObject): boolean {
  return Object.entries(mapAt(body, "metadata", "annotations")).some(([name, value]) => {
    if (INTERNAL_BY_SWITCH.test(name)) return leafHolds(value, (text) => !/^(false)?$/.test(text));
    return INTERNAL_BY_NAME.test(name) && leafHolds(value, (text) => text.toLowerCase() === "internal");
  });
}

function observed(object: KubeObject, kind: string, message: string, remedy: string): Observation {
  return { object, path: ["spec"], variant: kind, severity: "warning", statement: [kind], message, remedy };
}

function changedBalancer(old: KubeObject, next: KubeObject): Observation | undefined {
  const remedy = "If that is not intended, set it again.";
  if (isInternal(old) && !isInternal(next)) {
    return observed(next, "public", `The load balancer of ${named(next)} is no longer marked as internal.`, remedy);
  }
  if (!limitsSources(old) || limitsSources(next)) return undefined;
  const message = `The load balancer of ${named(next)} loses its limit on source addresses, and lets in any.`;
  return observed(next, "sources", message, remedy);
}

function opened(service: KubeObject, door: Door): Observation {
  const { what, remedy } = DOORS[door];
  const message = `${named(service)} gets ${what}, so it becomes reachable from outside the cluster.`;
  return observed(service, `opens ${door}`, message, remedy);
}

function changedDoor(scenario: Scenario, old: KubeObject, next: KubeObject): Observation | undefined {
  const [was, now] = [doorOf(old), doorOf(next)];
  // `downtime` tells of a load balancer that is given up.
  if (was === "load balancer") return now === was ? changedBalancer(old, next) : undefined;
  if (was === now) return undefined;
  if (now && (!was || now === "load balancer")) return opened(next, now);
  const isRouted = referencesTo(scenario, next.id).some(({ from }) => isRoute(from));
  if (now || isRouted) return undefined;
  const message = `${named(next)} loses its ${was}, so it can no longer be reached from outside the cluster.`;
  return observed(next, `closes ${was}`, message, "Keep it as it is until its clients have another way in.");
}

/** A new Service in front of pods that run already, and that no other opened to the outside. */
function newDoor(scenario: Scenario, service: KubeObject): Observation | undefined {
  const door = doorOf(service);
  if (!door) return undefined;
  const wereOpen = releaseObjects(scenario, "before")
    .filter(doorOf)
    .flatMap((other) => podsBehind(scenario, "before", other).map(({ id }) => id));
  const exposed = podsBehind(scenario, "after", service).filter(
    ({ id }) => scenario.before.has(id) && !wereOpen.includes(id),
  );
  if (exposed.length === 0) return undefined;
  const message = `The ${door} of the new ${named(service)} makes ${listed(exposed.map(named))} reachable from outside the cluster.`;
  return observed(service, `adds ${door}`, message, DOORS[door].remedy);
}

export function* openedServices(scenario: Scenario): Results {
  for (const next of releaseObjects(scenario, "after")) {
    const old = scenario.before.get(next.id);
    if (next.kind !== "Service" || old === next) continue;
    const observation = old ? changedDoor(scenario, old, next) : newDoor(scenario, next);
    if (observation) yield observation;
  }
}
