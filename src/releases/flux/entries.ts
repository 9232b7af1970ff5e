// Finds where Flux starts in each cluster.

import pMap from "p-map";
import { at, groupBy, textAt } from "../../kube/json.ts";
import type { ManifestSource } from "../../model/object-sources.ts";
import type { DefinitionRefusal } from "../../model/obstacles.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { closureOf } from "../../sources/kustomize/closure.ts";
import { buildDocuments } from "../../sources/kustomize/documents.ts";
import { code } from "../../text/phrases.ts";
import { isWithin } from "../accounting/unmodelled.ts";
import type { ExtractionContext, Stated, Trail } from "../extractor.ts";
import type { Applied } from "../gitops/folders.ts";
import { readManifests } from "../gitops/folders.ts";
import { openInstance, syncedFolderOf } from "./instance.ts";
import { buildFluxFolder, isFluxKustomization } from "./kustomization.ts";
import { refusedObjects } from "./refusals.ts";

export interface FluxEntry {
  path: string;
  /** The files that make it look like one. */
  files: string[];
  /** No other entry leads to it. */
  isSure: boolean;
  /** It applies its own folder from a source that it defines, as a cluster's root does under any name. */
  appliesItself?: boolean;
  open(trail: Trail): Promise<Applied>;
}

export const CLUSTER_FOLDER = /^(.*\/)?clusters?\/[^/]+(?=\/)/;

/** The folder that `flux bootstrap` pointed a cluster at. A patch for that Kustomization names none. */
export function bootstrappedBy(stated: Stated): string | undefined {
  const { metadata, spec } = stated.document;
  if (!isFluxKustomization(stated) || at(metadata, "name") !== "flux-system") return undefined;
  const path = textAt(spec, "path");
  return path !== undefined || (at(spec, "sourceRef") && at(spec, "prune") !== undefined)
    ? cleanPath(path ?? "")
    : undefined;
}

function bootstrapped({ tree }: ExtractionContext, kustomizations: Stated[]): string[] {
  return kustomizations.flatMap((stated) => {
    const folder = bootstrappedBy(stated);
    return folder !== undefined && tree.folder(folder) && isWithin([folder], stated.path) ? folder : [];
  });
}

function appliesItself({ path, document: { spec } }: Stated, sources: Stated[]): boolean {
  const folder = cleanPath(textAt(spec, "path") ?? "");
  const isItsSource = (source: Stated): boolean =>
    source.path === path && at(source.document, "metadata", "name") === at(spec, "sourceRef", "name");
  return folder !== "" && isWithin([folder], path) && sources.some(isItsSource);
}

/** No release reports a root's folder that cannot be built, since its Kustomization lies in it. */
async function refusedBuild(context: ExtractionContext, { recipe }: ManifestSource): Promise<DefinitionRefusal[]> {
  if (recipe.kind !== "kustomization") return [];
  const { tree, engine } = context;
  const closure = await closureOf(tree, recipe.folder, recipe.overlay, engine.limits);
  const { fault, unread } = await buildDocuments(context, tree, closure);
  const faults = [fault ?? [], unread].flat().filter(({ isRefusal }) => isRefusal);
  return faults.map(({ path, line, reason }) => ({
    file: path,
    line,
    reason: `Flux applies nothing of ${code(recipe.folder || ".")}, which it cannot build: ${reason}`,
    isCertain: true,
    lineage: [recipe.folder],
  }));
}

async function openFolder(context: ExtractionContext, folder: string, trail: Trail): Promise<Applied> {
  // Where the folder itself goes, Flux stops at the missing path and prunes nothing.
  const applied = await buildFluxFolder(context, folder, {}, { ...trail, isPruned: true, orphaning: [folder] });
  const found = { ...applied.found, parents: [folder] };
  if (applied.documents.some((stated) => bootstrappedBy(stated) === folder)) return { ...applied, found };
  const refusals = [
    ...found.refusals,
    ...(applied.isWhole ? [] : await refusedBuild(context, applied.manifests)),
    ...(await refusedObjects(context, undefined, applied.documents)),
  ];
  return { ...applied, found: { ...found, refusals } };
}

async function entriesOfInstances(context: ExtractionContext, instances: Stated[]): Promise<FluxEntry[]> {
  const entries = await pMap(instances, async (instance): Promise<FluxEntry[]> => {
    const path = await syncedFolderOf(context, instance);
    const open: FluxEntry["open"] = (trail) => openInstance(context, instance, trail);
    return path === undefined ? [] : [{ path, files: [], isSure: true, open }];
  });
  return [...new Map(entries.flat().map((entry) => [entry.path, entry])).values()];
}

/** The surest come first. One that an earlier entry leads to is none. */
export async function entriesAmong(
  context: ExtractionContext,
  kustomizations: Stated[],
  sources: Stated[],
  instances: Stated[],
): Promise<FluxEntry[]> {
  const files = [...new Set(kustomizations.map(({ path }) => path))];
  const roots = bootstrapped(context, kustomizations);
  const synced = (await entriesOfInstances(context, instances)).filter(({ path }) => !roots.includes(path));
  const sure = [...roots, ...synced.map(({ path }) => path)];
  const others = files.filter((path) => !isWithin(sure, path));
  const usual = others.flatMap((path) => {
    const folder = CLUSTER_FOLDER.exec(path)?.[0];
    return folder === cleanPath(path, "..") ? folder : [];
  });
  const ofFolder = (path: string): FluxEntry => ({
    path,
    files: files.filter((file) => isWithin([path], file)),
    isSure: true,
    open: (trail) => openFolder(context, path, trail),
  });
  const loose = others
    .filter((path) => !isWithin(usual, path))
    .sort((a, b) => a.split("/").length - b.split("/").length);
  const byFolder = [...groupBy(loose, (path) => cleanPath(path, ".."))];
  return [
    ...synced,
    ...[...new Set([...roots, ...usual])].map(ofFolder),
    ...byFolder.map(
      ([path, paths]): FluxEntry => ({
        path,
        files: paths,
        isSure: false,
        appliesItself: kustomizations.some((stated) => paths.includes(stated.path) && appliesItself(stated, sources)),
        open: (trail) => readManifests(context, paths, trail),
      }),
    ),
  ];
}
