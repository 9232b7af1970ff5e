// The generators that take their parameters from git or from Argo CD's list of clusters.

import { posix } from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { append, at, isEmpty, listAt, mapAt, mapsAt, mapValues, newMap, textAt } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import { ARGO_NAMESPACE } from "../../model/deployers/argocd.ts";
import { standInFor } from "../../model/stand-in.ts";
import { InputError } from "../../sources/errors.ts";
import type { Entry } from "../../sources/git/tree.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import { isSopsValue } from "../../values/encrypted.ts";
import type { ExtractionContext, Stated } from "../extractor.ts";
import { listOf, looseText, optionally, whyInvalid } from "../gitops/fields.ts";
import { readManifests } from "../gitops/folders.ts";
import { placeOf } from "../gitops/git-source.ts";
import { trailFrom } from "../gitops/trail.ts";
import type { FillTexts } from "./set-template.ts";
import { flatParameters, normalizedName } from "./set-template.ts";

export const SECRET_TYPE = "argocd.argoproj.io/secret-type";

export interface Generating {
  context: ExtractionContext;
  set: Stated;
  isGo: boolean;
  fillTexts: FillTexts;
  /** Gathers the files that were read. */
  inputs: string[];
}

const patternSchema = z.object({ path: looseText, exclude: optionally(z.boolean()) });
const gitSchema = z.object({
  repoURL: looseText,
  revision: optionally(looseText),
  directories: listOf(patternSchema),
  files: listOf(patternSchema),
  pathParamPrefix: optionally(looseText),
});

function pathParameters(
  folder: string,
  filename: string | undefined,
  prefix: string | undefined,
  isGo: boolean,
): JsonMap {
  const path = folder || ".";
  const basename = posix.basename(path);
  const file = filename === undefined ? {} : { filename, filenameNormalized: normalizedName(filename) };
  const names = newMap({ basename, basenameNormalized: normalizedName(basename) }, file as JsonMap);
  const segments = path.split("/");
  const flat = [
    ["path", path],
    ...Object.entries(names).map(([key, value]) => [`path.${key}`, value]),
    ...segments.map((segment, index) => [`path[${index}]`, segment]),
  ];
  const parameters: JsonMap = isGo ? { path: { path, segments, ...names } } : Object.fromEntries(flat);
  return prefix ? { [prefix]: parameters } : parameters;
}

function chosenPaths(paths: string[], patterns: z.output<typeof patternSchema>[], crossesFolders: boolean): string[] {
  const matchers = patterns.map(({ path, exclude }) => ({
    exclude,
    matches: picomatch(cleanPath(path) || ".", { dot: true, bash: crossesFolders }),
  }));
  return paths.filter((path) => {
    const hits = matchers.filter(({ matches }) => matches(path));
    return hits.length > 0 && !hits.some(({ exclude }) => exclude);
  });
}

