// Kustomize reads any file and fetches any URL that a kustomization names. So it only ever sees one that is
// written here, from the fields below, with every reference checked.

import { posix } from "node:path";
import pMap from "p-map";
import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { isEmpty, isMap, listAt, mapAt, mapsAt, mapValues, newMap, textAt } from "../../kube/json.ts";
import { code } from "../../text/phrases.ts";
import { InputError, OutOfReach } from "../errors.ts";

/** Each gives a reference as Kustomize may see it, or throws. */
export interface Resolver {
  file(reference: string): string;
  /** Undefined for one that is left out. */
  resource(reference: string): Promise<string | undefined>;
  /** The documents of a file, or of the text that stands in its place. */
  documents(referenceOrText: string): Promise<JsonMap[]>;
  /** Makes a file of its own for a text. */
  written(text: string): string;
  leaveOut(reason: string): void;
}

const WITHOUT_REFERENCES = [
  ...["apiVersion", "kind", "metadata", "namespace", "namePrefix", "nameSuffix", "commonLabels", "labels"],
  ...["commonAnnotations", "images", "imageTags", "replicas", "vars", "generatorOptions", "sortOptions"],
];
const INERT_TRANSFORMER =
  /^(Label|Annotations|Namespace|Prefix|Suffix|PrefixSuffix|ImageTag|ReplicaCount|Patch|Replacement)Transformer$/;

/** Kustomize takes a key in any case. */
function picked(item: Json, keys: string[]): JsonMap {
  const chosen = newMap();
  for (const [stated, value] of Object.entries(mapAt(item))) {
    const key = keys.find((it) => it.toLowerCase() === stated.toLowerCase());
    if (!key) throw new OutOfReach(`its field ${code(stated)} is not known`);
    if (value !== null) chosen[key] = value;
  }
  return chosen;
}

function itemsOf(list: Maybe): Json[] {
  if (!isEmpty(list) && !Array.isArray(list)) throw new InputError("a field that takes a list holds something else");
  return listAt(list);
}

const textsOf = (list: Maybe): string[] => itemsOf(list).flatMap((item) => (item === null ? [] : String(item)));

function withPath(item: Json, keys: string[], resolver: Resolver): JsonMap {
  const { path, ...rest } = picked(item, ["path", ...keys]);
  return path ? { ...rest, path: resolver.file(String(path)) } : rest;
}

function generatorOf(item: Json, resolver: Resolver): JsonMap {
  const known = ["name", "namespace", "behavior", "literals", "options", "type", "files", "envs", "env"];
  const { files, envs, env, ...rest } = picked(item, known);
  const keyed = (entry: string): string => {
    const [key, path = entry] = entry.split("=");
    return `${entry.includes("=") ? key : posix.basename(entry)}=${resolver.file(path)}`;
  };
  const envFiles = [...textsOf(envs), ...(env ? [String(env)] : [])];
  return { ...rest, files: textsOf(files).map(keyed), envs: envFiles.map((path) => resolver.file(path)) };
}

function transformerOf(document: JsonMap): JsonMap {
  const namesFile = (item: JsonMap): boolean => Object.keys(item).some((key) => /^paths?$/i.test(key));
  const lists = Object.entries(document).filter(([key]) => !/^fieldSpecs$/i.test(key));
  const parts = [document, ...lists.flatMap(([, value]) => mapsAt(value))];
  if (document.apiVersion !== "builtin" || !INERT_TRANSFORMER.test(String(document.kind)) || parts.some(namesFile)) {
    throw new OutOfReach(`its transformer ${code(String(document.kind))} is not run`);
  }
  return { ...document, metadata: { name: textAt(document, "metadata", "name") ?? "" } };
}

async function inTurn(list: Maybe, rewrite: (text: string) => Promise<string | undefined>): Promise<string[]> {
  const rewritten = await pMap(textsOf(list), rewrite, { concurrency: 1 });
  return rewritten.filter((text) => text !== undefined);
}

