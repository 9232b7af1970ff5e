// Reads the objects that a deployer applies from a folder.

import { posix } from "node:path";
import pMap from "p-map";
import { definesReleases } from "../../model/definitions.ts";
import type { ManifestSource } from "../../model/release.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { Closure, FileFault } from "../../sources/kustomize/closure.ts";
import { closureOf, KUSTOMIZATION_FILES } from "../../sources/kustomize/closure.ts";
import type { Documents } from "../../sources/kustomize/documents.ts";
import { buildDocuments, readDocuments } from "../../sources/kustomize/documents.ts";
import type { Extraction, ExtractionContext, Stated, Trail } from "../extractor.ts";
import { combine, digestOf, extraction } from "../extractor.ts";

export interface Applied {
  documents: Stated[];
  /** What was read, and what could not be. */
  found: Extraction;
  isBroken: boolean;
  /** Every file that it names could be read. */
  isWhole: boolean;
}

function describeFault({ reason, line, hint }: FileFault): string {
  return `${reason}${line === undefined ? "" : ` at line ${line}`}${hint ? `; ${hint}` : ""}`;
}

function appliedOf({ documents, unread }: Documents, trail: Trail, found: Extraction): Applied {
  const unfollowed = unread.map((fault) => {
    const { path } = fault;
    return { path, reason: describeFault(fault), inputs: [path], lineage: [...trail.lineage, path] };
  });
  return {
    documents: documents.map((stated) => ({ ...stated, trail })),
    found: combine([found, extraction({ unfollowed })]),
    isBroken: false,
    isWhole: unread.length === 0,
  };
}

export async function readManifests(
  { tree, engine }: ExtractionContext,
  paths: string[],
  trail: Trail,
): Promise<Applied> {
  return appliedOf(await readDocuments(tree, paths, engine.limits), trail, extraction({ reached: paths }));
}

/** What the closure reads and leaves out, before anything is built. */
export function foundIn(closure: Closure, lineage: string[]): Extraction {
  const unfollowed = closure.leftOut.map((part) => ({ ...part, lineage: [...lineage, part.path] }));
  return extraction({ reached: [...closure.inputs], unfollowed });
}

export async function buildClosure(context: ExtractionContext, closure: Closure, outer: Trail): Promise<Applied> {
  const trail = { ...outer, inputs: [...outer.inputs, ...closure.inputs] };
  const found = foundIn(closure, trail.lineage);
  const built = await buildDocuments(context, context.tree, closure);
  if (!built.fault) return appliedOf(built, trail, found);
  const reason = `${closure.fault ? "it cannot be built: " : ""}${describeFault(built.fault)}`;
  const unfollowed = [{ path: built.fault.path, reason, inputs: trail.inputs, lineage: trail.lineage }];
  return { documents: [], found: { ...found, unfollowed }, isBroken: true, isWhole: false };
}

/** What a release applies beside the definitions that it holds. `fileIds` stand for files that were not opened. */
export function ownPartOf(documents: Stated[], fileIds: string[] = []): ManifestSource["own"] {
  const own = documents.map(({ document }) => document).filter((document) => !definesReleases(document));
  return { digest: digestOf([...own.map(digestOf).sort(), ...fileIds]), isEmpty: own.length + fileIds.length === 0 };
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
