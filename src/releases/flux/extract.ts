import { posix } from "node:path";
import pMap from "p-map";
import type { StatedGap } from "../../model/gap.ts";
import { hasChart } from "../../model/release.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { Extraction, ExtractionContext, Extractor, Stated } from "../extractor.ts";
import { combine, extraction, unfollowedFile } from "../extractor.ts";
import { buildClosure, filesWithKind, readManifests, topOverlays } from "../gitops/folders.ts";
import { trailFrom, unmodelledObject } from "../gitops/trail.ts";
import { guessEnvironment } from "../names.ts";
import { expandCluster, isHelmRelease, isParent, releasesOfCluster } from "./cluster.ts";
import { followApplied, followClusters } from "./follow-entries.ts";
import { isFluxInstance } from "./instance.ts";
import { isFluxKustomization } from "./kustomization.ts";
import { ClusterObjects } from "./objects.ts";
import { isResourceSet } from "./resource-set.ts";

const MARKER = /(helm|source|kustomize)\.toolkit\.fluxcd\.io\/|fluxcd\.controlplane\.io\/v1/;

const isIgnoreFile = (path: string): boolean => posix.basename(path) === ".sourceignore";

/** Behind a broken build it may be applied after all, and so may the files beside it. */
function unreached(path: string, brokenBy: string | undefined): StatedGap {
  if (brokenBy) return unfollowedFile(path, brokenBy, [cleanPath(path, "..")]);
  return {
    ...unfollowedFile(path, "no Flux Kustomization that was followed applies it"),
    hidesNoRelease: true,
    isDormant: true,
  };
}

/** HelmReleases that no Kustomization leads to: through their overlays if they have any, and else as they stand. */
async function followLoose(context: ExtractionContext, files: string[], sources: Stated[]): Promise<Extraction> {
  const overlays = (await topOverlays(context, files)).filter(({ transforms }) => transforms);
  const built = await pMap(overlays, async (closure) => {
    const applied = await buildClosure(context, closure, trailFrom(closure.folder, guessEnvironment(closure.folder)));
    return (await followApplied(context, applied, sources)).found;
  });
  const reached = new Set(built.flatMap((found) => found.reached));
  const plain = files.filter((path) => !reached.has(path));
  if (plain.length === 0) return combine(built);
  const folders = new Set(plain.map((path) => cleanPath(path, "..")));
  const beside = context.tree.entries.flatMap(({ path }) =>
    /\.ya?ml$/.test(path) && folders.has(cleanPath(path, "..")) ? path : [],
  );
  const read = await pMap(plain, (path) => readManifests(context, [path], trailFrom(path)));
  const { documents: neighbours } = await readManifests(context, beside, trailFrom(""));
  const objects = new ClusterObjects([...sources, ...neighbours], { isLoose: true });
  const documents = read.flatMap((it) => it.documents);
  const sets = await expandCluster(context, documents.filter(isResourceSet), [...sources, ...neighbours]);
  objects.add(sets.documents);
  const { found, rest } = await releasesOfCluster(context, {
    documents: [...documents.filter((stated) => !isResourceSet(stated)), ...sets.documents],
    objects,
    builds: sets.builds,
    found: [...read.map((it) => it.found), ...sets.found],
    lacksVariables: false,
  });
  return combine([...built, found, extraction({ unmodelled: rest.map((stated) => unmodelledObject(stated)) })]);
}

async function followRepository(context: ExtractionContext): Promise<Extraction> {
  const candidates = await context.candidates();
  const filesOf = async (kinds: string): Promise<string[]> =>
    (await filesWithKind(context, kinds)).filter((path) => MARKER.test(candidates.get(path) ?? ""));
  const read = async (kinds: string): Promise<Stated[]> =>
    (await readManifests(context, await filesOf(kinds), trailFrom(""))).documents;
  const kustomizations = (await read("Kustomization")).filter(isFluxKustomization);
  const sources = (await read("(Git|Helm|OCI)Repository|HelmChart")).filter(({ document }) =>
    String(document.apiVersion).startsWith("source."),
  );
  const instances = (await read("FluxInstance")).filter(isFluxInstance);
  const { found, brokenBy, isSure } = await followClusters(context, kustomizations, sources, instances);

  const reached = new Set(found.reached);
  const isLeft = (path: string): boolean => !reached.has(path);
  const releaseFiles = (await filesOf("HelmRelease|ResourceSet")).filter(isLeft);
  const knowsClusters =
    found.releases.some(hasChart) || brokenBy !== undefined || (isSure && found.unfollowed.length === 0);
  const loose = releaseFiles.filter((path) => !knowsClusters || context.isNamed(path));
  const dormant = [...releaseFiles, ...kustomizations.map(({ path }) => path).filter(isLeft)].filter(
    (path) => !loose.includes(path),
  );
  const ignoreFiles =
    kustomizations.length + releaseFiles.length + sources.length > 0
      ? context.tree.filesBelow("").filter(isIgnoreFile)
      : [];
  const unfollowed = [
    ...[...new Set(dormant)].map((path) => unreached(path, brokenBy)),
    ...ignoreFiles.map((path) => unfollowedFile(path, "the files that it hides from Flux are read all the same")),
  ];
  return combine([found, extraction({ unfollowed }), await followLoose(context, loose, sources)]);
}

export const flux: Extractor = {
  marker: { words: [".toolkit.fluxcd.io/", "fluxcd.controlplane.io/"], pattern: MARKER },
  roots: async (context) => [{ follow: () => followRepository(context) }],
  async follow(context, documents) {
    if (!documents.some((stated) => isHelmRelease(stated) || isParent(stated)))
      return { found: extraction(), rest: documents };
    return releasesOfCluster(context, await expandCluster(context, documents));
  },
};
