// The git generator, and what all generators share.

import { posix } from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { append, isMap, listAt, mapAt, mapsAt, newMap } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import { pathMatcher } from "../../model/deployers/argocd-glob.ts";
import { InputError } from "../../sources/errors.ts";
import type { Entry } from "../../sources/git/tree.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import type { ExtractionContext, Stated } from "../extractor.ts";
import { listOf, looseText, optionally, whyInvalid } from "../gitops/fields.ts";
import { placeOf } from "../gitops/git-source.ts";
import { Refused } from "./refusals.ts";
import type { FillTexts } from "./set-template.ts";
import { normalizedName } from "./set-template.ts";

export interface Generating {
  context: ExtractionContext;
  set: Stated;
  isGo: boolean;
  fillTexts: FillTexts;
  /** Gathers the files that were read. */
  inputs: string[];
  /** Set once a `clusters` generator has run: whether it found any cluster's Secret. */
  clusters?: "known" | "unknown";
  /** Gathers their names. */
  guessedClusters: Set<string>;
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

/** By default Argo CD asks git for the files, and git's `*` takes slashes too. */
const fileMatcher: typeof pathMatcher = (pattern) => picomatch(cleanPath(pattern) || ".", { dot: true, bash: true });

function chosenPaths(
  paths: string[],
  patterns: z.output<typeof patternSchema>[],
  matcher: typeof pathMatcher,
): string[] {
  const matchers = patterns.map(({ path, exclude }) => ({ exclude, matches: matcher(path) }));
  return paths.filter((path) => {
    const hits = matchers.filter(({ matches }) => matches(path));
    return hits.length > 0 && !hits.some(({ exclude }) => exclude);
  });
}

export async function gitParameters({ context, isGo, inputs }: Generating, settings: Maybe): Promise<JsonMap[]> {
  const { data: git, error } = gitSchema.safeParse(settings);
  if (error) throw new InputError(`in its git generator, ${whyInvalid(error)}`);
  if (git.directories.length + git.files.length === 0)
    throw new Refused("its git generator has neither `directories` nor `files`");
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
      pathMatcher,
    );
    return folders.map((folder) => pathParameters(folder, undefined, git.pathParamPrefix, isGo));
  }
  const texts = await tree.texts(chosenPaths(pathsOf("file"), git.files, fileMatcher));
  if (!place.at) append(inputs, texts.keys());
  return [...texts].flatMap(([path, text]) => {
    const own = pathParameters(cleanPath(path, ".."), posix.basename(path), git.pathParamPrefix, isGo);
    const [content] = documentsOrFault(text, path, context.engine.limits);
    const items = Array.isArray(content) ? content : [content ?? null];
    if (items.some((item) => item !== null && !isMap(item)))
      throw new Refused(`${code(path)} holds neither a mapping nor a list of them`);
    return items.map((item) => newMap(mapAt(item), own));
  });
}

export function documentsOrFault(text: string, what: string, limits: YamlLimits): Json[] {
  try {
    return parseYaml(text, limits);
  } catch (error) {
    throw error instanceof YamlError ? new Refused(`${code(what)} cannot be read: ${error.message}`) : error;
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
