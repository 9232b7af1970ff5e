// The places in an object that hold a program's settings.

import { Hidden } from "../../kube/hidden.ts";
import type { Json, Maybe } from "../../kube/json.ts";
import { at, compare, isMap, listAt, mapAt, mapsAt, scalarOf, textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { isBuiltIn } from "../../kube/object.ts";
import type { Path } from "../../kube/path.ts";
import { formatPath } from "../../kube/path.ts";
import { dataOf, holdsKeys } from "../../kube/references.ts";
import type { Container } from "../../kube/workload.ts";
import { podOf } from "../../kube/workload.ts";
import { code } from "../../text/phrases.ts";
import { field, named, whereIn } from "../model/wording.ts";

export interface Setting {
  /** The same for its counterpart in another render. Never printed. */
  id: string;
  path: Path;
  key?: string;
  /** Starts a sentence. */
  title: string;
  value: Json;
  isArgument?: true;
}

/** Prose, and digests, in which nothing is a setting. */
const IDLE_ANNOTATION = /checksum|hash|description|last-applied/i;

/** A flag is named only where the diff would show the argument. */
function shownFlag(argument: Maybe): string | undefined {
  const text = argument instanceof Hidden ? argument.disclose("reviewers") : undefined;
  return /^--[a-z][\w.-]*(?==|$)/i.exec(String(text))?.[0];
}

function* argumentsOf(workload: KubeObject, container: Container, list: string): Generator<Setting> {
  const words = listAt(container.spec, list);
  const texts = words.map((word) => String(scalarOf(word) ?? ""));
  const seen = new Map<string, number>();
  for (const [index, value] of words.entries()) {
    const ownFlag = /^-[\w.-]+=?/.exec(texts[index] ?? "")?.[0];
    const name = ownFlag ?? `after ${/^-[\w.-]+$/.exec(texts[index - 1] ?? "")?.[0] ?? ""}`;
    const repeats = seen.get(name) ?? 0;
    seen.set(name, repeats + 1);
    const key = shownFlag(ownFlag ? value : words[index - 1]);
    const title = `${key ? code(key) : "An argument"} of ${whereIn({ workload, container })}`;
    const path = [...container.path, list];
    yield { id: `${formatPath(path)} ${name} ${repeats}`, path, key, title, value, isArgument: true };
  }
}

function* variablesOf(workload: KubeObject, container: Container): Generator<Setting> {
  for (const entry of mapsAt(container.spec, "env")) {
    const key = textAt(entry, "name");
    if (key === undefined || entry.valueFrom) continue;
    const path = [...container.path, "env", { name: key }];
    const title = `${code(key)} in ${whereIn({ workload, container })}`;
    yield { id: formatPath(path), path, key, title, value: entry.value ?? null };
  }
}

function* ofContainer(workload: KubeObject, container: Container, other: Container | undefined): Generator<Setting> {
  const differs = (list: string): boolean => compare(container.spec[list], other?.spec[list]) !== "same";
  if (differs("env")) yield* variablesOf(workload, container);
  for (const list of ["command", "args"].filter(differs)) yield* argumentsOf(workload, container, list);
}

function* fieldsBelow(object: KubeObject, node: Maybe, other: Maybe, path: Path): Generator<Setting> {
  if (compare(node, other) === "same") return;
  if (Array.isArray(node)) {
    // Items pair by their place, so only in lists of one length.
    const others = listAt(other).length === node.length ? listAt(other) : [];
    for (const [index, item] of node.entries()) {
      for (const setting of fieldsBelow(object, item, others[index], [...path, { index }])) {
        yield { ...setting, id: `${node.length} ${setting.id}` };
      }
    }
  } else if (isMap(node)) {
    for (const [name, child] of Object.entries(node))
      yield* fieldsBelow(object, child, at(other, name), [...path, name]);
  } else if (node !== undefined) {
    yield { id: formatPath(path), path, title: `${field(path)} of ${named(object)}`, value: node };
  }
}

function* annotationsOf(object: KubeObject, holder: string[]): Generator<Setting> {
  const root = [...holder, "metadata", "annotations"];
  for (const [key, value] of Object.entries(mapAt(object.body, ...root))) {
    const path = [...root, key];
    if (IDLE_ANNOTATION.test(key)) continue;
    yield { id: formatPath(path), path, key, title: `The annotation ${code(key)} of ${named(object)}`, value };
  }
}

/** Fields that are the same on the `other` side may be left out. */
export function* settingsOf(object: KubeObject, other: KubeObject | undefined): Generator<Setting> {
  yield* annotationsOf(object, []);
  const pod = podOf(object);
  if (pod) {
    if (pod.templatePath.length > 0) yield* annotationsOf(object, pod.templatePath);
    for (const container of pod.containers) {
      const counterpart = podOf(other)?.containers.find(({ path }) => formatPath(path) === formatPath(container.path));
      yield* ofContainer(object, container, counterpart);
    }
  } else if (holdsKeys(object)) {
    const otherData = other && dataOf(other);
    for (const [key, value] of Object.entries(dataOf(object))) {
      if (compare(value, at(otherData, key)) === "same") continue;
      yield { id: key, path: ["data", key], key, title: `Key ${code(key)} of ${named(object)}`, value };
    }
  } else if (!isBuiltIn(object) || object.kind === "Ingress") {
    yield* fieldsBelow(object, object.body.spec, other?.body.spec, ["spec"]);
  }
}
