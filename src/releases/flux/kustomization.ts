// Builds what one Flux Kustomization applies.

import { posix } from "node:path";
import type { JsonMap } from "../../kube/json.ts";
import type { ManifestSource } from "../../model/object-sources.ts";
import type { DefinitionRefusal } from "../../model/obstacles.ts";
import { asInputFault } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { closureOf, KUSTOMIZATION_FILES, kustomizationIn } from "../../sources/kustomize/closure.ts";
import { code } from "../../text/phrases.ts";
import { isWithin } from "../accounting/unmodelled.ts";
import type { Extraction, ExtractionContext, Stated, Trail } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import type { Applied } from "../gitops/folders.ts";
import { buildClosure } from "../gitops/folders.ts";
import { isOfKind, notFollowed, objectKeyOf, statedTitle, trailBelow, whyTooDeep } from "../gitops/trail.ts";
import type { ClusterObjects } from "./objects.ts";
import type { Origin } from "./origin.ts";
import { MissingPath, originOf } from "./origin.ts";
import { invalidDefinition, refusalAt, refusedRepeats } from "./refusals.ts";
import type { FluxKustomization } from "./schema.ts";
import { fluxKustomizationSchema } from "./schema.ts";
import { reducedClosure } from "./skipping.ts";

export const isFluxKustomization = (stated: Stated): boolean =>
  isOfKind(stated, "kustomize.toolkit.fluxcd.io", "Kustomization");

