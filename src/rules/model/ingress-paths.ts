// The admission webhook of ingress-nginx refuses a host and path that another Ingress of its class holds.

import type { HostPath } from "../../kube/exposure.ts";
import { annotationValue, hostPathsOf, ingressClassOf } from "../../kube/exposure.ts";
import { mapAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { deployerOf } from "../../model/deployers/registry.ts";
import { code, sentences } from "../../text/phrases.ts";
import type { Observation, Results } from "../rule.ts";
import { releaseObjects } from "./release-objects.ts";
import type { Scenario } from "./scenario.ts";
import { named } from "./wording.ts";

const PREFIX = "nginx.ingress.kubernetes.io/";

function isForNginx(ingress: KubeObject): boolean {
  const annotations = Object.keys(mapAt(ingress.body, "metadata", "annotations"));
  // F5's controller goes by the same class, and has no such webhook.
  if (annotations.some((name) => /^nginx\.(org|com)\//.test(name))) return false;
  const className = ingressClassOf(ingress) ?? "";
  if (/traefik|alb|gce|haproxy|contour|istio|cilium|kong/.test(className)) return false;
  return className.includes("nginx") || annotations.some((name) => name.startsWith(PREFIX));
}

/** A canary shares its paths on purpose, and so may two paths of different types. */
function claimsOf(ingress: KubeObject | undefined): Map<string, HostPath> {
  const className = ingress && ingressClassOf(ingress);
  if (!ingress || className === undefined || annotationValue(ingress, `${PREFIX}canary`) !== undefined)
    return new Map();
  return new Map(hostPathsOf(ingress).map((it) => [[className, it.host, it.path, it.pathType].join(" "), it]));
}

function observed(ingress: KubeObject, holder: KubeObject, { host, path }: HostPath, staysTaken: boolean): Observation {
  const place = holder.namespace === ingress.namespace ? "" : ` in ${code(holder.namespace)}`;
  return {
    object: ingress,
    path: ["spec", "rules"],
    variant: "path-taken",
    severity: "warning",
    statement: ["path-taken", staysTaken],
    message: sentences(
      `The upgrade may fail: ${named(ingress)} asks for ${code(host + path)}, which ${named(holder)}${place} ${staysTaken ? "has too" : "still holds at that moment"}.`,
      "ingress-nginx refuses that, unless its admission webhook is off.",
    ),
    remedy: staysTaken
      ? "Give the path to one Ingress only, or mark one as a canary."
      : "Keep the Ingress's name and paths, or free the path in an earlier deploy.",
  };
}

export function* takenPaths(scenario: Scenario): Results {
  const { before, after, release } = scenario;
  const written = releaseObjects(scenario, "after").filter(({ kind }) => kind === "Ingress");
  if (written.every((ingress) => before.get(ingress.id) === ingress)) return;
  const { deletesFirst } = deployerOf(release).merge;
  const standing = [...before.values()].filter(
    ({ kind, id }) => kind === "Ingress" && (!deletesFirst || after.has(id)),
  );
  // Each Ingress as it is at the moment when the next one is written.
  const holders = new Map(standing.map((holder) => [holder.id, { holder, claims: claimsOf(holder) }]));
  for (const ingress of written) {
    const held = claimsOf(before.get(ingress.id));
    const claims = claimsOf(ingress);
    holders.delete(ingress.id);
    const clashes = [...claims].flatMap(([claim, hostPath]) => {
      const holder = held.has(claim) ? undefined : [...holders.values()].find((it) => it.claims.has(claim))?.holder;
      if (!holder || !(isForNginx(ingress) || isForNginx(holder))) return [];
      return observed(ingress, holder, hostPath, claimsOf(after.get(holder.id)).has(claim));
    });
    yield* clashes.slice(0, 1);
    holders.set(ingress.id, { holder: ingress, claims });
  }
}
