// A script often deletes a Job, or another object that cannot change, before it applies that again.

import type { DeletedFirst } from "../../model/options.ts";
import type { Arguments } from "./arguments.ts";
import { flagsOf } from "./arguments.ts";
import { isKnown, repositoryPath } from "./unknowns.ts";

const SHORT_NAMES = new Map([
  ["cm", "configmap"],
  ["deploy", "deployment"],
  ["ds", "daemonset"],
  ["po", "pod"],
  ["pvc", "persistentvolumeclaim"],
  ["sts", "statefulset"],
  ["svc", "service"],
]);

function objectsCalled(resource: string, name?: string): DeletedFirst {
  const [word = ""] = resource.toLowerCase().split(".");
  const kind = SHORT_NAMES.get(word) ?? word.replace(/(?<=ss)es$|(?<!s)s$/, "");
  return { kind, name: name !== undefined && isKnown(name) ? name : undefined };
}

/** None for any other command than `kubectl delete`. */
export function deletedBy(command: Arguments, folder: string): DeletedFirst[] {
  const [verb, resource, ...names] = command.operands;
  if (verb !== "delete") return [];
  if (resource === undefined) {
    const paths = flagsOf(command, "filename", "kustomize").flatMap((word) => repositoryPath(folder, word) ?? []);
    return paths.map((path) => ({ path }));
  }
  if (resource.includes("/")) {
    return [resource, ...names].map((word) => word.split("/")).map(([kind = "", name]) => objectsCalled(kind, name));
  }
  if (names.length === 0) return [objectsCalled(resource)];
  return names.map((name) => objectsCalled(resource, name));
}
