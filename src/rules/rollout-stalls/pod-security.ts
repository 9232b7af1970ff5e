import { groupBy, mapAt, textAt } from "../../kube/json.ts";
import { idOf } from "../../kube/object.ts";
import type { Violation } from "../../kube/pod-security.ts";
import { podSecurityViolations } from "../../kube/pod-security.ts";
import { coreRef } from "../../kube/workload.ts";
import { code, listed } from "../../text/phrases.ts";
import { minorOf } from "../../upgrade/served-apis.ts";
import { ownWorkloads } from "../model/graph.ts";
import type { Scenario } from "../model/scenario.ts";
import type { Results } from "../rule.ts";
import { refusedPods } from "./surroundings.ts";

const ENFORCE = "pod-security.kubernetes.io/enforce";

function describe(violations: Violation[]): string {
  const byPlace = groupBy(violations, ({ container }) => (container ? `container ${code(container)}` : "the pod"));
  return [...byPlace]
    .map(([place, own]) => `${place} ${listed(own.map(({ fault }) => fault))}`)
    .slice(0, 2)
    .join("; ");
}

export function* refusedByLevel(scenario: Scenario): Results {
  for (const { workload, pod } of ownWorkloads(scenario)) {
    const namespace = scenario.after.get(idOf(coreRef("Namespace", workload.namespace, "")));
    const labels = mapAt(namespace?.body, "metadata", "labels");
    const level = labels[ENFORCE];
    if (level !== "baseline" && level !== "restricted") continue;
    const pinned = textAt(labels, `${ENFORCE}-version`)?.match(/^v1\.\d+$/)?.[0];
    const minor = Math.min(minorOf(scenario.deployed.kubeVersion), minorOf(pinned ?? scenario.deployed.kubeVersion));
    const violations = podSecurityViolations(pod, level, minor);
    if (violations.length === 0) continue;
    const cause = `${code(workload.namespace)} enforces the ${code(level)} Pod Security level, and ${describe(violations)}`;
    const remedy = "Meet that level in the `securityContext`, or change the namespace's label.";
    yield { ...refusedPods(scenario, workload, { kind: "pod-security", cause, remedy }), measure: violations.length };
  }
}
