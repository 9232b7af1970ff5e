// Follows the Kustomizations of one cluster to its HelmReleases.

import pMap from "p-map";
import { append, at, mapAt, mapValues } from "../../kube/json.ts";
import type { StatedGap } from "../../model/gap.ts";
import type { DefinitionRefusal } from "../../model/obstacles.ts";
import { asInputFault } from "../../sources/errors.ts";
import type { Extraction, ExtractionContext, Stated } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { isOfKind, isOwnChild, notFollowed, objectKeyOf, unmodelledObject, whyTooDeep } from "../gitops/trail.ts";
import { followHelmRelease } from "./helm-release.ts";
import type { Built } from "./kustomization.ts";
import { buildKustomization, isFluxKustomization } from "./kustomization.ts";
import type { Substituted } from "./kustomization-release.ts";
import { releaseOfKustomization } from "./kustomization-release.ts";
import { ClusterObjects } from "./objects.ts";
import { refusedObjects, refusedVariableNames, refusedVariables, stopsKustomization } from "./refusals.ts";
import { buildResourceSet, isResourceSet } from "./resource-set.ts";
import { digestOfInputs } from "./skipping.ts";
import { variablesOf, withFluxVariables } from "./substitute.ts";

const MOST_KUSTOMIZATIONS = 2000;
const SECRET_VALUES = "Flux takes secret values from it, and what a new one does is never rendered";

export const isHelmRelease = (stated: Stated): boolean => isOfKind(stated, "helm.toolkit.fluxcd.io", "HelmRelease");

export const isParent = (stated: Stated): boolean => isFluxKustomization(stated) || isResourceSet(stated);

export interface Expansion {
  /** Every object of the cluster, its variables substituted. */
  documents: Stated[];
  builds: Substituted[];
  found: Extraction[];
  objects: ClusterObjects;
  /** Why what a Kustomization applies is not known. */
  brokenBy?: string;
  lacksVariables: boolean;
}

async function substitute(context: ExtractionContext, expansion: Expansion, built: Built): Promise<Substituted> {
  const variables = built.parsed && variablesOf(built.stated, built.parsed, expansion.objects);
  if (built.isSkipped) expansion.found.push(extraction({ skipped: [await digestOfInputs(context, built, variables)] }));
  if (!variables) return built;
  expansion.lacksVariables ||= variables.hasUnknown;
  const refusals: DefinitionRefusal[] = refusedVariableNames(built.stated, variables.known.keys());
  const documents: Stated[] = [];
  for (const document of built.documents) {
    try {
      const { stated, faults } = withFluxVariables(document, variables, context.engine.limits);
      documents.push(stated);
      if (faults) append(refusals, await refusedVariables(context, built.stated, stated, faults));
    } catch (error) {
      expansion.found.push(notFollowed(document, `with its variables, ${asInputFault(error).message}`));
      const why = "cannot be read once its variables are substituted";
      append(refusals, stopsKustomization(document, why, { isCertain: false }));
    }
  }
  expansion.found.push(extraction({ refusals }));
  return { ...built, documents, variables, isWhole: built.isWhole && documents.length === built.documents.length };
}

/** What one generation of Kustomizations and ResourceSets applies. */
async function childrenOf(context: ExtractionContext, expansion: Expansion, parents: Stated[]): Promise<Stated[]> {
  const { objects } = expansion;
  const build = (stated: Stated): Promise<Built> => buildKustomization(context, objects, stated);
  const builds = await pMap(parents.filter(isFluxKustomization), build, { concurrency: 8 });
  const sets = await pMap(parents.filter(isResourceSet), (stated) => buildResourceSet(context, objects, stated));
  const substituted = await pMap(builds, (built) => substitute(context, expansion, built), { concurrency: 1 });
  const refusals = await pMap(substituted, ({ stated, documents }) => refusedObjects(context, stated, documents));
  append(expansion.builds, substituted);
  append(expansion.found, [
    ...[...builds, ...sets].map(({ found }) => found),
    extraction({ refusals: refusals.flat() }),
  ]);
  expansion.brokenBy ??= builds.find(({ isBroken }) => isBroken)?.found.unfollowed[0]?.reason;
  return [...substituted, ...sets].flatMap(({ documents }) => documents);
}

