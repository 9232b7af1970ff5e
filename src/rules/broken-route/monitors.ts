// ServiceMonitors and PodMonitors. Prometheus drops a target that is gone without a word.

import type { JsonMap, Maybe } from "../../kube/json.ts";
import { at, compare, listAt, mapAt, mapsAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { containerPortsOf, servicePortsOf } from "../../kube/ports.ts";
import { isSelectedBy, podLabelsOf } from "../../kube/selector.ts";
import { podOf } from "../../kube/workload.ts";
import { code, listed } from "../../text/phrases.ts";
import { isOperated } from "../model/makers.ts";
import { releaseObjects } from "../model/release-objects.ts";
import type { Moment, Scenario } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Observation, Results } from "../rule.ts";

interface Sort {
  noun: string;
  endpoints: string;
  isTarget(object: KubeObject): boolean;
  portsOf(target: KubeObject): JsonMap[];
}

const SORTS = new Map<string, Sort>([
  [
    "ServiceMonitor",
    { noun: "Service", endpoints: "endpoints", isTarget: ({ kind }) => kind === "Service", portsOf: servicePortsOf },
  ],
  [
    "PodMonitor",
    {
      noun: "pod",
      endpoints: "podMetricsEndpoints",
      isTarget: (it) => podOf(it) !== undefined,
      portsOf: containerPortsOf,
    },
  ],
]);

function looksInto({ body, namespace: own }: KubeObject, namespace: string): boolean {
  const selector = at(body, "spec", "namespaceSelector");
  const names = listAt(selector, "matchNames");
  if (compare(at(selector, "any") ?? false, true) !== "different") return true;
  return names.length > 0 ? names.some((name) => compare(name, namespace) !== "different") : namespace === own;
}

function candidatesOf(scenario: Scenario, moment: Moment, monitor: KubeObject, sort: Sort): KubeObject[] {
  return [...scenario[moment].values()].filter((it) => sort.isTarget(it) && looksInto(monitor, it.namespace));
}

function targetsOf(scenario: Scenario, moment: Moment, monitor: KubeObject, sort: Sort): KubeObject[] {
  const selector = mapAt(monitor.body, "spec", "selector");
  return candidatesOf(scenario, moment, monitor, sort).filter((it) => isSelectedBy(it, selector));
}

/** Whether something of the release has a part of the labels, and so was probably meant. */
function nearlySelects(scenario: Scenario, monitor: KubeObject, sort: Sort): boolean {
  const wanted = Object.entries(mapAt(monitor.body, "spec", "selector", "matchLabels"));
  const isNear = (it: KubeObject): boolean =>
    wanted.some(([name, value]) => compare(podLabelsOf(it)[name], value) === "same");
  return (
    !releaseObjects(scenario, "after").some(isOperated) && candidatesOf(scenario, "after", monitor, sort).some(isNear)
  );
}

function selectsNothing(monitor: KubeObject, { noun }: Sort): Observation {
  return {
    object: monitor,
    path: ["spec", "selector"],
    severity: "warning",
    statement: ["monitor-selector", noun],
    message: `${named(monitor)} will select no ${noun}, unless one outside the release has its labels, so nothing is scraped.`,
    remedy: `Make its selector match the ${noun}'s labels and namespace.`,
  };
}

function* judge(scenario: Scenario, monitor: KubeObject, sort: Sort): Results {
  const old = scenario.before.get(monitor.id);
  const oldTargets = old ? targetsOf(scenario, "before", old, sort) : [];
  const targets = targetsOf(scenario, "after", monitor, sort);
  if (targets.length === 0) {
    const isMeant = old ? oldTargets.length > 0 : nearlySelects(scenario, monitor, sort);
    if (isMeant) yield selectsNothing(monitor, sort);
    return;
  }
  const portsIn = (it: KubeObject | undefined): Maybe[] =>
    mapsAt(it?.body, "spec", sort.endpoints).map(({ port }) => port);
  const finds = (port: Maybe, among: KubeObject[]): boolean =>
    !port || among.flatMap(sort.portsOf).some(({ name }) => compare(name, port) !== "different");
  const foundBefore = portsIn(old).filter((port) => finds(port, oldTargets));
  const found = portsIn(monitor).filter((port) => finds(port, targets));
  // Monitors often list a port that only an optional sidecar has.
  const isLoss = found.length < foundBefore.length || (!old && found.length === 0);
  for (const port of isLoss ? portsIn(monitor) : []) {
    const wasIdle = portsIn(old).includes(port) && !foundBefore.includes(port);
    if (typeof port !== "string" || found.includes(port) || wasIdle) continue;
    yield {
      object: monitor,
      path: ["spec", sort.endpoints],
      key: port,
      variant: port,
      severity: "warning",
      statement: ["monitor-port"],
      message: `${named(monitor)} scrapes nothing on port ${code(port)}: ${listed(targets.map(named))} will have no port of that name.`,
      remedy: "Make the monitor name one of those ports.",
    };
  }
}

export function* lostTargets(scenario: Scenario): Results {
  for (const monitor of releaseObjects(scenario, "after")) {
    const sort = monitor.apiVersion.startsWith("monitoring.coreos.com/") ? SORTS.get(monitor.kind) : undefined;
    if (sort) yield* judge(scenario, monitor, sort);
  }
}
