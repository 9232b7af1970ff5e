import { at, compare, mapAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { servicePortsOf } from "../../kube/ports.ts";
import type { Reference } from "../../kube/references.ts";
import { isRoute, mustExist } from "../../kube/references.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import { code, listed } from "../../text/phrases.ts";
import { isOldReference, ownReferences, resolve } from "../model/graph.ts";
import { possibleMaker } from "../model/makers.ts";
import type { Scenario } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Observation, Results } from "../rule.ts";

const hasPort = (service: KubeObject, key: string): boolean =>
  at(service.body, "spec", "type") === "ExternalName" ||
  servicePortsOf(service).some(
    ({ name, port }) => compare(name, key) !== "different" || compare(port, Number(key)) !== "different",
  );

function judge(scenario: Scenario, reference: Reference): Observation | Unchecked | undefined {
  const { from, target, targetId, key, path } = reference;
  const resolution = resolve(scenario, reference);
  const what = `whether ${named(target)} exists for ${named(from)}`;
  if (resolution.state === "unknown") {
    return isOldReference(scenario, reference) ? undefined : { what, reason: resolution.reason };
  }
  const place = { object: from, path, key: target.name, variant: `${targetId} ${key}` };
  if (resolution.state === "found") {
    if (key === undefined || hasPort(resolution.object, key)) return undefined;
    const ports = servicePortsOf(resolution.object).map(({ name, port }) =>
      code(String((/^\d/.test(key) ? port : name) ?? port)),
    );
    return {
      ...place,
      severity: "error",
      statement: ["backend-port"],
      message: `${named(from)} sends requests to port ${code(key)} of ${named(target)}, which has ${ports.length > 0 ? `only ${listed(ports)}` : "none"}.`,
      remedy: "Name a port that the Service has.",
    };
  }
  const maker = possibleMaker(scenario, reference);
  if (maker) return { what, reason: `${named(maker)} may create it` };
  return {
    ...place,
    severity: resolution.isCertain ? "error" : "warning",
    statement: ["backend"],
    message: `${named(from)} sends requests to ${named(target)}, which will not exist.`,
    remedy: "Correct the name, or add the Service.",
  };
}

/** Its controller answers by itself, and the backend is there only because the API demands one. */
function onlyRedirects({ from }: Reference): boolean {
  const annotations = Object.keys(mapAt(from.body, "metadata", "annotations"));
  return annotations.some((name) => /^nginx\.ingress\.kubernetes\.io\/(permanent|temporal)-redirect$/.test(name));
}

/** The Services that Ingresses and Gateway routes name. */
export function* brokenBackends(scenario: Scenario): Results {
  for (const reference of ownReferences(scenario)) {
    const isBackend = isRoute(reference.from) && mustExist(reference) && !onlyRedirects(reference);
    const result = isBackend && judge(scenario, reference);
    if (result) yield result;
  }
}
