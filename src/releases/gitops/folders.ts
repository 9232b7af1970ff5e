// Reads the objects that a deployer applies from a folder.

import pMap from "p-map";
import type { JsonMap } from "../../kube/json.ts";
import { groupBy } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import { definesReleases } from "../../model/definitions.ts";
import type { ManifestSource } from "../../model/object-sources.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { Closure, FileFault } from "../../sources/kustomize/closure.ts";
import { closureOf, kustomizationsOf, layersFrom } from "../../sources/kustomize/closure.ts";
import type { Documents } from "../../sources/kustomize/documents.ts";
import { buildDocuments, readDocuments } from "../../sources/kustomize/documents.ts";
import type { Layer } from "../../sources/kustomize/layer.ts";
import type { Extraction, ExtractionContext, Stated, Trail } from "../extractor.ts";
import { combine, digestOf, extraction } from "../extractor.ts";
import { withTrustedBases } from "../kustomizations.ts";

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
  const unfollowed = closure.leftOut.map(({ identity, ...part }) => ({ ...part, lineage, digest: digestOf(identity) }));
  return extraction({ reached: [...closure.inputs], unfollowed });
}

/** Only a release's review renders them. */
function unrenderedCharts({ charts, inputs }: Closure, { isReviewed, lineage }: Trail): Extraction {
  const reason = "its `helmCharts` are not rendered, since nothing is known to deploy it";
  const paths = isReviewed ? [] : [...new Set(charts.map(({ path }) => path))];
  const rendered = charts.flatMap((it) => [it.folder ?? [], it.valuesFile || [], it.additionalValuesFiles].flat());
  const own = rendered.filter((path) => inputs.has(path));
  return extraction({
    unfollowed: paths.map((path) => ({ path, reason, inputs: [cleanPath(path, "..") || path, ...own], lineage })),
  });
}

export async function buildClosure(context: ExtractionContext, local: Closure, outer: Trail): Promise<Applied> {
  const { closure } = await withTrustedBases(context, local);
  const trail = { ...outer, inputs: [...outer.inputs, ...closure.inputs] };
  const found = combine([foundIn(closure, trail.lineage), unrenderedCharts(closure, trail)]);
  const built = await buildDocuments(context, context.tree, closure);
  if (!built.fault) return appliedOf(built, trail, found);
  const reason = `${closure.fault ? "it cannot be built: " : ""}${describeFault(built.fault)}`;
  const unfollowed = [{ path: built.fault.path, reason, inputs: trail.inputs, lineage: trail.lineage }];
  return { documents: [], found: { ...found, unfollowed }, isBroken: true, isWhole: false };
}

/** Both commits, and every cluster, mostly share their documents. */
const digestOfDocument = oncePer((document: JsonMap) => digestOf(document));

/** What a release applies beside the definitions that it holds. `fileIds` stand for files that were not opened. */
export function ownPartOf(documents: Stated[], fileIds: string[] = []): ManifestSource["own"] {
  const own = documents.map(({ document }) => document).filter((document) => !definesReleases(document));
  return {
    digest: digestOf([...own.map(digestOfDocument).sort(), ...fileIds]),
    isEmpty: own.length + fileIds.length === 0,
  };
}

async function everyLayer({ tree, engine, isFixture }: ExtractionContext): Promise<Layer[]> {
  const paths = kustomizationsOf(tree)
    .map(({ path }) => path)
    .filter((path) => !isFixture(path));
  return layersFrom(tree, [...new Set(paths.map((path) => cleanPath(path, "..")))], engine.limits);
}

function topsLeadingTo({ tree, engine }: ExtractionContext, layers: Layer[], files: string[]): Promise<Closure[]> {
  const listing = groupBy(
    layers.flatMap((layer) => layer.listed.map(({ path }) => ({ path, layer }))),
    ({ path }) => path,
  );
  // It grows as it is walked, from the files upwards.
  const leading = new Set(files);
  for (const path of leading) {
    for (const { layer } of listing.get(path) ?? []) leading.add(layer.folder);
  }
  const tops = layers.filter(({ folder, isComponent }) => leading.has(folder) && !listing.has(folder) && !isComponent);
  return pMap(tops, ({ folder }) => closureOf(tree, folder, {}, engine.limits));
}

/** The kustomizations that lead to any of the files or folders, and that no other one includes. */
export async function topOverlays(context: ExtractionContext, files: string[]): Promise<Closure[]> {
  return files.length === 0 ? [] : topsLeadingTo(context, await everyLayer(context), files);
}

/** The same, for files that may also be patches, or go into a generator. */
export async function topOverlaysReading(context: ExtractionContext, files: string[]): Promise<Closure[]> {
  const layers = await everyLayer(context);
  const readers = layers.filter(({ inputs }) => files.some((path) => inputs.has(path)));
  const folders = readers.map(({ folder }) => folder);
  return topsLeadingTo(context, layers, folders);
}

/** The files, other than charts' templates and values, with a document of one of these kinds. */
export async function filesWithKind(context: ExtractionContext, kinds: string): Promise<string[]> {
  const pattern = new RegExp(`^(\\s{0,4}|\\{.*|-.*)["']?kind["']?:\\s*["']?(${kinds})["']?\\s*([,}#]|$)`, "m");
  const isChartsOwn = (path: string): boolean =>
    context.charts.has(path.replace(/(^|\/)templates\/.*/, "")) || /(^|\/)values[^/]*$/.test(path);
  const candidates = [...(await context.candidates())];
  return candidates.flatMap(([path, text]) => (pattern.test(text) && !isChartsOwn(path) ? path : []));
}
