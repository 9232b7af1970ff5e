import { surelyDiffer } from "../../kube/difference.ts";
import { Hidden } from "../../kube/hidden.ts";
import type { JsonMap } from "../../kube/json.ts";
import { at, compare, isEmpty } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { containerPortsOf, protocolOf, servicePortsOf } from "../../kube/ports.ts";
import { listingOf, podLabelsOf, selectorOf, selectorText } from "../../kube/selector.ts";
import { podOf } from "../../kube/workload.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import { code, listed, sentences } from "../../text/phrases.ts";
import { ownWorkloads, podsBehind } from "../model/graph.ts";
import { isOperated } from "../model/makers.ts";
import type { Scenario } from "../model/scenario.ts";
import { ownObjects } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Observation, Results } from "../rule.ts";

const SELECTOR = ["spec", "selector"];

/** The workload that lacks the fewest of the selector's labels, if it has any. */
function nearestWorkload(
  scenario: Scenario,
  service: KubeObject,
): { workload: KubeObject; lacks: string[] } | undefined {
  const wanted = Object.entries(selectorOf(service));
  const near = ownWorkloads(scenario).flatMap(({ workload }) => {
    const labels = podLabelsOf(workload);
    const lacks = wanted.filter(([name, value]) => compare(labels[name], value) === "different");
    const isRelated = lacks.length < wanted.length || wanted.every(([name]) => name in labels);
    const terms = lacks.map(([name, value]) => code(`${name}: ${value}`));
    return workload.namespace === service.namespace && isRelated ? { workload, lacks: terms } : [];
  });
  return near.sort((a, b) => a.lacks.length - b.lacks.length)[0];
}

function selectsNothing(scenario: Scenario, service: KubeObject): Observation | Unchecked | undefined {
  const old = scenario.before.get(service.id);
  const hadPods = old !== undefined && podsBehind(scenario, "before", old).length > 0;
  const isUnchanged = old !== undefined && !surelyDiffer(selectorOf(old), selectorOf(service));
  const wasListed = scenario.listed.has(listingOf("Pod", service.namespace, selectorText(selectorOf(service))));
  // Its pods come from elsewhere, as they did.
  if (isUnchanged && !hadPods && !wasListed) return undefined;
  const operated = ownObjects(scenario).find(isOperated);
  const near = nearestWorkload(scenario, service);
  if (!hadPods && (operated || !(near || wasListed))) {
    const reason = operated
      ? `${named(operated)} may make them`
      : "they are not in the chart, and were not read from a cluster";
    return isUnchanged ? undefined : { what: `whether ${named(service)} selects any pods`, reason };
  }
  const isCertain = wasListed && !operated;
  return {
    object: service,
    path: SELECTOR,
    severity: isCertain ? "error" : "warning",
    statement: ["selector", isCertain],
    message: sentences(
      `${named(service)} will select no pod${isCertain ? "" : ", unless one outside the release has its labels"}.`,
      near && `The pods of ${named(near.workload)} lack ${listed(near.lacks)}.`,
    ),
    remedy: "Make the selector match the pod template's labels.",
  };
}

function declares(workload: KubeObject, port: JsonMap): boolean {
  const target = port.targetPort ?? port.port;
  const field = typeof target === "string" ? "name" : "containerPort";
  return containerPortsOf(workload).some(
    (own) => compare(own[field], target) !== "different" && protocolOf(own) === protocolOf(port),
  );
}

/** A program may listen on a port that its pod does not declare, so a number counts only against other evidence. */
function deafTo(port: JsonMap, workloads: KubeObject[]): KubeObject[] {
  const without = workloads.filter((workload) => !declares(workload, port));
  // A name takes only the pods that have it.
  if (typeof port.targetPort === "string") return without.length === workloads.length ? without : [];
  const someDeclareIt = without.length < workloads.length;
  return someDeclareIt ? without : without.filter((workload) => containerPortsOf(workload).length > 0);
}

function* deafPorts(scenario: Scenario, service: KubeObject, workloads: KubeObject[]): Results {
  const old = scenario.before.get(service.id);
  const oldWorkloads = old ? podsBehind(scenario, "before", old).filter(podOf) : [];
  const oldPorts = old ? servicePortsOf(old) : [];
  for (const port of servicePortsOf(service)) {
    const target = port.targetPort ?? port.port;
    if (target instanceof Hidden || target === undefined) continue;
    const isNamed = typeof target === "string";
    const same = oldPorts.find((it) => it.targetPort === target && protocolOf(it) === protocolOf(port));
    const wasDeaf = same ? deafTo(same, oldWorkloads).map(({ id }) => id) : [];
    // A number that was in use has proved itself.
    const isExcused = ({ id, kind }: KubeObject): boolean =>
      !isNamed && (wasDeaf.includes(id) || (kind === "Job" && wasDeaf.length > 0));
    const deaf = deafTo(port, workloads).filter((workload) => !isExcused(workload));
    if (deaf.length === 0) continue;
    const isOnlyPort = servicePortsOf(service).length === 1;
    const hasWorked = oldPorts.some((it) => it.port === port.port && deafTo(it, oldWorkloads).length === 0);
    const pods = `the pods of ${listed(deaf.map(named))}`;
    yield {
      object: service,
      path: ["spec", "ports", { port: port.port ?? 0, protocol: protocolOf(port) }],
      key: String(target),
      severity: isNamed && (hasWorked || isOnlyPort) ? "error" : "warning",
      statement: ["target-port", isNamed],
      message: isNamed
        ? `Port ${port.port} of ${named(service)} leads nowhere: ${pods} have no port named ${code(target)}.`
        : `${named(service)} sends traffic to port ${target}, which ${pods} do not declare. It works only if they listen there anyway.`,
      remedy:
        deaf.length < workloads.length
          ? "Narrow the selector, or give those pods other labels."
          : "Make `targetPort` match a container's port.",
    };
  }
}

/** A client-side patch merges ports by number alone. */
function* lostPorts(scenario: Scenario, service: KubeObject): Results {
  const rendered = scenario.rendered.get(service.id);
  for (const port of rendered ? servicePortsOf(rendered) : []) {
    const isKept = servicePortsOf(service).some(
      (it) => compare(it.port, port.port) !== "different" && protocolOf(it) === protocolOf(port),
    );
    if (isKept) continue;
    const key = `${port.port}/${protocolOf(port)}`;
    yield {
      object: service,
      path: ["spec", "ports"],
      key,
      variant: key,
      severity: "error",
      statement: ["lost-port"],
      message: `${named(service)} will lack port ${code(key)}: a client-side patch keeps one port of each number.`,
      remedy: "Apply server-side, use a second Service, or add the port by hand after the deploy.",
    };
  }
}

export function* brokenServices(scenario: Scenario): Results {
  for (const service of ownObjects(scenario)) {
    yield* lostPorts(scenario, service);
    if (isEmpty(selectorOf(service))) continue;
    const pods = podsBehind(scenario, "after", service);
    const result = pods.length === 0 && selectsNothing(scenario, service);
    if (result) yield result;
    // Of a pod from the cluster only the labels are known.
    const hasKnownPorts = pods.every(podOf);
    // Clients of a headless Service dial the pods themselves.
    if (hasKnownPorts && at(service.body, "spec", "clusterIP") !== "None") yield* deafPorts(scenario, service, pods);
  }
}
