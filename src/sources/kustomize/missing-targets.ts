// Kustomize refuses whatever names an object that is not there. Where part of a build is left out, the object may lie
// in that part, so the kustomizations are rewritten to do without it.

import { posix } from "node:path";
import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { at, isMap, listAt, mapAt, mapsAt, textAt } from "../../kube/json.ts";
import { documentsIn } from "../../kube/manifest.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { parseYaml } from "../../kube/yaml.ts";
import { standInFor } from "../../model/stand-in.ts";
import { cleanPath, type Tree } from "../git/tree.ts";
import type { Closure } from "./closure.ts";

const GENERATED_KINDS = { configMapGenerator: "ConfigMap", secretGenerator: "Secret" };
/** What a selector takes for the namespace of a cluster-scoped object. */
const NO_NAMESPACE = "_non_namespaceable_";

interface Build {
  textOf(path: string): string;
  parse(text: string): Json[];
  /** Whether an object that was read can be meant. An empty kind or name means any. */
  mayHold(kind: Maybe, name: Maybe): boolean;
}

const literally = (text: string): string => text.replace(/[^\w-]/g, "\\$&");
const altersAnother = ({ behavior }: JsonMap): boolean => behavior === "merge" || behavior === "replace";
const itemsIn = (document: Json): Json[] => (at(document, "kind") === "List" ? listAt(document, "items") : [document]);

/** A patch with a target may match nothing. */
function withOwnTargets(text: string, { parse }: Build): JsonMap[] {
  return documentsIn(text).flatMap((patch): JsonMap[] => {
    const [document] = parse(patch).filter((it) => it !== null);
    if (document === undefined) return [];
    const [kind, name] = [textAt(document, "kind"), textAt(document, "metadata", "name")];
    if (!kind || !name) return [{ patch }];
    const group = /^(.*)\//.exec(textAt(document, "apiVersion") ?? "")?.[1] ?? "";
    const namespace = `${literally(textAt(document, "metadata", "namespace") || "default")}|${NO_NAMESPACE}`;
    return [{ patch, target: { group: literally(group), kind, name: literally(name), namespace } }];
  });
}

function patchesOf(kustomization: JsonMap, folder: string, build: Build): JsonMap[] {
  const merges = listAt(kustomization, "patchesStrategicMerge").map((path): JsonMap => ({ path }));
  return [...merges, ...mapsAt(kustomization, "patches")].flatMap((stated) => {
    if (stated.target) return [stated];
    const text = stated.path ? build.textOf(cleanPath(folder, String(stated.path))) : String(stated.patch ?? "");
    return withOwnTargets(text, build).map((patch) => ({ ...patch, options: mapAt(stated, "options") }));
  });
}

/** What comes from a source that is left out is not known. */
function replacementsOf(kustomization: JsonMap, folder: string, build: Build): JsonMap[] {
  const stated = mapsAt(kustomization, "replacements").flatMap((item) =>
    item.path ? build.parse(build.textOf(cleanPath(folder, String(item.path)))).flat() : [item],
  );
  return stated.filter(isMap).map((replacement) => {
    const { source, targets = [] } = replacement;
    if (!isMap(source) || build.mayHold(source.kind, source.name)) return replacement;
    return { sourceValue: standInFor(JSON.stringify(source)), targets };
  });
}

function withoutMissing(kustomization: JsonMap, folder: string, build: Build): JsonMap {
  const { mayHold } = build;
  const generators = Object.entries(GENERATED_KINDS).map(([field, kind]) => [
    field,
    mapsAt(kustomization, field).filter((it) => !altersAnother(it) || mayHold(kind, it.name)),
  ]);
  return {
    ...kustomization,
    ...Object.fromEntries(generators),
    patchesStrategicMerge: [],
    patches: patchesOf(kustomization, folder, build),
    replacements: replacementsOf(kustomization, folder, build),
    replicas: mapsAt(kustomization, "replicas").filter(({ name }) =>
      ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"].some((kind) => mayHold(kind, name)),
    ),
    vars: mapsAt(kustomization, "vars").filter((it) => mayHold(at(it, "objref", "kind"), at(it, "objref", "name"))),
  };
}

function holderOf(documents: Json[], kustomizations: JsonMap[]): Build["mayHold"] {
  const stated = documents.flatMap(itemsIn).map((it) => ({ kind: at(it, "kind"), name: at(it, "metadata", "name") }));
  const generated = Object.entries(GENERATED_KINDS).flatMap(([field, kind]) =>
    kustomizations
      .flatMap((it) => mapsAt(it, field))
      .flatMap((it) => (altersAnother(it) ? [] : { kind, name: it.name })),
  );
  const affixes = (field: string): string =>
    [...new Set(kustomizations.map((it) => literally(textAt(it, field) ?? "")))].filter(Boolean).join("|");
  const [prefixes, suffixes] = [affixes("namePrefix"), affixes("nameSuffix")];
  const isRenamed = (name: string, wanted: string): boolean =>
    wanted.includes(name) && new RegExp(`^(${prefixes}){0,4}${literally(name)}(${suffixes}){0,4}$`).test(wanted);
  const objects = [...stated, ...generated];
  return (kind, name) =>
    objects.some((it) => (!kind || it.kind === kind) && (!name || isRenamed(String(it.name), String(name))));
}

/** Throws a `YamlError` for a broken file. */
export async function withoutMissingTargets(tree: Tree, closure: Closure, limits: YamlLimits): Promise<Closure> {
  const copied = await tree.texts([...closure.copied.keys()]);
  const textOf = (path: string): string => closure.written.get(path)?.toString() ?? copied.get(path) ?? "";
  const parse = (text: string): Json[] => parseYaml(text, limits);
  const paths = [...closure.written.keys()].filter((path) => posix.basename(path) === "kustomization.yaml");
  const kustomizations = new Map(paths.map((path): [string, JsonMap] => [path, JSON.parse(textOf(path))]));
  // Most builds never ask, and their manifests need not be parsed.
  let holder: Build["mayHold"] | undefined;
  const mayHold: Build["mayHold"] = (kind, name) => {
    holder ??= holderOf(closure.manifests.map(textOf).flatMap(parse), [...kustomizations.values()]);
    return holder(kind, name);
  };
  const written = new Map(closure.written);
  for (const [path, kustomization] of kustomizations) {
    written.set(path, JSON.stringify(withoutMissing(kustomization, cleanPath(path, ".."), { textOf, parse, mayHold })));
  }
  return { ...closure, written };
}
