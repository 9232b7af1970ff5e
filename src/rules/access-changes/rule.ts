import type { Rule } from "../rule.ts";
import { gainedRights } from "./gained-rights.ts";
import { lostRights } from "./lost-rights.ts";
import { gainedPrivileges } from "./privileges.ts";
import { changedRoutes, unaskedRoutes } from "./routes.ts";
import { openedServices } from "./services.ts";

export const accessChanges: Rule = {
  name: "access-changes",
  finds:
    "A Service that opens to the outside or closes; a lost limit on source addresses or login; a host that is no longer served, another ingress class, or a first route that only a new chart brings. Pods that gain root, capabilities or the node's namespaces, ports or files. An account that may newly read every Secret, run commands in pods, impersonate or grant rights. Pods that lose their token or binding while their role stays.",
  severity: "Warning. A first install gives none.",
  example: "A chart's new default turns a `ClusterIP` Service into a `LoadBalancer`.",
  remedy: "Set the former value, or acknowledge the finding.",
  *check(scenario) {
    if (scenario.deployed.stored.size === 0) return;
    yield* openedServices(scenario);
    yield* changedRoutes(scenario);
    yield* gainedPrivileges(scenario);
    yield* gainedRights(scenario);
    yield* lostRights(scenario);
  },
  review: unaskedRoutes,
};
