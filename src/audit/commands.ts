// Commands for a person to run. They are built from names alone, so they hold no hidden value.

import { join } from "shlex";
import { at, isMap, type Json, type JsonMap, listAt, mapAt, newMap } from "../kube/json.ts";
import { isBuiltIn, type KubeObject } from "../kube/object.ts";
import type { Path } from "../kube/path.ts";
import { groupOf, type Shape } from "../kube/shape.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Release } from "../model/release.ts";
import { hasChart, valuesFilesOf } from "../model/release.ts";
import { cleanPath } from "../sources/git/tree.ts";

export interface Target {
  release: Release;
  context?: string;
  hasSuppliedValues?: boolean;
}

/** A pasted command must stay one line, and mean what it shows. */
const shell = (words: string[]): string[] =>
  words.some((word) => /[\p{Cc}\p{Bidi_Control}]/u.test(word)) ? [] : [join(words)];

function kubectl({ context }: Target, verb: string, object: KubeObject, ...rest: string[]): string[] {
  const resource = [object.kind.toLowerCase(), groupOf(object.apiVersion)].filter(Boolean).join(".");
  const scope = [...(context ? ["--context", context] : []), ...(object.namespace ? ["-n", object.namespace] : [])];
  return shell(["kubectl", ...scope, verb, `${resource}/${object.name}`, ...rest]);
}

const helmScope = ({ release, context }: Target): string[] => [
  ...(context ? ["--kube-context", context] : []),
  "-n",
  release.policy.storageNamespace ?? release.id.namespace,
];

export const deleteCommand = (target: Target, object: KubeObject): string[] => kubectl(target, "delete", object);

function chartArguments(chart: Release["source"]["chart"]): string[] {
  if (chart.kind !== "remote") return chart.kind === "folder" ? [`./${chart.path}`] : [];
  const { repository, name, version } = chart;
  const reference = repository.startsWith("oci://") ? [`${repository}/${name}`] : [name, "--repo", repository];
  return [...reference, "--version", version];
}

/** None where the deploy has flags that this would leave out. */
function applyCommand({ release, context }: Target, forceConflicts: boolean): string[] {
  const { id, source, policy } = release;
  if (!source.manifests || source.options.kubectl) return [];
  const { recipe, paths } = source.manifests;
  const isNested =
    recipe.kind === "files" && recipe.files.some((it) => !paths.includes(it) && !paths.includes(cleanPath(it, "..")));
  const method = policy.apply ?? source.options.apply;
  const forces = forceConflicts || method === "server-force";
  return shell([
    "kubectl",
    ...(context ? ["--context", context] : []),
    ...(id.namespace === "default" ? [] : ["-n", id.namespace]),
    "apply",
    ...paths.flatMap((path) => [recipe.kind === "files" ? "-f" : "-k", `./${path}`]),
    ...(isNested ? ["--recursive"] : []),
    ...(forces || method === "server" ? ["--server-side"] : []),
    ...(forces ? ["--force-conflicts"] : []),
  ]);
}

/** None where the deploy is another tool's, or needs values that are not in files. */
export function deployCommand(target: Target, forceConflicts: boolean): string[] {
  const { id, source } = target.release;
  const isOurs = deployerOf(target.release).runsByHand && !source.definition.file;
  if (!isOurs || source.set.length > 0 || target.hasSuppliedValues) return [];
  if (target.release.policy.deployer === "kubectl") return applyCommand(target, forceConflicts);
  if (!hasChart(target.release)) return [];
  return shell([
    "helm",
    "upgrade",
    id.name,
    ...chartArguments(source.chart),
    ...helmScope(target),
    ...valuesFilesOf(source).flatMap((file) => ["-f", file]),
    ...(forceConflicts ? ["--force-conflicts"] : []),
  ]);
}

/** Sends the stored manifest again, whole, which a two-way patch never does. */
export function reapplyCommand(target: Target): string[] {
  if (deployerOf(target.release).state !== "helm-record") return [];
  const apply = [
    "kubectl",
    ...(target.context ? ["--context", target.context] : []),
    "-n",
    target.release.id.namespace,
    "apply",
    "--server-side",
    "--force-conflicts",
    "--field-manager=helm-restore",
    "-f",
    "-",
  ];
  const parts = [...shell(["helm", "get", "manifest", target.release.id.name, ...helmScope(target)]), ...shell(apply)];
  return parts.length === 2 ? [parts.join(" | ")] : [];
}

/** Adds the removal of `path` to a strategic merge patch. Undefined where such a patch cannot single it out. */
function withRemoval(
  patch: Json | undefined,
  live: Json | undefined,
  shape: Shape,
  [step, ...rest]: Path,
): Json | undefined {
  if (step === undefined) return null;
  if (typeof step === "string") {
    const child = withRemoval(at(patch, step), at(live, step), shape.field(step), rest);
    return child === undefined ? undefined : newMap(mapAt(patch), { [step]: child });
  }
  const key = shape.detail.mergeKey ?? "";
  const isMeant = (item: Json): boolean => isMap(item) && item[key] === step[key];
  const matches = listAt(live).filter(isMeant);
  if (!key || matches.length !== 1) return undefined;
  const named: JsonMap = { [key]: step[key] ?? null };
  const item =
    rest.length === 0
      ? { ...named, $patch: "delete" }
      : withRemoval(listAt(patch).find(isMeant) ?? named, matches[0], shape.item, rest);
  return item === undefined ? undefined : [...listAt(patch).filter((other) => !isMeant(other)), item];
}

/** One patch for all the paths, since a volume and its mount, say, can only go together. */
export function removeCommand(target: Target, object: KubeObject, paths: Path[]): string[] {
  const patch = paths.reduce<Json | undefined>(
    (sofar, path) => (sofar === undefined ? undefined : withRemoval(sofar, object.body, object.shape, path)),
    {},
  );
  const isPatchable =
    patch !== undefined && (isBuiltIn(object) || paths.every((path) => path.every((step) => typeof step === "string")));
  if (!isPatchable) return kubectl(target, "edit", object);
  return kubectl(
    target,
    "patch",
    object,
    "--type",
    isBuiltIn(object) ? "strategic" : "merge",
    "-p",
    JSON.stringify(patch),
  );
}
