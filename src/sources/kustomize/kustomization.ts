// Kustomize reads any file and fetches any URL that a kustomization names. So it only ever sees one that is
// written here, from the fields below, with every reference checked.

import { posix } from "node:path";
import pMap from "p-map";
import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { isEmpty, isMap, listAt, mapAt, mapsAt, mapValues, newMap, textAt } from "../../kube/json.ts";
import { YamlError } from "../../kube/yaml.ts";
import { code } from "../../text/phrases.ts";
import { InputError, OutOfReach, TransientError } from "../errors.ts";
import type { ChartEntry } from "./chart-entry.ts";
import { CHART_FIELDS, parseChartEntry } from "./chart-entry.ts";

/** Each gives a reference as Kustomize may see it, or throws. */
export interface Resolver {
  file(reference: string): string;
  /** A file whose text goes into an object. */
  content(reference: string): string;
  /** These two give undefined for one that is left out. */
  resource(reference: string, isComponent: boolean): string | undefined;
  chart(entry: ChartEntry, chartHome: string): string | undefined;
  /** The documents of a file, or of the text that stands in its place. */
  documents(referenceOrText: string): Promise<JsonMap[]>;
  /** Makes a file of its own for a text. */
  written(text: string): string;
  leaveOut(reason: string, references: string[]): void;
  /** For a part that reads these files and no others. */
  leaveOutFiles(reason: string, references: string[]): void;
  /** Leaves out a generator if one of these files of it is a URL. */
  leavesOutRemote(generator: Json, references: string[]): boolean;
  /** The same, if the repository lacks one. */
  leavesOutUncommitted(generator: Json, references: string[]): boolean;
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

function generatorOf(item: Json, resolver: Resolver, isSecret: boolean): JsonMap | undefined {
  const known = ["name", "namespace", "behavior", "literals", "options", "type", "files", "envs", "env"];
  const { files, envs, env, ...rest } = picked(item, known);
  const pathOf = (entry: string): string => entry.split("=")[1] ?? entry;
  const keyed = (entry: string): string => {
    const key = entry.includes("=") ? entry.split("=")[0] : posix.basename(entry);
    return `${key}=${resolver.content(pathOf(entry))}`;
  };
  const envFiles = [...textsOf(envs), ...(env ? [String(env)] : [])];
  const references = [...textsOf(files).map(pathOf), ...envFiles];
  if (resolver.leavesOutRemote(item, references)) return undefined;
  if (isSecret && resolver.leavesOutUncommitted(item, references)) return undefined;
  return { ...rest, files: textsOf(files).map(keyed), envs: envFiles.map((path) => resolver.content(path)) };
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

async function transformerFile(text: string, resolver: Resolver): Promise<string> {
  const documents = (await resolver.documents(text)).map(transformerOf);
  return resolver.written(documents.map((document) => JSON.stringify(document)).join("\n---\n"));
}

/** The files that take what the charts render. */
function chartResources({ helmCharts, helmGlobals = null }: JsonMap, resolver: Resolver): string[] {
  const chartHome = textAt(picked(helmGlobals, ["chartHome", "configHome"]), "chartHome") || "charts";
  return itemsOf(helmCharts).flatMap(
    (item) => resolver.chart(parseChartEntry(picked(item, CHART_FIELDS)), chartHome) ?? [],
  );
}

const isChartGenerator = ({ apiVersion, kind }: JsonMap): boolean =>
  apiVersion === "builtin" && kind === "HelmChartInflationGenerator";

/** It is an entry of `helmCharts` in a file of its own, but takes no namespace from the kustomization. */
function generatedChart({ apiVersion, kind, metadata, ...stated }: JsonMap, resolver: Resolver): string | undefined {
  const { chartHome, configHome, ...fields } = picked(stated, [...CHART_FIELDS, "chartHome", "configHome"]);
  const entry = parseChartEntry(fields);
  return resolver.chart({ ...entry, namespace: entry.namespace || "default" }, textAt(chartHome) || "charts");
}

/** The files that KSOPS decrypts, which is all that it reads. */
function filesOfKsops({ files, secretFrom }: JsonMap): string[] {
  const ofSecrets = mapsAt(secretFrom).flatMap((it) =>
    [it.files, it.binaryFiles, it.envs].flatMap((list) => listAt(list)),
  );
  return [...listAt(files), ...ofSecrets].map((entry) => String(entry).replace(/^[^=]*=/, ""));
}

const isKsops = ({ apiVersion, kind }: JsonMap): boolean => apiVersion === "viaduct.ai/v1" && kind === "ksops";

/** Any other generator is a plugin. */
async function generatorResources({ generators }: JsonMap, resolver: Resolver): Promise<string[]> {
  const slots: string[] = [];
  for (const item of itemsOf(generators)) {
    const reference = textAt(item) ?? JSON.stringify(item);
    const documents = await resolver.documents(reference).catch((error: unknown) => {
      if (error instanceof TransientError || !(error instanceof InputError || error instanceof YamlError)) throw error;
      return [];
    });
    const areAll = (test: (document: JsonMap) => boolean): boolean => documents.length > 0 && documents.every(test);
    if (areAll(isChartGenerator)) {
      slots.push(...documents.flatMap((document) => generatedChart(document, resolver) ?? []));
    } else if (areAll(isKsops)) {
      resolver.leaveOutFiles("what KSOPS decrypts is not read", [reference, ...documents.flatMap(filesOfKsops)]);
    } else resolver.leaveOut("its `generators` are plugins, which are not run", [reference]);
  }
  return slots;
}

type Rewrite = (value: Json, resolver: Resolver) => Maybe | Promise<Maybe>;

const resources: Rewrite = (value, resolver) => textsOf(value).flatMap((it) => resolver.resource(it, false) ?? []);
const components: Rewrite = (value, resolver) => textsOf(value).flatMap((it) => resolver.resource(it, true) ?? []);
const plainFiles: Rewrite = (value, resolver) => textsOf(value).map((reference) => resolver.file(reference));
const configMaps: Rewrite = (value, resolver) => itemsOf(value).flatMap((it) => generatorOf(it, resolver, false) ?? []);
const secrets: Rewrite = (value, resolver) => itemsOf(value).flatMap((it) => generatorOf(it, resolver, true) ?? []);
const patches: Rewrite = (value, resolver) =>
  itemsOf(value).map((item) => withPath(item, ["patch", "target", "options"], resolver));

function leftOut(reason: string): Rewrite {
  return (value, resolver) => {
    if (!isEmpty(value))
      resolver.leaveOut(
        reason,
        listAt(value).map((it) => textAt(it) ?? JSON.stringify(it)),
      );
    return undefined;
  };
}

const REWRITES: Record<string, Rewrite> = {
  resources,
  bases: resources,
  components,
  crds: plainFiles,
  configurations: plainFiles,
  configMapGenerator: configMaps,
  secretGenerator: secrets,
  patches,
  patchesJson6902: patches,
  patchesStrategicMerge: (value, resolver) =>
    textsOf(value).map((text) => (/\n|^\{/.test(text) ? resolver.written(text) : resolver.file(text))),
  replacements: (value, resolver) =>
    itemsOf(value).map((item) => withPath(item, ["source", "sourceValue", "targets"], resolver)),
  openapi: (value, resolver) => withPath(value, ["version"], resolver),
  transformers: (value, resolver) =>
    pMap(textsOf(value), (text) => transformerFile(text, resolver), { concurrency: 1 }),
  generators: () => undefined,
  helmCharts: () => undefined,
  helmChartInflationGenerator: leftOut("its `helmChartInflationGenerator` is not run"),
  helmGlobals: () => undefined,
  validators: () => undefined,
  buildMetadata: () => undefined,
};

const FIELDS = [...WITHOUT_REFERENCES, ...Object.keys(REWRITES)];

export const knownFields = (kustomization: JsonMap): JsonMap => picked(kustomization, FIELDS);

/** Flux reads the kustomization at its own path leniently, and writes it anew. */
export function withoutUnknownFields(kustomization: JsonMap): JsonMap {
  const isKnown = (stated: string): boolean => FIELDS.some((field) => field.toLowerCase() === stated.toLowerCase());
  return mapValues(kustomization, (value, field) => (isKnown(field) ? value : undefined));
}

/** Flux writes a list of resources into the kustomization, which is then never empty. */
export const isOverlayOfFlux = (overlay: JsonMap): boolean => "resources" in overlay;

export async function checkedKustomization(stated: JsonMap, resolver: Resolver): Promise<JsonMap> {
  const checked = newMap();
  const known = knownFields(stated);
  for (const [field, value] of Object.entries(known)) {
    const rewrite = REWRITES[field];
    const rewritten = rewrite ? await rewrite(value, resolver) : value;
    if (rewritten !== undefined) checked[field] = rewritten;
  }
  const charts = [...chartResources(known, resolver), ...(await generatorResources(known, resolver))];
  if (charts.length > 0) checked.resources = [...listAt(checked, "resources"), ...charts];
  return checked;
}

/** Kustomize refuses such a file. A list or a mapping counts even with nothing in it. */
export function statesNothing(stated: JsonMap): boolean {
  const { apiVersion, kind, ...fields } = knownFields(stated);
  return Object.values(fields).every((value) => value === "");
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
