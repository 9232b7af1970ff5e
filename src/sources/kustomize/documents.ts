// The objects in plain files, and those that a kustomization builds.

import yaml from "js-yaml";
import { LRUCache } from "lru-cache";
import { MIB } from "../../config/operator.ts";
import type { JsonMap } from "../../kube/json.ts";
import { at, isEmpty, isMap, mapAt, mapsAt, newMap } from "../../kube/json.ts";
import { documentsIn } from "../../kube/manifest.ts";
import { oncePer } from "../../kube/memo.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import type { Filling } from "../../model/fillings.ts";
import { hasUnknownsOnlyInValues, withFillings } from "../../model/fillings.ts";
import type { FilesRecipe } from "../../model/object-sources.ts";
import { asInputFault, InputError } from "../errors.ts";
import { cleanPath, type Tree } from "../git/tree.ts";
import type { Closure, FileFault } from "./closure.ts";
import { isPartial, kustomizationIn } from "./closure.ts";
import type { Kustomizer } from "./kustomizer.ts";
import { withoutMissingTargets } from "./missing-targets.ts";
import { fileStating } from "./remote-bases.ts";

export interface Documents {
  /** Each with the file that states it. */
  documents: { path: string; document: JsonMap; isFromChart?: boolean }[];
  /** Files that could not be read. Each costs only what it holds. */
  unread: FileFault[];
  /** Why nothing could be built. */
  fault?: FileFault;
}

export interface BuildTools {
  engine: { kustomizer: Kustomizer; limits: YamlLimits };
  signal?: AbortSignal;
}

const ORIGIN = "config.kubernetes.io/origin";
/** Our mark on what a chart renders, until the build is done. */
export const FROM_CHART = "internal.chart-drift/from-chart";
/** Kustomize's own such mark. Where it knows that, it leaves the object's namespace to the chart. */
export const HELM_GENERATED = "internal.config.kubernetes.io/helm-generated";
const LOCAL_CONFIG = "config.kubernetes.io/local-config";

const parsedWithin = oncePer(
  (_limits: YamlLimits) =>
    new LRUCache<string, JsonMap[]>({ maxSize: 8 * MIB, sizeCalculation: (_, text) => text.length + 100 }),
);

function parsed(text: string, limits: YamlLimits): JsonMap[] {
  const documents = parseYaml(text, limits).filter(isMap);
  return documents.flatMap((document) => (document.kind === "List" ? mapsAt(document, "items") : [document]));
}

/** Most documents are the same in both commits and in every overlay. Those are parsed once, and so never altered. */
function objectsIn(text: string, limits: YamlLimits): JsonMap[] {
  const known = parsedWithin(limits);
  const parsedOnce = (document: string): JsonMap[] => {
    const found = known.get(document);
    if (found) return found;
    // A slice would keep the whole text alive.
    const copy = structuredClone(document);
    const objects = parsed(copy, limits);
    known.set(copy, objects);
    return objects;
  };
  try {
    return documentsIn(text).flatMap(parsedOnce);
  } catch (error) {
    // Only the whole text tells the line of a fault, or that a directive is none.
    if (error instanceof YamlError) return parsed(text, limits);
    throw error;
  }
}

async function readAll(
  tree: Tree,
  paths: string[],
  limits: YamlLimits,
  fillings?: FilesRecipe["fillings"],
): Promise<Documents> {
  const { texts, lacking } = await tree.textsAtHand(paths);
  const reason = "git lacks it; fetch without a filter";
  const read: Documents = { documents: [], unread: lacking.map((path) => ({ path, reason, isRefusal: false })) };
  for (const [path, text] of texts) {
    try {
      for (const document of objectsIn(withFillings(text, fillings?.[path]), limits))
        read.documents.push({ path, document });
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      const hint = text.includes("{{") ? "if it is a template, nothing that renders it was found" : undefined;
      // A deployer passes over a broken file that does not look like a manifest.
      read.unread.push({ path, line: error.line, reason: error.message, hint, isRefusal: /\bkind\b/.test(text) });
    }
  }
  return read;
}

/** Most deployers pass over a document without a kind. One that `needsKind` refuses it. */
export async function readDocuments(
  tree: Tree,
  paths: string[],
  limits: YamlLimits,
  { needsKind = false, fillings }: { needsKind?: boolean } & Pick<FilesRecipe, "fillings"> = {},
): Promise<Documents> {
  const { documents, unread } = await readAll(tree, paths, limits, fillings);
  const refused = needsKind
    ? documents.filter(({ document }) => document.kind === undefined && !isEmpty(document))
    : [];
  return {
    documents: documents.filter(({ document }) => document.kind !== undefined),
    unread: [
      ...unread,
      ...refused.map(({ path }) => ({ path, reason: "a document in it has no `kind`", isRefusal: true })),
    ],
  };
}

/** A script fills in the text that Kustomize prints, which has only the quotes that it needs. */
export function withFilledOutput(built: Documents, fillings: Filling[] | undefined, limits: YamlLimits): Documents {
  if (!fillings) return built;
  const read: Documents = { ...built, documents: [], unread: [...built.unread] };
  for (const { path, document } of built.documents) {
    const text = withFillings(yaml.dump(document, { lineWidth: -1, noRefs: true }), fillings);
    if (!hasUnknownsOnlyInValues(text)) {
      read.unread.push({ path, reason: "what the script fills in is known only when it runs", isRefusal: false });
      continue;
    }
    try {
      for (const filled of objectsIn(text, limits)) read.documents.push({ path, document: filled });
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      read.unread.push({ path, reason: "it is no valid YAML once the script has filled it in", isRefusal: true });
    }
  }
  return read;
}

