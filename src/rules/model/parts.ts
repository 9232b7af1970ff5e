import { envFromRef } from "../../kube/environment.ts";
import { type Json, mapsAt, textAt } from "../../kube/json.ts";
import { type KubeObject, titleOf } from "../../kube/object.ts";
import { formatPath, type Path, stepName } from "../../kube/path.ts";
import { dataOf, holdsKeys } from "../../kube/references.ts";
import { podOf } from "../../kube/workload.ts";

/** A piece of an object whose loss a reviewer should hear of. */
export interface Part {
  noun: "key" | "env entry" | "envFrom source" | "container" | "volume" | "port";
  key: string;
  path: Path;
  value: Json;
  /** The container that it is part of. */
  container?: string;
}

function* listParts(object: KubeObject): Generator<Part> {
  for (const [key, value] of holdsKeys(object) ? Object.entries(dataOf(object)) : []) {
    yield { noun: "key", key, path: ["data", key], value };
  }
  function* ports(holder: Json, field: string, root: Path, container?: string): Generator<Part> {
    for (const port of mapsAt(holder, "ports")) {
      const step = { [field]: port[field] ?? 0, protocol: port.protocol || "TCP" };
      yield { noun: "port", key: stepName(step), path: [...root, "ports", step], value: port, container };
    }
  }
  if (object.shape.name === "Service") yield* ports(object.body.spec ?? null, "port", ["spec"]);
  const pod = podOf(object);
  if (!pod) return;
  for (const { name: container, path, spec } of pod.containers) {
    yield { noun: "container", key: container, path, value: spec };
    yield* ports(spec, "containerPort", path, container);
    for (const entry of mapsAt(spec, "env")) {
      const name = textAt(entry, "name") ?? "";
      yield {
        noun: "env entry",
        key: name,
        path: [...path, "env", { name }],
        value: entry.valueFrom ?? entry.value ?? "",
        container,
      };
    }
    for (const entry of mapsAt(spec, "envFrom")) {
      const ref = envFromRef(entry, object.namespace);
      if (ref)
        yield {
          noun: "envFrom source",
          key: ref.name,
          path: [...path, "envFrom", { name: titleOf(ref) }],
          value: entry,
          container,
        };
    }
  }
  for (const { name, ...source } of mapsAt(pod.spec, "volumes")) {
    yield {
      noun: "volume",
      key: String(name),
      path: [...pod.templatePath, "spec", "volumes", { name: name ?? "" }],
      value: source,
    };
  }
}

const remembered = new WeakMap<object, Map<string, Part>>();

/** By formatted path. */
export function partsOf(object: KubeObject | undefined): ReadonlyMap<string, Part> {
  if (!object) return new Map();
  const parts =
    remembered.get(object.body) ?? new Map(Array.from(listParts(object), (part) => [formatPath(part.path), part]));
  remembered.set(object.body, parts);
  return parts;
}

/** The parts of `from` that `to` lacks, less those of a container that is itself among them. */
export function partsOnlyIn(from: KubeObject | undefined, to: KubeObject | undefined): Part[] {
  const kept = partsOf(to);
  const lost = [...partsOf(from)].flatMap(([path, part]) => (kept.has(path) ? [] : part));
  const containers = new Set(lost.flatMap((part) => (part.noun === "container" ? part.key : [])));
  return lost.filter((part) => part.container === undefined || !containers.has(part.container));
}

export const hasPart = (object: KubeObject | undefined, part: Part): boolean =>
  partsOf(object).has(formatPath(part.path));
