import type { JsonMap } from "./json.ts";
import { mapsAt, numberAt } from "./json.ts";
import type { KubeObject } from "./object.ts";
import { podOf } from "./workload.ts";

export const protocolOf = (port: JsonMap): string => String(port.protocol ?? "TCP");

export function containerPortsOf(workload: KubeObject): JsonMap[] {
  const running = podOf(workload)?.containers.filter(({ isInit, spec }) => !isInit || spec.restartPolicy === "Always");
  return running?.flatMap(({ spec }) => mapsAt(spec, "ports")) ?? [];
}

export function servicePortsOf({ kind, apiVersion, body }: KubeObject): JsonMap[] {
  return kind === "Service" && apiVersion === "v1" ? mapsAt(body, "spec", "ports") : [];
}

export function nodePortsOf(service: KubeObject): number[] {
  const ports = servicePortsOf(service);
  if (ports.length === 0) return [];
  const numbers = [
    ...ports.map((port) => numberAt(port, "nodePort")),
    numberAt(service.body, "spec", "healthCheckNodePort"),
  ];
  return numbers.flatMap((number) => number || []);
}
