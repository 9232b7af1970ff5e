// Around a deploy, a script often deletes a Job so that it can be applied again, or restarts a workload.

import type { DeletedFirst, ObjectsCalled } from "../../model/options.ts";
import type { Arguments } from "./arguments.ts";
import { flagOf, flagsOf } from "./arguments.ts";
import { isKnown, repositoryPath, withFallbacks } from "./unknowns.ts";
import type { World } from "./world.ts";

const SHORT_NAMES = new Map([
  ["cm", "configmap"],
  ["deploy", "deployment"],
  ["ds", "daemonset"],
  ["po", "pod"],
  ["pvc", "persistentvolumeclaim"],
  ["sts", "statefulset"],
  ["svc", "service"],
]);

function objectsCalled(resource: string, name?: string): ObjectsCalled {
  const [word = ""] = resource.toLowerCase().split(".");
  const kind = SHORT_NAMES.get(word) ?? word.replace(/(?<=ss)es$|(?<!s)s$/, "");
  return { kind, name: name !== undefined && isKnown(name) ? name : undefined };
}

function targetsOf([resource, ...names]: string[]): ObjectsCalled[] {
  if (resource === undefined) return [];
  if (resource.includes("/")) {
    return [resource, ...names].map((word) => word.split("/")).map(([kind = "", name]) => objectsCalled(kind, name));
  }
  if (names.length === 0) return [objectsCalled(resource)];
  return names.map((name) => objectsCalled(resource, name));
}

/** None for any other command than `kubectl delete`. */
export function deletedBy(command: Arguments, folder: string): DeletedFirst[] {
  const [verb, ...operands] = command.operands;
  if (verb !== "delete") return [];
  if (operands.length > 0) return targetsOf(operands);
  const paths = flagsOf(command, "filename", "kustomize").flatMap((word) => repositoryPath(folder, word) ?? []);
  return paths.map((path) => ({ path }));
}

/** None for any other command than `kubectl rollout restart`, and for one that picks by labels. */
export function restartedBy(command: Arguments, world: World): ObjectsCalled[] {
  const [verb, action, ...operands] = command.operands;
  if (verb !== "rollout" || action !== "restart" || flagOf(command, "selector") !== undefined) return [];
  const stated = withFallbacks(flagOf(command, "namespace") ?? world.kubeNamespace ?? "default");
  return targetsOf(operands).map((target) => ({ ...target, namespace: isKnown(stated) ? stated : undefined }));
}

/** None for any other command than `kubectl get` of named objects. */
export function lookedUpBy({ operands: [verb, ...operands] }: Arguments): ObjectsCalled[] {
  const isNamed = operands.length > 1 || operands[0]?.includes("/");
  return verb === "get" && isNamed ? targetsOf(operands) : [];
}

export function distinctDeletions(all: DeletedFirst[]): DeletedFirst[] {
  return [...new Map(all.map((deleted) => [JSON.stringify(deleted), deleted])).values()];
}