/** source-controller leaves these out of what it hands on. */
const NEVER_FETCHED = /(^|\/)(\.[^/]+\/.*|\.[^/]+|appveyor\.yml|cloudbuild\.yaml|codeship-\w+\.yml)$/;
const HAS_CONTENT = /^[ \t]*(?!---|\.\.\.)[^\s#]/m;

interface Scanned {
  resources: string[];
  /** YAML files that hold something, but no object. */
  strays: string[];
}

/** Where there is no kustomization, Flux lists every manifest, and every folder that has one. */
export async function scan(
  { tree, charts }: Pick<ExtractionContext, "tree" | "charts">,
  named: string,
): Promise<Scanned> {
  if (kustomizationIn(tree, named)) return { resources: [], strays: [] };
  const folder = tree.folder(named)?.path ?? named;
  const below = tree.filesBelow(folder);
  const withOwn = below.flatMap((path) =>
    KUSTOMIZATION_FILES.includes(posix.basename(path)) ? cleanPath(path, "..") : [],
  );
  const outermost = withOwn.filter((own) => !withOwn.some((other) => other !== own && isWithin([other], own)));
  const chartFolders = charts.folders.filter((chart) => chart !== folder && isWithin([folder], chart));
  const listed = below.filter((path) => /\.ya?ml$/.test(path) && !isWithin(outermost, path));
  const { texts, lacking } = await tree.textsAtHand(listed.filter((path) => !isWithin(chartFolders, path)));
  const isManifest = (text: string): boolean => /\bapiVersion"?:/.test(text) && /\bkind"?:/.test(text);
  const manifests = [...texts].flatMap(([path, text]) => (isManifest(text) ? path : []));
  const strays = [
    ...[...texts].flatMap(([path, text]) => (!/\bkind\b/.test(text) && HAS_CONTENT.test(text) ? path : [])),
    ...listed.filter((path) => chartFolders.some((chart) => path === `${chart}/Chart.yaml`)),
  ];
  return {
    resources: [...manifests, ...lacking, ...outermost].sort().map((path) => posix.relative(`/${folder}`, `/${path}`)),
    strays: strays.filter((path) => !NEVER_FETCHED.test(path)),
  };
}

export async function buildFluxFolder(
  context: ExtractionContext,
  folder: string,
  settings: JsonMap,
  trail: Trail,
  isSkippable = false,
): Promise<Applied & { manifests: ManifestSource; strays: string[]; isSkipped?: boolean }> {
  const { tree, engine } = context;
  const { resources, strays } = await scan(context, folder);
  const overlay = { ...settings, resources };
  const closure = await closureOf(tree, folder, overlay, engine.limits);
  const recipe = { kind: "kustomization", folder, overlay } as const;
  const manifests = { paths: [folder], recipe, inputs: [...closure.inputs] };
  const reduced = isSkippable ? await reducedClosure(context, closure) : undefined;
  const inPart = reduced && (await buildClosure(context, reduced, trail));
  // A patch may need an object that was left out.
  if (inPart?.isWhole) return { ...inPart, manifests, strays, isSkipped: true };
  const applied = await buildClosure(context, closure, trail);
  const isReadAsItStands = !closure.transforms && !applied.isBroken;
  const refusals = isReadAsItStands ? await refusedRepeats(context, closure.manifests, trail) : [];
  return { ...applied, found: combine([applied.found, extraction({ refusals })]), manifests, strays };
}

export interface Built extends Applied {
  stated: Stated;
  /** These three are unset where it is not followed. */
  origin?: Origin;
  parsed?: FluxKustomization;
  manifests?: ManifestSource;
  /** Some of its plain objects were left out. */
  isSkipped?: boolean;
}

/** Whether its objects are deleted with it. */
export function cascades({ spec }: FluxKustomization): boolean {
  const { deletionPolicy = "MirrorPrune", prune = false, suspend } = spec;
  if (suspend) return false;
  return deletionPolicy === "MirrorPrune" ? prune : deletionPolicy !== "Orphan";
}

function overlayOf({ spec }: FluxKustomization, { context: { tree }, folder }: Origin): JsonMap {
  const { targetNamespace: namespace, namePrefix, nameSuffix, patches, images } = spec;
  const components = spec.components.filter((it) => !spec.ignoreMissingComponents || tree.find(cleanPath(folder, it)));
  return JSON.parse(JSON.stringify({ namespace, namePrefix, nameSuffix, components, patches, images }));
}

function refusedStrays(stated: Stated, { hidesFiles }: Origin, strays: string[]): DefinitionRefusal[] {
  const details = {
    assumes: `${objectKeyOf(stated)} reads every YAML file`,
    remedy: "Move the file, or list the folder's manifests in a `kustomization.yaml`.",
  };
  return (hidesFiles() ? [] : strays).map((file) => {
    const reason = `Flux applies nothing of ${statedTitle(stated)}: ${code(file)} lies in its path, and is no manifest`;
    return refusalAt(stated, reason, { ...details, file });
  });
}

function unresolved(stated: Stated, fault: Error): Extraction {
  const reason = `Flux applies nothing of ${statedTitle(stated)}: its path ${fault.message}`;
  const remedy = "Correct the path, or remove the Kustomization with its folder.";
  const isCertain = stated.trail.isPruned !== undefined;
  const refusals = fault instanceof MissingPath ? [refusalAt(stated, reason, { remedy, isCertain })] : [];
  return combine([notFollowed(stated, fault.message), extraction({ refusals })]);
}

export async function buildKustomization(
  context: ExtractionContext,
  objects: ClusterObjects,
  stated: Stated,
): Promise<Built> {
  const unbuilt = (found: Extraction): Built => ({ stated, documents: [], found, isBroken: false, isWhole: false });
  const { data: parsed, error } = fluxKustomizationSchema.safeParse(stated.document);
  if (error) return unbuilt(invalidDefinition(stated, error));
  const obstacle = whyTooDeep(stated);
  if (obstacle) return unbuilt(notFollowed(stated, obstacle));
  const origin = await originOf(context, objects, stated, parsed).catch(asInputFault);
  if (origin instanceof Error) return unbuilt(unresolved(stated, origin));

  const below = trailBelow(stated, origin.folder, { prunes: parsed.spec.prune ?? false, cascades: cascades(parsed) });
  // A parent's patches go into this Kustomization, and so into all that it builds.
  const inputs = [...new Set([...below.inputs, ...stated.trail.inputs, ...origin.inputs])];
  const overlay = overlayOf(parsed, origin);
  const isSkippable = origin.context === context && !context.changed?.includes(stated.path);
  const applied = await buildFluxFolder(origin.context, origin.folder, overlay, { ...below, inputs }, isSkippable);
  const own = extraction({
    parents: [objectKeyOf(stated)],
    unmodelled: origin.unmodelled,
    refusals: applied.strays.length > 0 ? refusedStrays(stated, origin, applied.strays) : [],
  });
  const manifests = { ...applied.manifests, at: origin.at };
  return { ...applied, found: combine([applied.found, own]), manifests, stated, parsed, origin };
}
