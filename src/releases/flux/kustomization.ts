// Builds what one Flux Kustomization applies.

import { posix } from "node:path";
import type { JsonMap } from "../../kube/json.ts";
import type { ManifestSource } from "../../model/release.ts";
import { asInputFault, InputError } from "../../sources/errors.ts";
import { cleanPath, foldersAround } from "../../sources/git/tree.ts";
import { closureOf, KUSTOMIZATION_FILES, kustomizationIn } from "../../sources/kustomize/closure.ts";
import { code } from "../../text/phrases.ts";
import { isWithin } from "../accounting/unmodelled.ts";
import type { ExtractionContext, Stated, Trail } from "../extractor.ts";
import { whyInvalid } from "../gitops/fields.ts";
import type { Applied } from "../gitops/folders.ts";
import { buildClosure } from "../gitops/folders.ts";
import { isThisRepository } from "../gitops/git-source.ts";
import { isOfKind, notFollowed, objectKeyOf, trailBelow, whyTooDeep } from "../gitops/trail.ts";
import type { ClusterObjects } from "./objects.ts";
import type { FluxKustomization } from "./schema.ts";
import { fluxKustomizationSchema } from "./schema.ts";
import { gitSourceOf, throughArtifact } from "./sources.ts";

export const isFluxKustomization = (stated: Stated): boolean =>
  isOfKind(stated, "kustomize.toolkit.fluxcd.io", "Kustomization");

/** Where there is no kustomization, Flux lists every manifest, and every folder that has one. */
async function generatedResources({ tree, charts }: ExtractionContext, folder: string): Promise<string[]> {
  const below = tree.filesBelow(folder);
  const withOwn = below.flatMap((path) =>
    KUSTOMIZATION_FILES.includes(posix.basename(path)) ? cleanPath(path, "..") : [],
  );
  const outermost = withOwn.filter(
    (own) =>
      !isWithin(
        withOwn.filter((other) => other !== own),
        own,
      ),
  );
  const skipped = [...outermost, ...charts.folders.filter((chart) => chart !== folder && isWithin([folder], chart))];
  const { texts, lacking } = await tree.textsAtHand(
    below.filter((path) => /\.ya?ml$/.test(path) && !isWithin(skipped, path)),
  );
  const manifests = [...texts].flatMap(([path, text]) =>
    /\bapiVersion"?:/.test(text) && /\bkind"?:/.test(text) ? path : [],
  );
  return [...manifests, ...lacking, ...outermost].sort().map((path) => posix.relative(`/${folder}`, `/${path}`));
}

export async function buildFluxFolder(
  context: ExtractionContext,
  folder: string,
  settings: JsonMap,
  trail: Trail,
): Promise<Applied & { manifests: ManifestSource }> {
  const { tree, engine } = context;
  const resources = kustomizationIn(tree, folder)
    ? []
    : await generatedResources(context, tree.folder(folder)?.path ?? folder);
  const overlay = { ...settings, resources };
  const closure = await closureOf(tree, folder, overlay, engine.limits);
  const recipe = { kind: "kustomization", folder, overlay } as const;
  const manifests = { paths: [folder], recipe, inputs: [...closure.inputs] };
  return { ...(await buildClosure(context, closure, trail)), manifests };
}

async function folderOf(
  context: ExtractionContext,
  objects: ClusterObjects,
  stated: Stated,
  { spec }: FluxKustomization,
): Promise<string> {
  const named = { reference: spec.sourceRef, path: cleanPath(spec.path ?? "") };
  const origin =
    spec.sourceRef.kind === "ExternalArtifact" ? throughArtifact(objects, spec.sourceRef.name, named.path) : named;
  if (!origin) throw new InputError(`no ArtifactGenerator here makes ${code(spec.sourceRef.name)} of a folder`);
  const { reference, path } = origin;
  const source = reference.kind === "GitRepository" ? objects.find(reference, stated) : undefined;
  // An artifact or a bucket is usually this repository, or one of its folders, pushed by its pipeline.
  const isHere = source
    ? await isThisRepository(context, gitSourceOf(source, path))
    : path !== "" || reference.name === "flux-system";
  if (!isHere) throw new InputError(`its source ${code(reference.name)} is not this repository`);
  const roots = reference.kind === "GitRepository" ? [""] : foldersAround(stated.path);
  const folder = roots.map((root) => cleanPath(root, path)).find((it) => context.tree.folder(it));
  if (folder === undefined) throw new InputError(context.tree.whyMissing(path));
  return folder;
}

export interface Built extends Applied {
  stated: Stated;
  /** These two are unset where it is not followed. */
  parsed?: FluxKustomization;
  manifests?: ManifestSource;
}

/** Whether its objects are deleted with it. */
export function cascades({ spec: { deletionPolicy = "MirrorPrune", prune = false } }: FluxKustomization): boolean {
  return deletionPolicy === "MirrorPrune" ? prune : deletionPolicy !== "Orphan";
}

export async function buildKustomization(
  context: ExtractionContext,
  objects: ClusterObjects,
  stated: Stated,
): Promise<Built> {
  const refuse = (why: string): Built => ({
    stated,
    documents: [],
    found: notFollowed(stated, why),
    isBroken: false,
    isWhole: false,
  });
  const { data: parsed, error } = fluxKustomizationSchema.safeParse(stated.document);
  const obstacle = error ? whyInvalid(error) : whyTooDeep(stated);
  if (obstacle || !parsed) return refuse(obstacle ?? "");
  const folder = await folderOf(context, objects, stated, parsed).catch(asInputFault);
  if (typeof folder !== "string") return refuse(folder.message);

  const {
    targetNamespace: namespace,
    namePrefix,
    nameSuffix,
    components,
    patches,
    images,
    prune = false,
  } = parsed.spec;
  const overlay = JSON.parse(JSON.stringify({ namespace, namePrefix, nameSuffix, components, patches, images }));
  const below = trailBelow(stated, folder, { prunes: prune, cascades: cascades(parsed) });
  // A parent's patches go into this Kustomization, and so into all that it builds.
  const trail = { ...below, inputs: [...new Set([...below.inputs, ...stated.trail.inputs])] };
  const applied = await buildFluxFolder(context, folder, overlay, trail);
  applied.found.parents.push(objectKeyOf(stated));
  return { ...applied, stated, parsed };
}