type Rewrite = (value: Json, resolver: Resolver) => Maybe | Promise<Maybe>;

const resources: Rewrite = (value, resolver) => inTurn(value, (reference) => resolver.resource(reference));
const plainFiles: Rewrite = (value, resolver) => textsOf(value).map((reference) => resolver.file(reference));
const generators: Rewrite = (value, resolver) => itemsOf(value).map((item) => generatorOf(item, resolver));
const patches: Rewrite = (value, resolver) =>
  itemsOf(value).map((item) => withPath(item, ["patch", "target", "options"], resolver));

function leftOut(reason: string): Rewrite {
  return (value, resolver) => {
    if (!isEmpty(value)) resolver.leaveOut(reason);
    return undefined;
  };
}

const REWRITES: Record<string, Rewrite> = {
  resources,
  bases: resources,
  components: resources,
  crds: plainFiles,
  configurations: plainFiles,
  configMapGenerator: generators,
  secretGenerator: generators,
  patches,
  patchesJson6902: patches,
  patchesStrategicMerge: (value, resolver) =>
    textsOf(value).map((text) => (/\n|^\{/.test(text) ? resolver.written(text) : resolver.file(text))),
  replacements: (value, resolver) =>
    itemsOf(value).map((item) => withPath(item, ["source", "sourceValue", "targets"], resolver)),
  openapi: (value, resolver) => withPath(value, ["version"], resolver),
  transformers: (value, resolver) =>
    inTurn(value, async (text) => {
      const documents = (await resolver.documents(text)).map(transformerOf);
      return resolver.written(documents.map((document) => JSON.stringify(document)).join("\n---\n"));
    }),
  generators: leftOut("its `generators` are plugins, which are not run"),
  helmCharts: leftOut("its `helmCharts` are not rendered"),
  helmChartInflationGenerator: leftOut("its `helmChartInflationGenerator` is not run"),
  helmGlobals: () => undefined,
  validators: () => undefined,
  buildMetadata: () => undefined,
};

export function knownFields(kustomization: JsonMap): JsonMap {
  return picked(kustomization, [...WITHOUT_REFERENCES, ...Object.keys(REWRITES)]);
}

export async function checkedKustomization(stated: JsonMap, resolver: Resolver): Promise<JsonMap> {
  const checked = newMap();
  for (const [field, value] of Object.entries(knownFields(stated))) {
    const rewrite = REWRITES[field];
    const rewritten = rewrite ? await rewrite(value, resolver) : value;
    if (rewritten !== undefined) checked[field] = rewritten;
  }
  return checked;
}

/** Whether it does anything but list resources, or says of itself what Kustomize may refuse. */
export function transforms({ apiVersion, kind, ...fields }: JsonMap): boolean {
  const isPlainKind = isEmpty(kind) || kind === "Kustomization";
  const isPlainVersion = isEmpty(apiVersion) || apiVersion === "kustomize.config.k8s.io/v1beta1";
  const listsOnly = ["metadata", "resources", "bases"];
  const doesMore = Object.entries(fields).some(([field, value]) => !listsOnly.includes(field) && !isEmpty(value));
  return doesMore || !isPlainKind || !isPlainVersion;
}

/** Flux and Argo CD write their own settings into the kustomization: lists and maps grow, and the rest is replaced. */
export function withOverlay(kustomization: JsonMap, overlay: JsonMap): JsonMap {
  const own = knownFields(kustomization);
  const added = mapValues(overlay, (value, field) => {
    if (isEmpty(value)) return undefined;
    if (isMap(value)) return newMap(mapAt(own, field), value);
    if (!Array.isArray(value)) return value;
    // An image or a count of replicas takes the place of its namesake.
    const names = new Set(value.flatMap((item) => textAt(item, "name") ?? []));
    return [...listAt(own, field).filter((item) => !names.has(textAt(item, "name") ?? "")), ...value];
  });
  return newMap(own, added);
}