export async function gitParameters({ context, isGo, inputs }: Generating, settings: Maybe): Promise<JsonMap[]> {
  const { data: git, error } = gitSchema.safeParse(settings);
  if (error) throw new InputError(`in its git generator, ${whyInvalid(error)}`);
  const probe = cleanPath(([...git.directories, ...git.files][0]?.path ?? "").replace(/[*?[{].*/, "x"), "..");
  const place = await placeOf(context, { url: git.repoURL, ref: git.revision ?? "", probe });
  if (place.kind === "unknown") throw new InputError(`its git generator is not read: ${place.reason}`);
  const { tree } = place;
  const pathsOf = (type: Entry["type"]): string[] =>
    tree.entries.flatMap((entry) => (entry.type === type && entry.path) || []);
  if (git.directories.length > 0) {
    const folders = chosenPaths(
      pathsOf("folder").filter((path) => !/(^|\/)\./.test(path)),
      git.directories,
      false,
    );
    return folders.map((folder) => pathParameters(folder, undefined, git.pathParamPrefix, isGo));
  }
  // By default Argo CD asks git for the files, and git's `*` takes slashes too.
  const texts = await tree.texts(chosenPaths(pathsOf("file"), git.files, true));
  if (!place.at) append(inputs, texts.keys());
  return [...texts].flatMap(([path, text]) => {
    const own = pathParameters(cleanPath(path, ".."), posix.basename(path), git.pathParamPrefix, isGo);
    const [content] = documentsOrFault(text, path, context.engine.limits);
    return (Array.isArray(content) ? content : [content]).map((item) => newMap(mapAt(item), own));
  });
}

export function documentsOrFault(text: string, what: string, limits: YamlLimits): Json[] {
  try {
    return parseYaml(text, limits);
  } catch (error) {
    throw error instanceof YamlError ? new InputError(`${code(what)} cannot be read: ${error.message}`) : error;
  }
}

export function selects(selector: Maybe, labels: Map<string, string>): boolean {
  const holds = ({ key, operator, values }: JsonMap): boolean => {
    const value = labels.get(String(key));
    const isListed = listAt(values).some((it) => String(it) === value);
    if (operator === "In" || operator === "NotIn") return isListed === (operator === "In");
    return (value !== undefined) === (operator === "Exists");
  };
  const wanted = Object.entries(mapAt(selector, "matchLabels"));
  return (
    wanted.every(([key, value]) => labels.get(key) === String(value)) &&
    mapsAt(selector, "matchExpressions").every(holds)
  );
}

async function clustersInRepository({ context, inputs }: Generating): Promise<JsonMap[]> {
  const files = [...(await context.candidates())].flatMap(([path, text]) => (text.includes(SECRET_TYPE) ? path : []));
  const { documents } = await readManifests(context, files, trailFrom(""));
  const secrets = documents.filter(
    ({ document }) => document.kind === "Secret" && at(document, "metadata", "labels", SECRET_TYPE) === "cluster",
  );
  append(
    inputs,
    secrets.map(({ path }) => path),
  );
  return secrets.map(({ document }) => document);
}

/** Of a cluster's Secret, only its name, address, labels and annotations are used, as in Argo CD. */
function clusterOf(secret: JsonMap, isFromCluster: boolean): JsonMap {
  const field = (key: string): string => {
    const text =
      textAt(secret, "stringData", key) ?? Buffer.from(textAt(secret, "data", key) ?? "", "base64").toString();
    return isSopsValue(textAt(secret, "data", key) ?? text) ? standInFor(key) : text;
  };
  const name = field("name");
  const labels = mapAt(secret, "metadata", "labels");
  // What only the cluster holds may be private, so it never reaches a chart.
  const hidden = (value: Json, key: string): Json => (isFromCluster ? standInFor(`${name} ${key}`) : value);
  const annotations = mapValues(mapAt(secret, "metadata", "annotations"), hidden);
  const server = hidden(field("server"), "server");
  return {
    name,
    nameNormalized: normalizedName(name),
    server,
    project: field("project"),
    metadata: { labels, annotations },
  };
}

const OWN_CLUSTER = {
  name: "in-cluster",
  nameNormalized: "in-cluster",
  server: "https://kubernetes.default.svc",
  project: "",
};

export async function clusterParameters(generating: Generating, settings: Maybe): Promise<JsonMap[]> {
  const { context, set } = generating;
  const granted = await context.outside.argoClusters(textAt(set.document, "metadata", "namespace") ?? ARGO_NAMESPACE);
  const secrets = granted ?? (await clustersInRepository(generating));
  if (!granted && secrets.length === 0)
    throw new InputError(
      "its `clusters` generator needs the clusters' Secrets, from the repository or a granted cluster",
    );
  if (at(settings, "flatList")) throw new InputError("`flatList` is not read");
  const selector = at(settings, "selector");
  const clusters = secrets.map((secret) => clusterOf(secret, granted !== undefined));
  const hasOwn = secrets.some((secret) => clusterOf(secret, false).server === OWN_CLUSTER.server);
  const chosen = clusters.filter((cluster) => selects(selector, flatParameters(mapAt(cluster, "metadata", "labels"))));
  return isEmpty(selector) && !hasOwn ? [OWN_CLUSTER, ...chosen] : chosen;
}