const withoutMarks = oncePer((object: JsonMap) => {
  const { annotations, ...metadata } = mapAt(object, "metadata");
  const { [ORIGIN]: origin, [FROM_CHART]: chartMark, [HELM_GENERATED]: _, ...own } = mapAt(annotations);
  const stated = /^(?:path|configuredIn): (.+)$/m.exec(String(origin))?.[1];
  const document = newMap(object, { metadata: newMap(metadata, isEmpty(own) ? {} : { annotations: newMap(own) }) });
  return { stated, document, isFromChart: chartMark !== undefined };
});

function withOrigin(object: JsonMap, closure: Closure): Documents["documents"][number] {
  const { stated = "kustomization.yaml", ...unmarked } = withoutMarks(object);
  return { ...unmarked, path: fileStating(closure, cleanPath(closure.folder, stated)) };
}

/** Kustomize drops local configuration, and refuses an object that lacks its kind or name, or is there twice. */
function passesUnchanged({ documents }: Documents): boolean {
  const identities = documents.map(({ document: { apiVersion, kind, metadata } }) => {
    const name = at(metadata, "name");
    const isPlain = name && kind && at(metadata, "annotations", LOCAL_CONFIG) === undefined;
    return isPlain && JSON.stringify([apiVersion, kind, at(metadata, "namespace") || "default", name]);
  });
  return identities.every(Boolean) && new Set(identities).size === identities.length;
}

/** Kustomize's own text is never shown, so a broken file is looked for here. */
async function faultOfBuild(tree: Tree, closure: Closure, error: unknown, limits: YamlLimits): Promise<FileFault> {
  const fault = error instanceof YamlError ? error : asInputFault(error);
  const yamlFiles = [...closure.copied.keys()].filter((path) => /\.ya?ml$/.test(path));
  const suspects = fault.message.includes("YAML") ? [...closure.manifests, ...yamlFiles] : [];
  const [broken] = (await readAll(tree, suspects, limits)).unread;
  if (broken?.isRefusal) return broken;
  // The fault may come of what is left out.
  const isRefusal = !(fault instanceof InputError) && !isPartial(closure);
  return { path: kustomizationIn(tree, closure.folder) ?? closure.folder, reason: fault.message, isRefusal };
}

const kindAndName = ({ kind, metadata }: JsonMap): string => `${kind}/${at(metadata, "name")}`;

/** With these, an object has a name that no file states. */
const MAKES_NAMES = /"(namePrefix|nameSuffix|configMapGenerator|secretGenerator|transformers)"/;

function asksForOrigins(closure: Closure): Closure {
  const root = cleanPath(closure.folder, "kustomization.yaml");
  const kustomization = { ...JSON.parse(String(closure.written.get(root))), buildMetadata: ["originAnnotations"] };
  return { ...closure, written: new Map(closure.written).set(root, JSON.stringify(kustomization)) };
}

/** The one file that states each kind and name. Undefined where that cannot tell the origin of every object. */
async function filesByName(tree: Tree, closure: Closure, limits: YamlLimits): Promise<Map<string, string> | undefined> {
  if (closure.filled.size > 0 || [...closure.written.values()].some((text) => MAKES_NAMES.test(String(text))))
    return undefined;
  const { documents } = await readAll(tree, closure.manifests, limits);
  const files = new Map(documents.map(({ path, document }) => [kindAndName(document), path]));
  return documents.every(({ path, document }) => files.get(kindAndName(document)) === path) ? files : undefined;
}

/** To note origins, Kustomize rewrites every object after every patch. That can take eight times as long. */
async function built({ engine, signal }: BuildTools, tree: Tree, closure: Closure): Promise<Documents["documents"]> {
  const build = async (it: Closure): Promise<JsonMap[]> =>
    objectsIn(await engine.kustomizer.build(tree, it, signal), engine.limits);
  const files = await filesByName(tree, closure, engine.limits);
  if (files) {
    const objects = await build(closure);
    const documents = objects.map((it) => ({ ...withOrigin(it, closure), path: files.get(kindAndName(it)) ?? "" }));
    if (documents.every(({ path }) => path)) return documents;
  }
  return (await build(asksForOrigins(closure))).map((object) => withOrigin(object, closure));
}

export async function buildDocuments(tools: BuildTools, tree: Tree, closure: Closure): Promise<Documents> {
  const { limits } = tools.engine;
  if (closure.fault) return { documents: [], unread: [], fault: closure.fault };
  if (!closure.transforms) {
    const read = await readAll(tree, closure.manifests, limits);
    if (passesUnchanged(read)) return read;
  }
  try {
    const buildable = isPartial(closure) ? await withoutMissingTargets(tree, closure, limits) : closure;
    return { documents: await built(tools, tree, buildable), unread: [] };
  } catch (error) {
    return { documents: [], unread: [], fault: await faultOfBuild(tree, closure, error, limits) };
  }
}
