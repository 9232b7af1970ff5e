import { at, groupBy, isMap, type JsonMap, mapAt, mapsAt, numberAt, textAt } from "../kube/json.ts";
import type { Path } from "../kube/path.ts";
import { compareQuantities } from "../kube/quantity.ts";
import type { Container, Pod } from "../kube/workload.ts";
import { code } from "../text/phrases.ts";

export type Fault = [path: Path, detail: string];

export const DNS_LABEL = /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/;
export const PORT_NAME = /^(?=.*[a-z])(?!.*--)[a-z\d]([-a-z\d]{0,13}[a-z\d])?$/;
const HANDLERS = ["exec", "httpGet", "tcpSocket", "grpc"];

export function* repeated(items: JsonMap[], path: Path, field = "name"): Generator<Fault> {
  const named = items.filter((item) => typeof item[field] === "string");
  for (const [name, group] of groupBy(named, (item) => String(item[field]))) {
    if (group.length > 1) yield [path, `has ${code(name)} twice`];
  }
}

export function* portNumber(port: JsonMap, field: string, path: Path): Generator<Fault> {
  const value = port[field] ?? 0;
  if (typeof value === "number" && (value < 1 || value > 65_535))
    yield [path, `needs a ${code(field)} from 1 to 65535`];
}

function* containerFaults({ spec, path, name, isInit }: Container, volumes: Set<unknown>): Generator<Fault> {
  if (typeof (spec.name ?? "") === "string" && !DNS_LABEL.test(name)) yield [path, "needs a name that is a DNS label"];
  if (!spec.image) yield [[...path, "image"], "is required"];
  for (const entry of mapsAt(spec, "env")) {
    const entryPath = [...path, "env", { name: entry.name ?? "" }];
    if (!entry.name) yield [entryPath, "has no name"];
    if (entry.value && entry.valueFrom) yield [entryPath, "ends up with both `value` and `valueFrom`"];
    if (isMap(entry.valueFrom) && Object.keys(entry.valueFrom).length !== 1)
      yield [entryPath, "needs exactly one source"];
  }
  for (const mount of mapsAt(spec, "volumeMounts")) {
    if (typeof mount.name === "string" && !volumes.has(mount.name)) {
      yield [
        [...path, "volumeMounts", { mountPath: mount.mountPath ?? "" }],
        `names ${code(mount.name)}, which is no volume`,
      ];
    }
  }
  yield* repeated(mapsAt(spec, "volumeMounts"), [...path, "volumeMounts"], "mountPath");
  yield* repeated(mapsAt(spec, "ports"), [...path, "ports"]);
  for (const port of mapsAt(spec, "ports")) {
    yield* portNumber(port, "containerPort", [...path, "ports"]);
    if (typeof port.name === "string" && !PORT_NAME.test(port.name)) {
      yield [
        [...path, "ports"],
        `has the name ${code(port.name)}; a port name is at most 15 lower-case letters, digits and dashes`,
      ];
    }
  }
  for (const field of ["startupProbe", "livenessProbe", "readinessProbe"]) {
    const probe = spec[field];
    if (!isMap(probe)) continue;
    const handlers = HANDLERS.filter((handler) => probe[handler]).length;
    if (handlers !== 1) yield [[...path, field], `ends up with ${handlers} handlers, and needs exactly one`];
    const port = at(probe, "httpGet", "port") ?? at(probe, "tcpSocket", "port");
    if (typeof port === "string" && !PORT_NAME.test(port))
      yield [[...path, field], `names ${code(port)}, which is no valid port name`];
    if (isInit && spec.restartPolicy !== "Always") yield [[...path, field], "is not allowed on an init container"];
    if (field !== "readinessProbe" && (numberAt(probe, "successThreshold") ?? 1) !== 1) {
      yield [[...path, field, "successThreshold"], "must be 1"];
    }
  }
  for (const [resource, request] of Object.entries(mapAt(spec, "resources", "requests"))) {
    if (compareQuantities(request, at(spec, "resources", "limits", resource)) === 1) {
      yield [[...path, "resources", "requests", resource], "is above its limit"];
    }
  }
}

export function* podFaults(pod: Pod, kind: string, claimTemplates: JsonMap[]): Generator<Fault> {
  const root = [...pod.templatePath, "spec"];
  const volumes = mapsAt(pod.spec, "volumes");
  const names = new Set([
    ...volumes.map((volume) => volume.name),
    ...claimTemplates.map((claim) => at(claim, "metadata", "name")),
  ]);
  if (pod.containers.every((container) => container.isInit)) yield [[...root, "containers"], "is empty"];
  yield* repeated(
    pod.containers.map((container) => container.spec),
    [...root, "containers"],
  );
  yield* repeated(volumes, [...root, "volumes"]);
  for (const volume of volumes) {
    const path = [...root, "volumes", { name: volume.name ?? "" }];
    if (Object.keys(volume).length > 2) yield [path, "ends up with more than one source"];
    if (typeof volume.name === "string" && !DNS_LABEL.test(volume.name))
      yield [path, "needs a name that is a DNS label"];
  }
  for (const container of pod.containers) yield* containerFaults(container, names);
  const restartsAlways = textAt(pod.spec, "restartPolicy") === "Always";
  if (/Job$/.test(kind) && restartsAlways) yield [[...root, "restartPolicy"], "must be `OnFailure` or `Never`"];
  if (/^(Deployment|\w+Set)$/.test(kind) && !restartsAlways) yield [[...root, "restartPolicy"], "must be `Always`"];
}
