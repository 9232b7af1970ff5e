// Follows the Kustomizations of one cluster to its HelmReleases.

import pMap from "p-map";
import { append, at, mapAt, mapValues } from "../../kube/json.ts";
import { asInputFault } from "../../sources/errors.ts";
import type { Extraction, ExtractionContext, Stated, Unmodelled } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { isOfKind, isOwnChild, notFollowed, objectKeyOf, unmodelledObject, whyTooDeep } from "../gitops/trail.ts";
import { followHelmRelease } from "./helm-release.ts";
import type { Built } from "./kustomization.ts";
import { buildKustomization, isFluxKustomization } from "./kustomization.ts";
import { ClusterObjects } from "./objects.ts";
import { variablesOf, withFluxVariables } from "./substitute.ts";

const MOST_KUSTOMIZATIONS = 2000;

export const isHelmRelease = (stated: Stated): boolean => isOfKind(stated, "helm.toolkit.fluxcd.io", "HelmRelease");

export interface Expansion {
  /** Every object of the cluster, its variables substituted. */
  documents: Stated[];
  found: Extraction[];
  objects: ClusterObjects;
  /** Why what a Kustomization applies is not known. */
  brokenBy?: string;
  lacksVariables: boolean;
}

function substitute(
  { engine }: ExtractionContext,
  expansion: Expansion,
  { stated, parsed, documents }: Built,
): Stated[] {
  const variables = parsed && variablesOf(stated, parsed, expansion.objects);
  expansion.lacksVariables ||= variables?.hasUnknown ?? false;
  return documents.flatMap((document) => {
    try {
      return withFluxVariables(document, variables, engine.limits);
    } catch (error) {
      expansion.found.push(notFollowed(document, `with its variables, ${asInputFault(error).message}`));
      return [];
    }
  });
}

/** `known` are objects to fall back on, where no Kustomization has applied one of the name. */
async function expand(context: ExtractionContext, start: Stated[], known: Stated[]): Promise<Expansion> {
  const objects = new ClusterObjects(start, { fallback: new ClusterObjects(known) });
  const expansion: Expansion = { documents: [...start], found: [], objects, lacksVariables: false };
  const followed = new Set<string>();
  const isNew = (stated: Stated): boolean => {
    const key = `${objectKeyOf(stated)} ${at(stated.document, "spec", "path")}`;
    const isCycle = !isOwnChild(stated) && whyTooDeep(stated) !== undefined;
    return isCycle || (!followed.has(key) && Boolean(followed.add(key)));
  };
  for (let generation = start; generation.length > 0; ) {
    const kustomizations = generation.filter(isFluxKustomization).filter(isNew);
    if (followed.size > MOST_KUSTOMIZATIONS) {
      expansion.brokenBy = `the cluster has more than ${MOST_KUSTOMIZATIONS} Kustomizations`;
      append(
        expansion.found,
        kustomizations.map((stated) => notFollowed(stated, expansion.brokenBy ?? "")),
      );
      break;
    }
    const builds = await pMap(kustomizations, (stated) => buildKustomization(context, objects, stated), {
      concurrency: 8,
    });
    generation = builds.flatMap((built) => substitute(context, expansion, built));
    objects.add(generation);
    append(expansion.documents, generation);
    append(
      expansion.found,
      builds.map(({ found }) => found),
    );
    expansion.brokenBy ??= builds.find(({ isBroken }) => isBroken)?.found.unfollowed[0]?.reason;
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

/** These settle what a Kustomization builds, so a change to them shows in its objects. */
const SEEN_THROUGH = [
  "path",
  "patches",
  "components",
  "images",
  "postBuild",
  "targetNamespace",
  "namePrefix",
  "nameSuffix",
];
const TIMING = ["interval", "retryInterval", "timeout", "wait", "dependsOn", "healthChecks", "healthCheckExprs"];

/** What is left of a followed Kustomization once all that shows elsewhere is taken away. */
function remainderOf(stated: Stated): Unmodelled {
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
  const isRead = (stated: Stated): boolean =>
    isHelmRelease(stated) || isFluxKustomization(stated) || usedKeys.has(objectKeyOf(stated));
  const remainders = extraction({ unmodelled: documents.filter(isFluxKustomization).map(remainderOf) });
  return {
    found: combine([...expansion.found, ...releases, remainders]),
    rest: documents.filter((stated) => !isRead(stated)),
  };
}
