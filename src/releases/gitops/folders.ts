// Reads the objects that a deployer applies from a folder.

import { posix } from "node:path";
import pMap from "p-map";
import type { JsonMap } from "../../kube/json.ts";
import { append, at, isEmpty, isMap, mapAt, mapsAt } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import { asInputFault } from "../../sources/errors.ts";
import { cleanPath, type Tree } from "../../sources/git/tree.ts";
import type { Closure } from "../../sources/kustomize/closure.ts";
import { closureOf, KUSTOMIZATION_FILES, kustomizationIn } from "../../sources/kustomize/closure.ts";
import type { Extraction, ExtractionContext, Stated, Trail, Unmodelled } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";

export interface Applied {
  documents: Stated[];
  /** What was read, and what could not be. */
  found: Extraction;
  isBroken: boolean;
}

const ORIGIN = "config.kubernetes.io/origin";

function objectsIn(text: string, limits: YamlLimits): JsonMap[] {
  const documents = parseYaml(text, limits).filter(isMap);
  return documents.flatMap((document) => (document.kind === "List" ? mapsAt(document, "items") : [document]));
}

/** A file that is not YAML, or that git lacks, costs only what it holds. */
export async function readManifests(
  { tree, engine }: ExtractionContext,
  paths: string[],
  trail: Trail,
): Promise<Applied> {
  const applied: Applied = { documents: [], found: extraction({ reached: paths }), isBroken: false };
  const { texts, lacking } = await tree.textsAtHand(paths);
  for (const path of lacking) {
    const reason = "git lacks it; fetch without a filter";
    applied.found.unfollowed.push({ path, reason, inputs: [path], lineage: [...trail.lineage, path] });
  }
  for (const [path, text] of texts) {
    try {
      const objects = objectsIn(text, engine.limits).filter(({ kind }) => kind !== undefined);
      append(
        applied.documents,
        objects.map((document) => ({ path, document, trail })),
      );
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      const place = error.line === undefined ? "" : ` at line ${error.line}`;
      const hint = text.includes("{{") ? "; if it is a template, nothing that renders it was found" : "";
      const reason = `${error.message}${place}${hint}`;
      applied.found.unfollowed.push({ path, reason, inputs: [path], lineage: [...trail.lineage, path] });
    }
  }
  return applied;
}

function withOrigin(object: JsonMap, folder: string, trail: Trail): Stated {
  const { annotations, ...metadata } = mapAt(object, "metadata");
  const { [ORIGIN]: origin, ...own } = mapAt(annotations);
  const stated = /^(?:path|configuredIn): (.+)$/m.exec(String(origin))?.[1];
  const document = { ...object, metadata: isEmpty(own) ? metadata : { ...metadata, annotations: own } };
  return { path: cleanPath(folder, stated ?? "kustomization.yaml"), document, trail };
}

/** What the closure reads and leaves out, before anything is built. */
export function foundIn(closure: Closure, lineage: string[]): Extraction {
  const unfollowed = closure.leftOut.map((part) => ({ ...part, lineage: [...lineage, part.path] }));
  return extraction({ reached: [...closure.inputs], unfollowed });
}

/** Kustomize refuses an object without a name, and one that is there twice. */
function mayBeRefused(documents: Stated[]): boolean {
  const identities = documents.map(({ document: { apiVersion, kind, metadata } }) => {
    const name = at(metadata, "name");
    return name && JSON.stringify([apiVersion, kind, at(metadata, "namespace") || "default", name]);
  });
  return !identities.every(Boolean) || new Set(identities).size < identities.length;
}

export async function buildClosure(context: ExtractionContext, closure: Closure, outer: Trail): Promise<Applied> {
  const { tree, engine, signal } = context;
  const inputs = [...closure.inputs];
  const trail = { ...outer, inputs: [...outer.inputs, ...inputs] };
  const found = foundIn(closure, trail.lineage);
  const broken = (path: string, reason: string): Applied => {
    const unfollowed = [{ path, reason, inputs: trail.inputs, lineage: trail.lineage }];
    return { documents: [], found: { ...found, unfollowed }, isBroken: true };
  };
  if (closure.fault) return broken(closure.fault.path, `it cannot be built: ${closure.fault.reason}`);
  if (!closure.transforms) {
    const read = await readManifests(context, closure.manifests, trail);
    if (!mayBeRefused(read.documents)) return { ...read, found: combine([found, read.found]) };
  }
  try {
    const objects = objectsIn(await engine.kustomizer.build(tree, closure, signal), engine.limits);
    return { documents: objects.map((object) => withOrigin(object, closure.folder, trail)), found, isBroken: false };
  } catch (error) {
    const fault = error instanceof YamlError ? error : asInputFault(error);
    return broken(kustomizationIn(tree, closure.folder) ?? closure.folder, fault.message);
  }
}

/** For files that can hold no definition: it is enough to know when they change. */
export function unmodelledFiles(tree: Tree, paths: string[], trail: Trail, by: string): Unmodelled[] {
  const reason = `Argo CD's ${by} applies it, outside any Helm release`;
  return paths.map((path) => {
    const { id = "", path: target = path } = tree.file(path) ?? {};
    return { key: path, digest: id, reason, path, inputs: [path, target], lineage: trail.lineage };
  });
}

/** The kustomizations that lead to any of the files, and that no other one includes. */
export async function topOverlays({ tree, engine, isFixture }: ExtractionContext, files: string[]): Promise<Closure[]> {
  if (files.length === 0) return [];
  const paths = tree.entries
    .map(({ path }) => path)
    .filter((path) => KUSTOMIZATION_FILES.includes(posix.basename(path)));
  const folders = paths.filter((path) => !isFixture(path)).map((path) => cleanPath(path, ".."));
  const closures = await pMap(folders, (folder) => closureOf(tree, folder, {}, engine.limits), { concurrency: 1 });
  const own = ({ folder }: Closure): string => cleanPath(folder, "kustomization.yaml");
  const included = new Set(
    closures.flatMap((closure) => [...closure.written.keys()].filter((path) => path !== own(closure))),
  );
  const isComponent = (closure: Closure): boolean => /"kind":"Component"/.test(closure.written.get(own(closure)) ?? "");
  const wanted = new Set(files);
  const leadsToOne = ({ manifests }: Closure): boolean => manifests.some((path) => wanted.has(path));
  return closures.filter((closure) => !included.has(own(closure)) && !isComponent(closure) && leadsToOne(closure));
}

/** The files, other than charts' templates and values, with a document of one of these kinds. */
export async function filesWithKind(context: ExtractionContext, kinds: string): Promise<string[]> {
  const pattern = new RegExp(`^(\\s{0,4}|\\{.*|-.*)["']?kind["']?:\\s*["']?(${kinds})["']?\\s*([,}#]|$)`, "m");
  const isChartsOwn = (path: string): boolean =>
    context.charts.has(path.replace(/(^|\/)templates\/.*/, "")) || /(^|\/)values[^/]*$/.test(path);
  const candidates = [...(await context.candidates())];
  return candidates.flatMap(([path, text]) => (pattern.test(text) && !isChartsOwn(path) ? path : []));
}
