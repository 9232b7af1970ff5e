import { unmatchedNames } from "../model/random-names.ts";
import type { Rule } from "../rule.ts";
import { brokenBackends } from "./backends.ts";
import { lostTargets } from "./monitors.ts";
import { shutOutPorts } from "./policies.ts";
import { brokenProbes } from "./probes.ts";
import { brokenServices } from "./services.ts";

export const brokenRoute: Rule = {
  name: "broken-route",
  finds:
    "A Service that selects no pod, or pods that lack its port; an Ingress, Gateway route or probe that names a Service or port which will not exist, or whose name is random on each side; a ServiceMonitor or PodMonitor that loses its target; a NetworkPolicy that shuts out a routed port; a port that a client-side patch loses.",
  severity:
    "Error. Warning where a pod, Service or policy outside the release, or a port that is not declared, could make it work.",
  example: "A container's port is renamed, and the Service's `targetPort` keeps the old name.",
  remedy: "Make the two sides agree.",
  *check(scenario) {
    yield* brokenServices(scenario);
    yield* brokenBackends(scenario);
    yield* brokenProbes(scenario);
    yield* lostTargets(scenario);
    yield* shutOutPorts(scenario);
    yield* unmatchedNames(scenario.randomNames, "route");
  },
};
