// The objects in plain files, and those that a kustomization builds.

import type { JsonMap } from "../../kube/json.ts";
import { at, isEmpty, isMap, mapAt, mapsAt } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import { asInputFault, InputError } from "../errors.ts";
import { cleanPath, type Tree } from "../git/tree.ts";
import type { Closure, FileFault } from "./closure.ts";
import { kustomizationIn } from "./closure.ts";
import type { Kustomizer } from "./kustomizer.ts";

export interface Documents {
  /** Each with the file that states it. */
  documents: { path: string; document: JsonMap }[];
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
const LOCAL_CONFIG = "config.kubernetes.io/local-config";

function documentsIn(text: string, limits: YamlLimits): JsonMap[] {
  const documents = parseYaml(text, limits).filter(isMap);
  return documents.flatMap((document) => (document.kind === "List" ? mapsAt(document, "items") : [document]));
}

async function readAll(tree: Tree, paths: string[], limits: YamlLimits): Promise<Documents> {
  const { texts, lacking } = await tree.textsAtHand(paths);
  const reason = "git lacks it; fetch without a filter";
  const read: Documents = { documents: [], unread: lacking.map((path) => ({ path, reason, isRefusal: false })) };
  for (const [path, text] of texts) {
    try {
      for (const document of documentsIn(text, limits)) read.documents.push({ path, document });
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      const hint = text.includes("{{") ? "if it is a template, nothing that renders it was found" : undefined;
      // A deployer passes over a broken file that does not look like a manifest.
      read.unread.push({ path, line: error.line, reason: error.message, hint, isRefusal: /\bkind\b/.test(text) });
    }
  }
  return read;
}

export async function readDocuments(tree: Tree, paths: string[], limits: YamlLimits): Promise<Documents> {
  const { documents, unread } = await readAll(tree, paths, limits);
  return { documents: documents.filter(({ document }) => document.kind !== undefined), unread };
}

function withOrigin(object: JsonMap, folder: string): Documents["documents"][number] {
  const { annotations, ...metadata } = mapAt(object, "metadata");
  const { [ORIGIN]: origin, ...own } = mapAt(annotations);
  const stated = /^(?:path|configuredIn): (.+)$/m.exec(String(origin))?.[1];
  const document = { ...object, metadata: isEmpty(own) ? metadata : { ...metadata, annotations: own } };
  return { path: cleanPath(folder, stated ?? "kustomization.yaml"), document };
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
  // A patch may be meant for an object that is left out.
  const isRefusal = !(fault instanceof InputError) && closure.leftOut.length === 0;
  return { path: kustomizationIn(tree, closure.folder) ?? closure.folder, reason: fault.message, isRefusal };
}

export async function buildDocuments({ engine, signal }: BuildTools, tree: Tree, closure: Closure): Promise<Documents> {
  const { kustomizer, limits } = engine;
  if (closure.fault) return { documents: [], unread: [], fault: closure.fault };
  if (!closure.transforms) {
    const read = await readAll(tree, closure.manifests, limits);
    if (passesUnchanged(read)) return read;
  }
  try {
    const objects = documentsIn(await kustomizer.build(tree, closure, signal), limits);
    return { documents: objects.map((object) => withOrigin(object, closure.folder)), unread: [] };
  } catch (error) {
    return { documents: [], unread: [], fault: await faultOfBuild(tree, closure, error, limits) };
  }
}
