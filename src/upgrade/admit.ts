// What the API server does to an object between the merge and the write.

import { differences } from "../kube/difference.ts";
import {
  at,
  compare,
  isEmpty,
  isMap,
  type Json,
  type JsonMap,
  type Maybe,
  mapAt,
  mapsAt,
  mapValues,
  newMap,
  textAt,
} from "../kube/json.ts";
import { TEMPLATE_GENERATION } from "../kube/noise.ts";
import { formatQuantity, parseQuantity } from "../kube/quantity.ts";
import { ANY, type Shape } from "../kube/shape.ts";
import { DEFAULTS } from "./defaults.ts";

// Go drops a zero value unless the field is a pointer or required, and OpenAPI does not say which fields are.
const DROPS_ZERO =
  /^(host(Network|PID|IPC|Port)|stdin|stdinOnce|tty|paused|minReadySeconds|nodePort|healthCheckNodePort|publishNotReadyAddresses|globalDefault|preserveUnknownFields)$|^Probe\.(?!termination)|^(?!CSIVolumeSource|AzureDisk)\w+\.readOnly$/;
const KEEPS_EMPTY_TEXT = /^(storageClassName|volumeAttributesClassName|apiGroup|group)$|^HostPathVolumeSource\.type$/;

function isDropped(value: Json, field: string, parent: Shape): boolean {
  const matches = (pattern: RegExp): boolean => pattern.test(field) || pattern.test(`${parent.name}.${field}`);
  if (value === "") return parent.name === "Subject" || parent.name === "RoleRef" || !matches(KEEPS_EMPTY_TEXT);
  if (value === 0 || value === false) return matches(DROPS_ZERO);
  return isEmpty(value) && /^(list|map)$/.test(parent.field(field).form);
}

function normalise(node: Json, shape: Shape): Maybe {
  if (Array.isArray(node))
    return node.map((item) => normalise(item, shape.item) ?? (shape.item.form === "string" ? "" : null));
  if (node === null) return undefined;
  if (!isMap(node)) {
    const quantity = shape.form === "quantity" ? parseQuantity(node) : undefined;
    return quantity ? formatQuantity(quantity) : node;
  }
  const { fields, open } = shape.detail;
  // Only Go types have a name; a custom resource is stored as the JSON that it is.
  const isGoStruct = shape.name !== undefined && !open;
  const result = mapValues(node, (child, field) => {
    if (fields && !open && !shape.declares(field)) return undefined;
    const value = normalise(child, shape.field(field)) ?? (shape.item.form === "string" ? "" : undefined);
    return value !== undefined && isGoStruct && isDropped(value, field, shape) ? undefined : value;
  });
  for (const [field, entry] of Object.entries(fields ?? {})) {
    if (typeof entry === "object" && entry.default !== undefined) result[field] ??= entry.default;
  }
  if (isGoStruct) DEFAULTS[shape.name]?.(result, shape);
  return result;
}

const hasNodePorts = (spec: JsonMap): boolean => spec.type === "NodePort" || spec.type === "LoadBalancer";
const hasHealthPort = (spec: JsonMap): boolean =>
  spec.type === "LoadBalancer" && spec.externalTrafficPolicy === "Local";

/** Fields that only some Service types have, and whether an update that omits one keeps what was allocated. */
const TYPE_DEPENDENT: [fields: string[], applies: (spec: JsonMap) => boolean, kept: boolean][] = [
  [["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"], (spec) => spec.type !== "ExternalName", true],
  [["healthCheckNodePort"], hasHealthPort, true],
  [["internalTrafficPolicy"], (spec) => spec.type !== "ExternalName", false],
  [["externalTrafficPolicy"], (spec) => hasNodePorts(spec) || spec.externalIPs !== undefined, false],
  [["allocateLoadBalancerNodePorts", "loadBalancerClass"], (spec) => spec.type === "LoadBalancer", false],
];

function carryOverService(next: JsonMap, old: JsonMap): JsonMap {
  const spec = newMap(next);
  for (const [fields, applies, kept] of TYPE_DEPENDENT) {
    for (const field of fields) {
      const before = old[field];
      if (before === undefined || !applies(old)) continue;
      if (!applies(next) && compare(before, spec[field]) === "same") delete spec[field];
      else if (applies(next) && kept) spec[field] ??= before;
    }
  }
  if (!hasNodePorts(old) || !spec.ports) return spec;
  const [oldPorts, ports] = [mapsAt(old, "ports"), mapsAt(spec, "ports")];
  const isAmong = (list: JsonMap[], nodePort: Maybe): boolean => list.some((port) => port.nodePort === nodePort);
  const onlyOldOnes = ports.every((port) => !port.nodePort || isAmong(oldPorts, port.nodePort));
  spec.ports = ports.map((port) => {
    if (!hasNodePorts(next))
      return mapValues(port, (value, field) => (field === "nodePort" && onlyOldOnes ? undefined : value));
    const allocated = oldPorts.find((other) => other.name === port.name)?.nodePort;
    return !port.nodePort && allocated && !isAmong(ports, allocated) ? newMap(port, { nodePort: allocated }) : port;
  });
  return spec;
}

/** The server counts a DaemonSet's template changes in an annotation. */
function countTemplates(next: JsonMap, old: JsonMap): JsonMap {
  const counted = Number(textAt(old, "metadata", "annotations", TEMPLATE_GENERATION));
  const isChanged = differences(at(old, "spec", "template"), at(next, "spec", "template"), ANY).length > 0;
  const annotations = newMap(mapAt(next, "metadata", "annotations"), {
    [TEMPLATE_GENERATION]: String(counted + Number(isChanged)),
  });
  return counted ? newMap(mapAt(next, "metadata"), { annotations }) : mapAt(next, "metadata");
}

/** The object as stored: unknown and zero fields dropped, defaults set, allocations of `previous` kept. */
export function admit(body: JsonMap, shape: Shape, previous?: JsonMap): JsonMap {
  const result = mapAt(normalise(body, shape));
  if (shape.name === "Service" && previous)
    result.spec = carryOverService(mapAt(result, "spec"), mapAt(previous, "spec"));
  if (shape.name === "DaemonSet" && previous) result.metadata = countTemplates(result, previous);
  return result;
}
