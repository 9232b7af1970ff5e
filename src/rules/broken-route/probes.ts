import type { Maybe } from "../../kube/json.ts";
import { at, compare, groupBy, mapsAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { containerPortsOf } from "../../kube/ports.ts";
import type { Container } from "../../kube/workload.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Scenario } from "../model/scenario.ts";
import { containersAfter } from "../model/scenario.ts";
import { whereIn } from "../model/wording.ts";
import type { Results } from "../rule.ts";

const PROBES = ["startupProbe", "readinessProbe", "livenessProbe"];

function portOf({ spec }: Container, probe: string): Maybe {
  return ["httpGet", "tcpSocket", "grpc"].map((handler) => at(spec, probe, handler, "port")).find(Boolean);
}

/** A name is looked up in the container's own ports. A number needs no declaration, unless it has just lost one. */
function leadsNowhere(port: Maybe, container: Container, workload: KubeObject, old: KubeObject | undefined): boolean {
  if (typeof port === "string") {
    return mapsAt(container.spec, "ports").every(({ name }) => compare(name, port) === "different");
  }
  if (typeof port !== "number" || !old) return false;
  const declaresIt = (object: KubeObject): boolean =>
    containerPortsOf(object).some(({ containerPort }) => compare(containerPort, port) !== "different");
  return declaresIt(old) && !declaresIt(workload) && mapsAt(container.spec, "ports").length > 0;
}

export function* brokenProbes(scenario: Scenario): Results {
  for (const { workload, container } of containersAfter(scenario)) {
    const old = scenario.before.get(workload.id);
    const broken = PROBES.filter((probe) => leadsNowhere(portOf(container, probe), container, workload, old));
    for (const [key, probes] of groupBy(broken, (probe) => String(portOf(container, probe)))) {
      const isNamed = typeof portOf(container, probes[0]) === "string";
      const subject = `${listed(probes.map(code))} of ${whereIn({ workload, container })}`;
      yield {
        object: workload,
        path: [...container.path, probes[0]],
        key,
        severity: isNamed ? "error" : "warning",
        statement: ["probe", isNamed],
        message: isNamed
          ? `The container has no port named ${code(key)}, so ${subject} can never pass.`
          : `The container stops declaring port ${key}, yet ${subject} still asks it. That passes only if it still listens there.`,
        remedy: "Make the probe name one of the container's ports.",
      };
    }
  }
}