/** `known` are objects to fall back on, where no Kustomization has applied one of the name. */
async function expand(context: ExtractionContext, start: Stated[], known: Stated[]): Promise<Expansion> {
  const objects = new ClusterObjects(start, { fallback: new ClusterObjects(known) });
  const expansion: Expansion = { documents: [...start], builds: [], found: [], objects, lacksVariables: false };
  const followed = new Set<string>();
  const isNew = (stated: Stated): boolean => {
    const key = `${objectKeyOf(stated)} ${at(stated.document, "spec", "path")}`;
    const isCycle = !isOwnChild(stated) && whyTooDeep(stated) !== undefined;
    return isCycle || (!followed.has(key) && Boolean(followed.add(key)));
  };
  for (let generation = start; generation.length > 0; ) {
    const parents = generation.filter(isParent).filter(isNew);
    if (followed.size > MOST_KUSTOMIZATIONS) {
      expansion.brokenBy = `the cluster has more than ${MOST_KUSTOMIZATIONS} Kustomizations`;
      append(
        expansion.found,
        parents.map((stated) => notFollowed(stated, expansion.brokenBy ?? "")),
      );
      break;
    }
    generation = await childrenOf(context, expansion, parents);
    objects.add(generation);
    append(expansion.documents, generation);
  }
  return expansion;
}

/** Variables may come from an object that a later Kustomization applies. Builds are cached, so a second pass is cheap. */
export async function expandCluster(
  context: ExtractionContext,
  start: Stated[],
  known: Stated[] = [],
): Promise<Expansion> {
  const first = await expand(context, start, known);
  if (!first.lacksVariables) return first;
  const holders = first.documents.filter(({ document }) => document.kind === "ConfigMap" || document.kind === "Secret");
  return expand(context, start, [...known, ...holders]);
}

/** A change to these shows in what the Kustomization or the ResourceSet applies. */
const SEEN_THROUGH = [
  "path",
  "prune",
  "force",
  "deletionPolicy",
  "patches",
  "components",
  "images",
  "postBuild",
  "targetNamespace",
  "namePrefix",
  "nameSuffix",
  "commonMetadata",
  "ignoreMissingComponents",
  "suspend",
  "inputs",
  "inputsFrom",
  "resources",
  "resourcesTemplate",
  "steps",
];
const TIMING = ["interval", "retryInterval", "timeout", "wait", "dependsOn", "healthChecks", "healthCheckExprs"];

/** What is left of a followed parent once all that shows elsewhere is taken away. */
function remainderOf(stated: Stated): StatedGap {
  const spec = mapValues(mapAt(stated.document, "spec"), (value, field) =>
    [...SEEN_THROUGH, ...TIMING].includes(field) ? undefined : value,
  );
  return { ...unmodelledObject({ ...stated, document: { ...stated.document, spec } }), countsOnlyIfAltered: true };
}

export async function releasesOfCluster(
  context: ExtractionContext,
  expansion: Expansion,
): Promise<{ found: Extraction; rest: Stated[] }> {
  const { documents, objects } = expansion;
  const releases = await pMap(
    documents.filter(isHelmRelease),
    (stated) => followHelmRelease(context, objects, stated),
    { concurrency: 16 },
  );
  const usedKeys = new Set([...objects.used].map(objectKeyOf));
  const isConsumed = (stated: Stated): boolean => usedKeys.has(objectKeyOf(stated));
  // A root that applies its own folder holds the objects from which the walk started.
  const placeOf = (stated: Stated): string => `${stated.path} ${objectKeyOf(stated)}`;
  const reviewed = new Set(documents.filter(({ trail }) => trail.isReviewed).map(placeOf));
  const isRepeat = (stated: Stated): boolean => !stated.trail.isReviewed && reviewed.has(placeOf(stated));
  const isRead = (stated: Stated): boolean =>
    isHelmRelease(stated) || isParent(stated) || isConsumed(stated) || isRepeat(stated);
  const kustomizations = extraction({
    releases: expansion.builds.flatMap((built) => releaseOfKustomization(built, objects, isConsumed)),
    unmodelled: [
      ...documents.filter(isParent).map(remainderOf),
      ...[...objects.usedSecrets].map((stated) => unmodelledObject(stated, SECRET_VALUES)),
    ],
  });
  return {
    found: combine([...expansion.found, ...releases, kustomizations]),
    rest: documents.filter((stated) => !isRead(stated)),
  };
}
