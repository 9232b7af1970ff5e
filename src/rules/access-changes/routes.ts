// Ingresses and Gateway routes that let in others than before.

import { hostsOf, ingressClassOf } from "../../kube/exposure.ts";
import type { Json } from "../../kube/json.ts";
import { compare, isEmpty, leafHolds, mapAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { isRoute } from "../../kube/references.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Change } from "../model/change.ts";
import { chartGoingForward } from "../model/input-changes.ts";
import { releaseObjects } from "../model/release-objects.ts";
import type { Scenario } from "../model/scenario.ts";
import { updatedObjects } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Results } from "../rule.ts";
import { isNarrow } from "./services.ts";

const LIMITS_SOURCES = /\/((white|allow)list-source-range|allow-list|inbound-cidrs)$/;
const ASKS_FOR_LOGIN = /\/auth-(url|type|tls-secret)$/;

function guardsOf({ body }: KubeObject): { sources: string[]; login: string[] } {
  const annotations = Object.entries(mapAt(body, "metadata", "annotations"));
  const isOn = (value: Json): boolean => !isEmpty(value) && !leafHolds(value, (text) => text === "none");
  return {
    sources: annotations.flatMap(([name, value]) => (LIMITS_SOURCES.test(name) && isNarrow(value) ? name : [])),
    login: annotations.flatMap(([name, value]) => (ASKS_FOR_LOGIN.test(name) && isOn(value) ? name : [])),
  };
}

function* lostGuards(old: KubeObject, next: KubeObject): Results {
  const [was, now] = [guardsOf(old), guardsOf(next)];
  for (const guard of ["sources", "login"] as const) {
    const [key] = was[guard];
    if (key === undefined || now[guard].length > 0) continue;
    const effect = guard === "login" ? "asks for a login" : "limits source addresses";
    yield {
      object: next,
      path: ["metadata", "annotations", key],
      key,
      severity: "warning",
      statement: ["guard", guard],
      message: `${named(next)} no longer ${effect} through ${code(key)}.`,
      remedy: "Set the annotation again, unless something else now guards it.",
    };
  }
}

function* changedClass(old: KubeObject, next: KubeObject): Results {
  const [was, now] = [ingressClassOf(old), ingressClassOf(next)];
  // No class stands for the default, which is often the very one that is named on the other side.
  if (!was || !now || was === now) return;
  yield {
    object: next,
    path: ["spec", "ingressClassName"],
    severity: "warning",
    statement: ["class"],
    message: `${named(next)} moves to another ingress class, so another controller serves it, at its own address and to its own audience.`,
    remedy: "Check who can reach that controller, and that DNS follows.",
    fingerprint: now,
  };
}

function mayServe(served: Json, host: string): boolean {
  if (compare(served, host) !== "different" || served === "") return true;
  return typeof served === "string" && (hasStandIn(served) || served === host.replace(/^[^.]+/, "*"));
}

function* lostHosts(scenario: Scenario, old: KubeObject, next: KubeObject): Results {
  const hosts = hostsOf(old).filter((host) => typeof host === "string" && host !== "" && !hostsOf(next).includes(host));
  if (hosts.length === 0) return;
  const served = [...scenario.after.values()].filter(isRoute).flatMap(hostsOf);
  const lost = hosts.map(String).filter((host) => !hasStandIn(host) && !served.some((other) => mayServe(other, host)));
  if (lost.length === 0) return;
  yield {
    object: next,
    path: ["spec", next.kind === "Ingress" ? "rules" : "hostnames"],
    severity: "warning",
    statement: ["hosts"],
    message: `${named(next)} stops serving ${listed(lost.map(code))}, and no other route of the release takes that over.`,
    remedy: "Keep the old host beside the new one until its clients have moved.",
    fingerprint: lost.join(),
  };
}

export function* changedRoutes(scenario: Scenario): Results {
  for (const { before, after } of updatedObjects(scenario)) {
    if (!isRoute(after)) continue;
    yield* lostHosts(scenario, before, after);
    yield* lostGuards(before, after);
    if (after.kind === "Ingress") yield* changedClass(before, after);
  }
}

/** A release's first route is no surprise where its values ask for it, only where a new chart brings it along. */
export function* unaskedRoutes({ head, inputs }: Change): Results {
  if (!head?.baseline || !inputs || inputs.switchesOn || inputs.overrides.length > 0) return;
  const former = releaseObjects(head.baseline, "after");
  if (former.some(isRoute)) return;
  for (const route of releaseObjects(head, "after").filter(isRoute)) {
    const chart = chartGoingForward(inputs, route.source);
    if (!chart || head.before.has(route.id)) continue;
    yield {
      object: route,
      severity: "warning",
      statement: ["new-route"],
      message: `Version ${code(chart.to)} of the chart ${code(chart.name)} adds ${named(route)}, which makes the release reachable from outside the cluster.`,
      remedy: "If that is not intended, switch it off in the values.",
    };
  }
}
