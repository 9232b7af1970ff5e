// Follows each entry point that no other one leads to.

import { posix } from "node:path";
import pMap from "p-map";
import { at, isEmpty } from "../../kube/json.ts";
import type { Release } from "../../model/release.ts";
import { hasChart } from "../../model/release.ts";
import { isWithin } from "../accounting/unmodelled.ts";
import type { Extraction, ExtractionContext, Stated } from "../extractor.ts";
import { combine } from "../extractor.ts";
import type { Applied } from "../gitops/folders.ts";
import { trailFrom } from "../gitops/trail.ts";
import { guessEnvironment } from "../names.ts";
import type { Expansion } from "./cluster.ts";
import { expandCluster, releasesOfCluster } from "./cluster.ts";
import type { FluxEntry } from "./entries.ts";
import { bootstrappedBy, CLUSTER_FOLDER, entriesAmong } from "./entries.ts";

interface Followed {
  found: Extraction;
  brokenBy?: string;
  /** A cluster's own entry point was among the starts. */
  isSure?: boolean;
}

const ALTERING = ["patches", "components", "images", "postBuild", "commonMetadata", "targetNamespace"];

/** The bootstrap Kustomization builds the folder that it lies in, so its own settings reach all that lies beside it. */
function isAlteringRoot(stated: Stated): boolean {
  const { document, trail } = stated;
  if (bootstrappedBy(stated) !== trail.lineage[0]) return false;
  const alters = ALTERING.some((field) => !isEmpty(at(document, "spec", field)));
  return alters || at(document, "spec", "prune") === false || at(document, "spec", "suspend") === true;
}

async function expandFromRoot(context: ExtractionContext, documents: Stated[], known: Stated[]): Promise<Expansion> {
  const root = documents.find(isAlteringRoot);
  const expansion = root && (await expandCluster(context, [root], [...known, ...documents]));
  return expansion?.builds[0]?.manifests ? expansion : expandCluster(context, documents, known);
}

export async function followApplied(context: ExtractionContext, applied: Applied, known: Stated[]): Promise<Followed> {
  const expansion = await expandFromRoot(context, applied.documents, known);
  const { found, rest } = await releasesOfCluster(context, expansion);
  const brokenBy = applied.isBroken ? applied.found.unfollowed[0]?.reason : expansion.brokenBy;
  return { found: combine([applied.found, found, await context.follow(rest)]), brokenBy };
}

/** With one cluster, its name would only lengthen every release's. */
function withEnvironments(clusters: Map<FluxEntry, Followed>): Extraction[] {
  const all = [...clusters.values()];
  const withCharts = all.filter(({ found }) => found.releases.some(hasChart));
  return [...clusters].map(([{ path }, { found }]) => {
    const environmentOf = (release: Release): string | undefined => {
      const hasRivals = (hasChart(release) ? withCharts : all).length > 1;
      const ofCluster = hasRivals && CLUSTER_FOLDER.test(`${path}/`) ? posix.basename(path) : undefined;
      return release.id.environment ?? guessEnvironment(path) ?? ofCluster;
    };
    return {
      ...found,
      releases: found.releases.map((release) => ({
        ...release,
        id: { ...release.id, environment: environmentOf(release) },
      })),
      unmodelled: found.unmodelled.map((it) => ({ ...it, key: `${path} ${it.key}` })),
    };
  });
}

/** Whether the entry lies in a folder that one of the clusters builds, or may lie behind a broken build. */
function isInside(entry: FluxEntry, clusters: Followed[]): boolean {
  const built = clusters.flatMap(({ found }) => [
    ...found.releases.map(({ source }) => [...source.definition.lineage, ...(source.manifests?.paths ?? [])]),
    ...found.unmodelled.map(({ lineage }) => lineage),
  ]);
  return clusters.some(({ brokenBy }) => brokenBy) || built.some((lineage) => isWithin(lineage.slice(1), entry.path));
}

const reaches = ({ found }: Followed, { files }: FluxEntry): boolean =>
  files.every((path) => found.reached.includes(path));

export async function followClusters(
  context: ExtractionContext,
  kustomizations: Stated[],
  sources: Stated[],
  instances: Stated[],
): Promise<Followed> {
  const entries = await entriesAmong(context, kustomizations, sources, instances);
  const follow = async (entry: FluxEntry): Promise<[FluxEntry, Followed]> => {
    const applied = await entry.open(trailFrom(entry.path));
    return [entry, await followApplied(context, applied, sources)];
  };
  const sure = entries.filter(({ isSure }) => isSure);
  const clusters = new Map(await pMap(sure, follow, { concurrency: 4 }));

  for (const entry of entries.filter(({ isSure }) => !isSure)) {
    const followed = [...clusters.values()];
    const isOnlyStart = sure.length === 0 && !isInside(entry, followed);
    const mayBeStart = context.isNamed(entry.path) || entry.appliesItself || isOnlyStart;
    if (!mayBeStart || followed.some((cluster) => reaches(cluster, entry))) continue;
    const [, own] = await follow(entry);
    for (const other of clusters.keys()) {
      if (!other.isSure && reaches(own, other)) clusters.delete(other);
    }
    clusters.set(entry, own);
  }
  return {
    found: combine(withEnvironments(clusters)),
    isSure: sure.length > 0,
    brokenBy: [...clusters.values()].find(({ brokenBy }) => brokenBy)?.brokenBy,
  };
}
