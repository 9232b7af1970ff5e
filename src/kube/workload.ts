import type { Maybe } from "./json.ts";
import { at, compare, isMap, type JsonMap, mapAt, mapsAt, numberAt, textAt } from "./json.ts";
import type { KubeObject, ObjectRef } from "./object.ts";
import type { Path } from "./path.ts";

export interface Container {
  name: string;
  path: Path;
  spec: JsonMap;
  isInit: boolean;
}

export interface Pod {
  /** The path of the pod template; empty for a bare Pod. */
  templatePath: string[];
  spec: JsonMap;
  /** In the order in which they start. */
  containers: Container[];
}

const TEMPLATE_PATHS = [["spec", "template"], ["spec", "jobTemplate", "spec", "template"], ["template"], []];
const pods = new WeakMap<JsonMap, Pod | undefined>();

function findPod(object: KubeObject): Pod | undefined {
  for (const templatePath of TEMPLATE_PATHS) {
    const specPath = [...templatePath, "spec"];
    const spec = at(object.body, ...specPath);
    if (!isMap(spec) || specPath.reduce((shape, field) => shape.field(field), object.shape).name !== "PodSpec")
      continue;
    const containers = ["initContainers", "containers"].flatMap((list) =>
      mapsAt(spec, list).map((container) => {
        const name = textAt(container, "name") ?? "";
        return { name, path: [...specPath, list, { name }], spec: container, isInit: list === "initContainers" };
      }),
    );
    return { templatePath, spec, containers };
  }
  return undefined;
}

/** The pod that a workload of any kind runs. */
export function podOf(object: KubeObject | undefined): Pod | undefined {
  if (!object) return undefined;
  if (!pods.has(object.body)) pods.set(object.body, findPod(object));
  return pods.get(object.body);
}

export function containerOf(object: KubeObject | undefined, name: string): Container | undefined {
  return podOf(object)?.containers.find((container) => container.name === name);
}

export function coreRef(kind: string, name: string, namespace: string): ObjectRef {
  return { apiVersion: "v1", kind, name, namespace };
}

/** The autoscaler among `candidates` that sets this workload's replicas. */
export function autoscalerOf(workload: ObjectRef, candidates: Iterable<KubeObject>): KubeObject | undefined {
  for (const candidate of candidates) {
    if (!/^(HorizontalPodAutoscaler|ScaledObject)$/.test(candidate.kind) || candidate.namespace !== workload.namespace)
      continue;
    const target = at(candidate.body, "spec", "scaleTargetRef");
    const matches = (field: "kind" | "name", fallback = ""): boolean =>
      compare(at(target, field) ?? fallback, workload[field]) === "same";
    if (matches("name") && matches("kind", "Deployment")) return candidate;
  }
  return undefined;
}

/** A count, or a percentage of `total`. */
export function countOf(value: Maybe, total: number, round: (share: number) => number): number | undefined {
  if (typeof value === "number") return value;
  const percent = typeof value === "string" ? /^(\d+)%$/.exec(value)?.[1] : undefined;
  return percent === undefined ? undefined : round((Number(percent) * total) / 100);
}

/** How many old pods a Deployment's update may stop before a new one is ready. */
export function mayStopAtOnce({ body }: KubeObject): number | undefined {
  const replicas = numberAt(body, "spec", "replicas");
  const { type, rollingUpdate } = mapAt(body, "spec", "strategy");
  if (replicas === undefined || type !== "RollingUpdate") return replicas;
  const unavailable = countOf(at(rollingUpdate, "maxUnavailable"), replicas, Math.floor);
  const surge = countOf(at(rollingUpdate, "maxSurge"), replicas, Math.ceil);
  return unavailable === 0 && surge === 0 ? 1 : unavailable;
}
