import type { Rule } from "../rule.ts";
import { brokenBackends } from "./backends.ts";
import { brokenProbes } from "./probes.ts";
import { brokenServices } from "./services.ts";

export const brokenRoute: Rule = {
  name: "broken-route",
  finds:
    "A Service that selects no pod, or pods that lack its port; an Ingress, Gateway route or probe that names a Service or port which will not exist; a port that a client-side patch loses.",
  severity: "Error. Warning where a pod outside the release, or a port that is not declared, could make it work.",
  example: "A container's port is renamed, and the Service's `targetPort` keeps the old name.",
  remedy: "Make the two sides agree.",
  *check(scenario) {
    yield* brokenServices(scenario);
    yield* brokenBackends(scenario);
    yield* brokenProbes(scenario);
  },
};
