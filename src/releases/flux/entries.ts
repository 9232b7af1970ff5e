// Finds where Flux starts in each cluster.

import { at, groupBy, textAt } from "../../kube/json.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { isWithin } from "../accounting/unmodelled.ts";
import type { ExtractionContext, Stated, Trail } from "../extractor.ts";
import type { Applied } from "../gitops/folders.ts";
import { readManifests } from "../gitops/folders.ts";
import { buildFluxFolder } from "./kustomization.ts";

export interface FluxEntry {
  path: string;
  /** The files that make it look like one. */
  files: string[];
  /** No other entry leads to it. */
  isSure: boolean;
  open(trail: Trail): Promise<Applied>;
}

export const CLUSTER_FOLDER = /^(.*\/)?clusters?\/[^/]+(?=\/)/;

/** The folders that `flux bootstrap` pointed a cluster at. */
function bootstrapped({ tree }: ExtractionContext, kustomizations: Stated[]): string[] {
  return kustomizations.flatMap(({ document, path }) => {
    const folder = cleanPath(textAt(document, "spec", "path") ?? "");
    return at(document, "metadata", "name") === "flux-system" && tree.folder(folder) && isWithin([folder], path)
      ? folder
      : [];
  });
}

/** The surest come first. One that an earlier entry leads to is none. */
export function entriesAmong(context: ExtractionContext, kustomizations: Stated[]): FluxEntry[] {
  const files = [...new Set(kustomizations.map(({ path }) => path))];
  const sure = bootstrapped(context, kustomizations);
  const others = files.filter((path) => !isWithin(sure, path));
  const usual = others.flatMap((path) => {
    const folder = CLUSTER_FOLDER.exec(path)?.[0];
    return folder === cleanPath(path, "..") ? folder : [];
  });
  const ofFolder = (path: string): FluxEntry => ({
    path,
    files: files.filter((file) => isWithin([path], file)),
    isSure: true,
    async open(trail) {
      // Where the folder itself goes, Flux stops at the missing path and prunes nothing.
      const applied = await buildFluxFolder(context, path, {}, { ...trail, isPruned: true, orphaning: [path] });
      return { ...applied, found: { ...applied.found, parents: [path] } };
    },
  });
  const loose = others
    .filter((path) => !isWithin(usual, path))
    .sort((a, b) => a.split("/").length - b.split("/").length);
  const byFolder = [...groupBy(loose, (path) => cleanPath(path, ".."))];
  return [
    ...[...new Set([...sure, ...usual])].map(ofFolder),
    ...byFolder.map(
      ([path, paths]): FluxEntry => ({
        path,
        files: paths,
        isSure: false,
        open: (trail) => readManifests(context, paths, trail),
      }),
    ),
  ];
}
