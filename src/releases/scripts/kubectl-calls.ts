// One call of kubectl that deploys, and where it goes.

import type { StatedGap } from "../../model/gap.ts";
import type { DeletedFirst, ObjectsCalled } from "../../model/options.ts";
import type { Definition } from "../../model/release.ts";
import { code } from "../../text/phrases.ts";
import { digestOf } from "../extractor.ts";
import type { Arguments } from "./arguments.ts";
import { flagOf } from "./arguments.ts";
import type { Call } from "./call.ts";
import type { Edit } from "./edits.ts";
import { gapsOfApply, isProgram, parseKubectlArguments } from "./kubectl-command.ts";
import type { Printed } from "./printed.ts";
import { isKnown, soleUnknown, withFallbacks } from "./unknowns.ts";
import type { World } from "./world.ts";
import { withAssumptions } from "./world.ts";

export interface KubectlCall extends Call {
  command: Arguments;
  /** What it is given to read, where that is known. */
  stdin?: Printed;
  /** The digest of the commands that are piped into it, followed or not. */
  pipe?: string;
  /** What its one file holds, where the script has written that. */
  saved?: Printed;
  edits: Edit[];
  deleted: DeletedFirst[];
  /** What its run has asked the cluster for, perhaps to make it only once. */
  lookedUp: ObjectsCalled[];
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

const PLAIN_NAME = /^[a-z\d][\w.@:/-]{0,200}$/i;

export const scriptOf = ({ lineage }: KubectlCall): string => lineage.at(-1) ?? "";

/** Nothing says where a shell script is run from: the root, or else its own folder. */
export const mayRunBesideScript = ({ lineage: [script = ""] }: KubectlCall): boolean =>
  !/\.ya?ml$|akefile$/.test(script);

export function withFilledCommand(call: KubectlCall): KubectlCall {
  const { command, world } = call;
  return {
    ...call,
    command: { ...command, flags: command.flags.map(([name, it]) => [name, withAssumptions(world, it)]) },
  };
}

/** Undefined where only the deploy knows it. */
function nameIn({ world }: KubectlCall, word: string): string | undefined {
  const name = withFallbacks(withAssumptions(world, word));
  return isKnown(name) && PLAIN_NAME.test(name) ? name : undefined;
}

export const namespaceOf = (call: KubectlCall): string | undefined =>
  nameIn(call, flagOf(call.command, "namespace") || call.world.kubeNamespace || "default");

export const destinationOf = (call: KubectlCall): string | undefined => nameIn(call, contextOf(call) ?? "");

export function definitionOf(call: KubectlCall): Definition {
  return {
    tool: "kubectl",
    isCommand: true,
    file: scriptOf(call),
    lineage: call.lineage,
    destination: destinationOf(call),
  };
}

export function gapsOfCall(call: KubectlCall): string[] {
  const ofNamespace = namespaceOf(call) === undefined ? ["its namespace is known only when the script runs"] : [];
  return [...gapsOfApply(call.command), ...ofNamespace];
}

export function unmodelledCall(call: KubectlCall): StatedGap {
  const { command, lineage, inputs, stdin, pipe, saved } = call;
  const path = scriptOf(call);
  return {
    key: `kubectl ${path}`,
    digest: digestOf(JSON.stringify([command.operands, command.flags, stdin, pipe, saved])),
    reason: `${code(path)} deploys this with kubectl, in a way that is not followed`,
    path,
    inputs: [...lineage, ...inputs],
    lineage,
  };
}
