// The cluster that a call of `kubectl apply` goes to.

import type { DeletedFirst } from "../../model/options.ts";
import type { Arguments } from "./arguments.ts";
import { flagOf } from "./arguments.ts";
import type { Call } from "./call.ts";
import type { Edit } from "./edits.ts";
import { isProgram, parseKubectlArguments } from "./kubectl-command.ts";
import type { Printed } from "./printed.ts";
import { soleUnknown, withFallbacks } from "./unknowns.ts";
import type { World } from "./world.ts";

export interface KubectlCall extends Call {
  command: Arguments;
  /** What it is given to read, where that is known. */
  stdin?: Printed;
  /** What its one file holds, where the script has written that. */
  saved?: Printed;
  edits: Edit[];
  deleted: DeletedFirst[];
  /** The names of the repositories that its run has cloned. */
  clones: string[];
}

const LOCAL_CONTEXT = /^(kind-|k3d-|minikube|docker-(for-)?desktop|rancher-desktop|orbstack|colima|microk8s)/;
const LOCAL_WORK = /(^|[-_./])(local|kind|minikube|k3d|e2e|smoke|tests|demos?|examples?|samples?|docs?)($|[-_./])/i;

export function startsTestCluster(words: string[]): boolean {
  if (/^(echo|printf)$/.test(words[0] ?? "")) return false;
  // A word with a space in it is a message.
  const command = words.map((word) => soleUnknown(word)?.name ?? word.replace(/\s/g, "_")).join(" ");
  return /\b(kind|k3d) (create cluster|cluster create)|\bminikube start/i.test(command);
}

export function usesLocalCluster([name = "", ...args]: string[]): boolean {
  return /(^|\/)(kind|k3d|minikube)$/.test(name) && /^(load|image|docker-env|addons)$/.test(args[0] ?? "");
}

export const contextOf = ({ command, world }: Pick<KubectlCall, "command" | "world">): string | undefined =>
  flagOf(command, "context") ?? world.kubeContext;

/** It goes to a developer's own cluster, by its context or by what it is called. */
export function isLocalCall(call: KubectlCall): boolean {
  const { target = "", job = "" } = call.labels;
  const names = [...call.lineage, target, job];
  return LOCAL_CONTEXT.test(withFallbacks(contextOf(call) ?? "")) || names.some((name) => LOCAL_WORK.test(name));
}

/** The world after a command that picks the context or its namespace. Undefined for any other. */
export function withKubeconfigChange([name = "", ...args]: string[], world: World): World | undefined {
  if (name === "kubectx" && args[0]) return { ...world, kubeContext: args[0], kubeNamespace: undefined };
  if (name === "kubens" && args[0]) return { ...world, kubeNamespace: args[0] };
  if (!isProgram(name, "kubectl")) return undefined;
  const command = parseKubectlArguments(args);
  const [group, verb, context] = command.operands;
  if (/^(new-)?project$/.test(group ?? "") && verb) return { ...world, kubeNamespace: verb };
  if (group !== "config") return undefined;
  if (verb === "set-context") return { ...world, kubeNamespace: flagOf(command, "namespace") ?? world.kubeNamespace };
  return verb === "use-context" || verb === "use" ? { ...world, kubeContext: context } : undefined;
}
