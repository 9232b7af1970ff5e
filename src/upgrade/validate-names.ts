// The API server's limits on names, labels and annotations' keys.

import type { JsonMap } from "../kube/json.ts";
import { at, mapAt, numberAt, scalarOf } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { servicePortsOf } from "../kube/ports.ts";
import { podOf } from "../kube/workload.ts";
import { standInsIn } from "../model/stand-in.ts";
import { code } from "../text/phrases.ts";
import type { Fault } from "./validate-pod.ts";
import { DNS_LABEL, PORT_NAME } from "./validate-pod.ts";

export const LONGEST_LABEL = 63;
export const DNS_NAME = /^(?=.{1,253}$)[a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*$/;
const LABEL_VALUE = /^([A-Za-z\d]([-\w.]{0,61}[A-Za-z\d])?)?$/;
/** What we put in place of a random ending, and of a revision that is not known. */
const PLACEHOLDER = /(?<=-)generated$|1000000|999999/g;

/** The real text behind a stand-in may be as short as one character. */
export function leastLengthOf(name: string): number {
  const unknown = [...standInsIn(name), ...(name.match(PLACEHOLDER) ?? [])];
  return unknown.reduce((length, part) => length - part.length + 1, name.length);
}

function isQualifiedName(key: string): boolean {
  const slash = key.indexOf("/");
  const name = key.slice(slash + 1);
  return name !== "" && LABEL_VALUE.test(name) && (slash < 0 || DNS_NAME.test(key.slice(0, slash)));
}

const BAD_KEY =
  "has a key that is not at most 63 letters, digits, dashes, dots and underscores, after an optional DNS name and a slash";

function* labelFaults(body: JsonMap, path: string[]): Generator<Fault> {
  for (const [name, value] of Object.entries(mapAt(body, ...path))) {
    if (!isQualifiedName(name)) yield [[...path, name], BAD_KEY];
    if (typeof value === "string" && !LABEL_VALUE.test(value)) {
      yield [[...path, name], "must be at most 63 letters, digits, dashes, dots and underscores"];
    }
  }
}

function* metadataFaults(body: JsonMap, holder: string[]): Generator<Fault> {
  yield* labelFaults(body, [...holder, "metadata", "labels"]);
  const path = [...holder, "metadata", "annotations"];
  for (const name of Object.keys(mapAt(body, ...path))) {
    if (!isQualifiedName(name.toLowerCase())) yield [[...path, name], BAD_KEY];
  }
}

function syntaxOf(kind: string): RegExp {
  if (/^(Service|Namespace|StatefulSet)$/.test(kind)) return DNS_LABEL;
  return /Role|Certificate/.test(kind) ? /^[^/%]+$/ : DNS_NAME;
}

function* jobFaults({ name, body }: KubeObject): Generator<Fault> {
  const path = ["metadata", "name"];
  const length = leastLengthOf(name);
  const lastIndex = (numberAt(body, "spec", "completions") ?? 1) - 1;
  if (length > LONGEST_LABEL && at(body, "spec", "manualSelector") !== true) {
    yield [path, "is longer than 63 characters, and a Job's name becomes a label of its pods"];
  } else if (at(body, "spec", "completionMode") === "Indexed" && length + `-${lastIndex}`.length > LONGEST_LABEL) {
    yield [path, "leaves no room for the index in its pods' host names, which have at most 63 characters"];
  }
}

function* serviceFaults(service: KubeObject): Generator<Fault> {
  const path = ["spec", "ports"];
  yield* labelFaults(service.body, ["spec", "selector"]);
  for (const { name, targetPort } of servicePortsOf(service)) {
    if (typeof name === "string" && !DNS_LABEL.test(name))
      yield [path, `has the name ${code(name)}, which is no DNS label`];
    if (typeof targetPort === "string" && !PORT_NAME.test(targetPort)) {
      yield [
        path,
        `has the \`targetPort\` ${code(targetPort)}; a port name is at most 15 lower-case letters, digits and dashes, and a number takes no quotes`,
      ];
    }
  }
}

function* podFaults(workload: KubeObject): Generator<Fault> {
  const pod = podOf(workload);
  if (!pod) return;
  const root = [...pod.templatePath, "spec"];
  if (pod.templatePath.length > 0) yield* metadataFaults(workload.body, pod.templatePath);
  yield* labelFaults(workload.body, [...root, "nodeSelector"]);
  for (const field of ["hostname", "subdomain"]) {
    const name = scalarOf(pod.spec[field]);
    if (typeof name === "string" && !DNS_LABEL.test(name))
      yield [[...root, field], "must be a DNS label of at most 63 characters"];
  }
}

export function* nameFaults(object: KubeObject): Generator<Fault> {
  const { body, kind, name, shape } = object;
  // The server cuts a prefix to fit.
  const isGenerated = Boolean(at(body, "metadata", "generateName"));
  const syntax = kind === "StatefulSet" && !shape.name ? DNS_NAME : syntaxOf(kind);
  if (!isGenerated && !syntax.test(name)) yield [["metadata", "name"], "is not a valid name for this kind"];
  yield* metadataFaults(body, []);
  if (!shape.name) return;
  if (kind === "Job" && !isGenerated) yield* jobFaults(object);
  if (kind === "Service") yield* serviceFaults(object);
  yield* podFaults(object);
}
