// The ways from outside a cluster to its pods.

import type { Json, Maybe } from "./json.ts";
import { at, isEmpty, listAt, mapsAt, scalarOf, textAt } from "./json.ts";
import type { KubeObject } from "./object.ts";

export const annotationValue = ({ body }: KubeObject, name: string): Maybe => at(body, "metadata", "annotations", name);

export type Door = "load balancer" | "node port" | "external address";

/** How a Service can be reached from outside without a route. */
export function doorOf({ kind, apiVersion, body }: KubeObject): Door | undefined {
  if (kind !== "Service" || apiVersion !== "v1") return undefined;
  const type = at(body, "spec", "type");
  if (type === "LoadBalancer") return "load balancer";
  if (type === "NodePort") return "node port";
  return isEmpty(at(body, "spec", "externalIPs")) ? undefined : "external address";
}

/** The hosts of an Ingress or a Gateway route. An empty one stands for any. */
export function hostsOf({ kind, body }: KubeObject): Json[] {
  const isIngress = kind === "Ingress";
  const hosts = isIngress
    ? mapsAt(body, "spec", "rules").map(({ host }) => host ?? "")
    : listAt(body, "spec", "hostnames");
  return hosts.length > 0 ? hosts : [""];
}

/** Empty for the cluster's default, and undefined where it is not known. */
export function ingressClassOf(ingress: KubeObject): string | undefined {
  const stated =
    at(ingress.body, "spec", "ingressClassName") ?? annotationValue(ingress, "kubernetes.io/ingress.class");
  return isEmpty(stated) ? "" : scalarOf(stated)?.toString();
}

export interface HostPath {
  host: string;
  path: string;
  pathType: string;
}

/** Those that lead to a Service, and are known. */
export function hostPathsOf({ kind, body }: KubeObject): HostPath[] {
  return mapsAt(kind === "Ingress" ? body : undefined, "spec", "rules").flatMap((rule) =>
    mapsAt(rule, "http", "paths").flatMap((entry) => {
      const [host, path] = [rule.host ?? "", entry.path || "/"];
      if (typeof host !== "string" || typeof path !== "string" || at(entry, "backend", "resource")) return [];
      return { host, path, pathType: textAt(entry, "pathType") ?? "" };
    }),
  );
}
