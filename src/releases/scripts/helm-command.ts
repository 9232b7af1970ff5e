import { entryOf } from "../../kube/json.ts";
import type { Gap } from "../../model/gap.ts";
import type { DependencyStep, DeployOptions } from "../../model/options.ts";
import { PLAIN_UPGRADE } from "../../model/options.ts";
import type { Arguments } from "./arguments.ts";
import { flagOf, isOn, parseArguments } from "./arguments.ts";
import type { Filter } from "./printed.ts";
import { isKnown, repositoryPath, soleUnknown, withFallbacks } from "./unknowns.ts";
import { environmentOf } from "./variables.ts";
import type { World } from "./world.ts";
import { withAssumptions } from "./world.ts";

/** A `helm upgrade` or `install`, or a `helm uninstall`. Its words may hold unknowns. */
export interface HelmCommand extends Arguments {
  verb: "deploy" | "uninstall";
  /** The release and the chart, and any variable that stands for further arguments. */
  operands: string[];
  /** The operands that may be the rest of a `--set` value with a space in it, and so must not be shown. */
  strays: string[];
  stdin?: string;
  /** For each values argument, what its file goes through on the way to Helm. */
  filters?: (Filter[] | undefined)[];
}

const SHORT_FLAGS: Record<string, string> = { f: "values", n: "namespace", i: "install", o: "output", l: "labels" };
const TAKES_VALUE =
  /^(values|namespace|set(-string|-json|-file|-literal)?|version|repo|timeout|history-max|description|output|labels|post-renderer(-args)?|kube-(context|apiserver|token|as-user|as-group|ca-file|tls-server-name)|kubeconfig|username|password|(ca|cert|key)-file|keyring|name(-template)?|registry-config|repository-(cache|config)|burst-limit|qps|tiller-namespace|cascade)$/;

export function isHelm(word: string): boolean {
  return (
    /(^|\/)(microk8s\.)?helm[34]?(\.exe)?$/.test(withFallbacks(word)) ||
    /^HELM(_BIN|_CMD)?$/i.test(soleUnknown(word)?.name ?? "")
  );
}

function verbOf(word = ""): HelmCommand["verb"] | undefined {
  if (/^(upgrade|install)$/.test(word)) return "deploy";
  return /^(uninstall|un|delete|del)$/.test(word) ? "uninstall" : undefined;
}

/** Undefined for any other command, and for a dry run. */
export function parseHelmCommand(words: string[]): HelmCommand | undefined {
  const { operands: all, flags, precedingFlags } = parseArguments(words, SHORT_FLAGS, TAKES_VALUE);
  const afterSet = all.filter((_, index) => precedingFlags[index]?.startsWith("set"));
  // The helm-secrets plugin wraps the same commands.
  const [first, ...operands] = all[0] === "secrets" ? all.slice(1) : all;
  const verb = verbOf(first);
  const isDryRun = flags.some(([name, value]) => name === "dry-run" && value !== "none");
  const hasTooMany = operands.filter(isKnown).length > 2;
  return verb && !isDryRun ? { verb, operands, flags, strays: hasTooMany ? afterSet : [] } : undefined;
}

export const namespaceOf = (command: HelmCommand, world: World): string | undefined =>
  flagOf(command, "namespace") ?? environmentOf(world).HELM_NAMESPACE?.[0];

export const kubeContextOf = (command: HelmCommand, world: World): string | undefined =>
  flagOf(command, "kube-context") ?? environmentOf(world).HELM_KUBECONTEXT?.[0];

/** A release of this name, in the cluster and the namespace that the command goes to. */
export function releaseAddress(name: string, command: HelmCommand, world: World): string {
  const cluster = [
    flagOf(command, "kubeconfig") ?? entryOf(world.variables, "KUBECONFIG"),
    kubeContextOf(command, world),
  ];
  return withAssumptions(world, [...cluster, namespaceOf(command, world) ?? "default", name].join(" "));
}

function applyOf(command: HelmCommand): DeployOptions["apply"] {
  const serverSide = flagOf(command, "server-side");
  if (serverSide === "false") return "client";
  if (isOn(command, "force-conflicts")) return "server-force";
  return serverSide === "true" ? "server" : "recorded";
}

function reuseOf(command: HelmCommand): DeployOptions["reuses"] {
  if (isOn(command, "reset-values")) return "nothing";
  if (isOn(command, "reuse-values")) return "values-and-defaults";
  return isOn(command, "reset-then-reuse-values") ? "values" : "nothing";
}

/** `dependencies` is what an earlier command of the script did. */
export function optionsOfCommand(command: HelmCommand, dependencies?: DependencyStep): DeployOptions {
  return {
    ...PLAIN_UPGRADE,
    apply: applyOf(command),
    ownership: isOn(command, "take-ownership") ? "takes" : "usual",
    reuses: reuseOf(command),
    resetsValues: isOn(command, "reset-values"),
    dependencies: dependencies ?? (isOn(command, "dependency-update") ? "updates" : undefined),
    skipsSchema: isOn(command, "skip-schema-validation"),
    skipsHooks: isOn(command, "no-hooks"),
  };
}

const NOT_MODELLED: Record<string, string> = {
  "post-renderer": "its `--post-renderer` is not run",
  force: "`--force` replaces objects, which is not modelled",
  "force-replace": "`--force-replace` replaces objects, which is not modelled",
};

export function gapsOfCommand(command: HelmCommand, folder: string): Gap[] {
  return Object.entries(NOT_MODELLED).flatMap(([name, reason]) => {
    if (!isOn(command, name)) return [];
    const program = name === "post-renderer" ? repositoryPath(folder, flagOf(command, name) ?? "") : undefined;
    return { reason, inputs: program ? [program] : [] };
  });
}
