// Which folder of which commit a Kustomization builds.

import { at } from "../../kube/json.ts";
import type { StatedGap } from "../../model/gap.ts";
import type { Revision } from "../../model/object-sources.ts";
import type { Deferral } from "../../model/obstacles.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { InputError } from "../../sources/errors.ts";
import { cleanPath, foldersAround } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import type { ExtractionContext, Stated } from "../extractor.ts";
import { isThisRepository, placeOf } from "../gitops/git-source.ts";
import { statedTitle, unmodelledObject } from "../gitops/trail.ts";
import type { ClusterObjects } from "./objects.ts";
import type { FluxKustomization, FluxReference } from "./schema.ts";
import { contextAt, gitSourceOf, throughArtifact } from "./sources.ts";
import { suspensionOf } from "./waiting.ts";

interface Commit {
  /** It reads the commit that is built. */
  context: ExtractionContext;
  /** Set where a tag or a commit pins the source. */
  at?: Revision;
  /** The files that decide which commit it is. */
  inputs: string[];
  deferrals: Deferral[];
  unmodelled: StatedGap[];
}

export interface Origin extends Commit {
  folder: string;
  /** Whether the source may keep some of the commit's files from Flux. */
  hidesFiles(): boolean;
}

/** The source is known to be this repository, and the path is not in it. */
export class MissingPath extends InputError {}

/** Another branch is where this commit is promoted to, so the commit is judged, as what will be deployed then. */
async function commitOf(context: ExtractionContext, source: Stated | undefined, path: string): Promise<Commit> {
  if (!source) return { context, inputs: [], deferrals: [], unmodelled: [] };
  const named = gitSourceOf(source, path);
  const place = await placeOf(context, named);
  const isTracked = place.kind === "found" && !place.at && place.gaps.length === 0;
  const isPinned = place.kind === "found" && place.isFixed;
  const unseenRef = isTracked || isPinned ? "" : named.ref;
  const switched = unmodelledObject(source, `${statedTitle(source)} follows another ref, whose files are not read`);
  const unmodelled = [{ ...switched, key: `${switched.key} ref`, digest: unseenRef, countsOnlyIfAltered: true }];
  const commit = { context, inputs: [], deferrals: suspensionOf(source), unmodelled };
  if (isPinned)
    return { ...commit, context: await contextAt(context, place.tree), at: place.at, inputs: [source.path] };
  if (isTracked) return commit;
  const reason = `${statedTitle(source)} follows ${code(unseenRef)}, so Flux deploys a change only once that holds it`;
  return { ...commit, deferrals: [...commit.deferrals, { file: source.path, reason }] };
}

function placeNamedBy(
  objects: ClusterObjects,
  { spec }: FluxKustomization,
): { reference: FluxReference; path: string } {
  const named = { reference: spec.sourceRef, path: cleanPath(spec.path ?? "") };
  if (spec.sourceRef.kind !== "ExternalArtifact") return named;
  const copied = throughArtifact(objects, spec.sourceRef.name, named.path);
  if (!copied) throw new InputError(`no ArtifactGenerator here makes ${code(spec.sourceRef.name)} of a folder`);
  return copied;
}

export async function originOf(
  context: ExtractionContext,
  objects: ClusterObjects,
  stated: Stated,
  parsed: FluxKustomization,
): Promise<Origin> {
  const { reference, path } = placeNamedBy(objects, parsed);
  const isGit = reference.kind === "GitRepository";
  const source = isGit ? objects.find(reference, stated) : undefined;
  // An artifact or a bucket is usually this repository, or one of its folders, pushed by its pipeline.
  const isHere = source
    ? await isThisRepository(context, gitSourceOf(source, path))
    : path !== "" || reference.name === "flux-system";
  if (!isHere) throw new InputError(`its source ${code(reference.name)} is not this repository`);

  const commit = await commitOf(context, source, path);
  const { tree } = commit.context;
  const roots = isGit ? [""] : foldersAround(stated.path);
  const folder = roots.map((root) => cleanPath(root, path)).find((it) => tree.folder(it));
  if (folder !== undefined) {
    const hasIgnoreFile = (): boolean => tree.entries.some((entry) => entry.path.endsWith(".sourceignore"));
    const hidesFiles = (): boolean => !isGit || at(source?.document, "spec", "ignore") !== undefined || hasIgnoreFile();
    return { ...commit, folder, hidesFiles };
  }
  const isOwnSource = source ? !at(source.document, "spec", "include") : isGit && reference.name === "flux-system";
  const isMissing = isOwnSource && commit.deferrals.length === 0 && !tree.find(path) && !/\$|[=:\n]/.test(path);
  throw new (isMissing && !hasStandIn(path) ? MissingPath : InputError)(tree.whyMissing(path));
}
