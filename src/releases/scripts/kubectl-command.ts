// One `kubectl apply`, and what its flags mean.

import { parseLabelSelector } from "../../kube/label-selector.ts";
import { defaultPrunedKinds } from "../../model/deployers/kubectl.ts";
import type { DeployOptions, PrunedKind } from "../../model/options.ts";
import { PLAIN_UPGRADE } from "../../model/options.ts";
import { builderOf } from "../kustomize-builder.ts";
import type { Arguments } from "./arguments.ts";
import { flagOf, flagsOf, isOn, parseArguments } from "./arguments.ts";
import { filtersOf } from "./filters.ts";
import type { Printed } from "./printed.ts";
import { isKnown, soleUnknown, withFallbacks } from "./unknowns.ts";
import type { World } from "./world.ts";

const SHORT_FLAGS = {
  f: "filename",
  k: "kustomize",
  n: "namespace",
  l: "selector",
  R: "recursive",
  o: "output",
  s: "server",
};
const TAKES_VALUE =
  /^(filename|kustomize|namespace|selector|output|context|cluster|user|server|token|kubeconfig|as(-group|-uid)?|certificate-authority|client-(certificate|key)|tls-server-name|cache-dir|(request-)?timeout|grace-period|field-manager|prune-(allow|white)list|applyset|subresource|template|load[-_]restrictor|helm-command|v|from-(file|literal|env-file)|type|cert|key|docker-\w+)$/;

/** OpenShift's client applies with kubectl's own code. */
const NAMES = { kubectl: /(^|\/)((microk8s\.)?kubectl|oc)(\.exe)?$/, kustomize: /(^|\/)kustomize(\.exe)?$/ };

/** By its name, or by that of a variable such as `$(KUBECTL)`. */
export function isProgram(word: string, program: keyof typeof NAMES): boolean {
  const variable = soleUnknown(word)
    ?.name.toLowerCase()
    .replace(/_(bin|cmd)$/, "");
  return NAMES[program].test(withFallbacks(word)) || variable === program;
}

export const parseKubectlArguments = (words: string[]): Arguments => parseArguments(words, SHORT_FLAGS, TAKES_VALUE);

export const isDryRun = (command: Arguments): boolean => !/^(none|false)$/.test(flagOf(command, "dry-run") ?? "none");

/** False for a dry run, and for `apply view-last-applied` and its like. */
export function isApply(command: Arguments): boolean {
  const known = command.operands.filter(isKnown);
  return known[0] === "apply" && !known[1]?.endsWith("-last-applied") && !isDryRun(command);
}

export function printedBy(words: string[], stdin: Printed | undefined, world: World): Printed | undefined {
  const filtering = filtersOf(words, world);
  if (!filtering) return words.join() === "cat" ? stdin : printedAsItIs(words);
  const input = filtering.files.length > 0 ? { files: filtering.files } : stdin;
  return input && { ...input, filters: [...(input.filters ?? []), ...filtering.filters] };
}

function printedByCreate(created: Arguments): Printed | undefined {
  return isDryRun(created) && /^(yaml|json)$/.test(flagOf(created, "output") ?? "")
    ? { files: [], created }
    : undefined;
}

function printedAsItIs([name = "", ...args]: string[]): Printed | undefined {
  const { operands, flags } = parseKubectlArguments(args);
  if (isProgram(name, "kubectl") && operands[0] === "create") return printedByCreate({ operands, flags });
  if (name === "cat") return flags.length === 0 && operands.length > 0 ? { files: operands } : undefined;
  const [verb, kustomization = ".", ...more] = operands;
  const builds = isProgram(name, "kustomize") ? verb === "build" : isProgram(name, "kubectl") && verb === "kustomize";
  const isPlain = flags.every(([flag]) => /^(load[-_]restrictor|enable-helm|context|reorder)$/.test(flag));
  if (!builds || !isPlain || more.length > 0) return undefined;
  const command = verb === "build" ? "`kustomize build`" : "`kubectl kustomize`";
  return { files: [], kustomization, builder: builderOf(command, args) };
}

const allowlistOf = (command: Arguments): string[] => flagsOf(command, "prune-allowlist", "prune-whitelist");

function prunedKindsOf(command: Arguments): PrunedKind[] {
  const allowlist = allowlistOf(command);
  if (allowlist.length === 0) return defaultPrunedKinds(flagOf(command, "namespace") !== undefined);
  return allowlist.map((entry) => {
    const [group, version = "", kind = ""] = entry.split("/");
    return { apiVersion: group === "core" || !group ? version : `${group}/${version}`, kind };
  });
}

/** Why kubectl refuses the command before it reads a file. */
export function refusalOfFlags(command: Arguments): string | undefined {
  const has = (flag: string): boolean => isOn(command, flag);
  const cannotGo = (flag: string, other: string): string | false =>
    has(flag) && has(other) && `kubectl refuses \`--${flag}\` together with \`--${other}\``;
  const hasUnknownFlags = !command.operands.every(isKnown);
  const isPlainPrune = has("prune") && !has("applyset");
  const reasons = [
    cannotGo("force", "server-side"),
    cannotGo("force", "prune"),
    cannotGo("all", "selector"),
    isPlainPrune && cannotGo("prune", "server-side"),
    has("force-conflicts") && !has("server-side") && "kubectl refuses `--force-conflicts` without `--server-side`",
    isPlainPrune && !has("all") && !has("selector") && "kubectl refuses `--prune` without `--selector` or `--all`",
  ];
  const isCertain =
    !hasUnknownFlags && command.flags.every(([name, value]) => TAKES_VALUE.test(name) || isKnown(value));
  return isCertain ? reasons.find((reason) => reason !== false) : undefined;
}

const selectorTextOf = (command: Arguments): string => withFallbacks(flagOf(command, "selector") ?? "");

function applyMethodOf(command: Arguments): DeployOptions["apply"] {
  if (!isOn(command, "server-side")) return "client";
  return isOn(command, "force-conflicts") ? "server-force" : "server";
}

export function optionsOfApply(command: Arguments): DeployOptions {
  const selector = parseLabelSelector(selectorTextOf(command));
  const prunes = isOn(command, "prune") && selector !== undefined && !isOn(command, "applyset");
  const namespace = withFallbacks(flagOf(command, "namespace") ?? "");
  return {
    ...PLAIN_UPGRADE,
    apply: applyMethodOf(command),
    prunes: prunes ? "always" : "never",
    recreates: isOn(command, "force"),
    onRemoval: "kept",
    kubectl: {
      selector,
      prunedKinds: prunes ? prunedKindsOf(command) : undefined,
      requiresNamespace: namespace !== "" && isKnown(namespace),
      skipsValidation: !/^(true|strict)$/.test(flagOf(command, "validate") ?? "true"),
      fieldManager: flagOf(command, "field-manager"),
    },
  };
}

/** What the command does beyond `optionsOfApply`. */
export function gapsOfApply(command: Arguments): string[] {
  const decisive = flagsOf(command, "prune", "force", "server-side", "force-conflicts", "recursive");
  const hasUnknown = ![...command.operands, ...decisive, ...allowlistOf(command)].every(isKnown);
  const reasons = [
    hasUnknown && "some arguments of its kubectl command are known only when the script runs",
    !parseLabelSelector(selectorTextOf(command)) && "its `--selector` cannot be read",
    isOn(command, "applyset") && "what `--applyset` prunes is not modelled",
    isOn(command, "subresource") && "`--subresource` is not modelled",
    flagOf(command, "overwrite") === "false" && "`--overwrite=false` is not modelled",
  ];
  return reasons.filter((reason) => reason !== false);
}
