// What a commit's definitions may reach outside it. A pull request gets no further than its base branch does.

import pMap from "p-map";
import type { JsonMap, Maybe } from "../kube/json.ts";
import { isMap, textAt } from "../kube/json.ts";
import { coreRef } from "../kube/workload.ts";
import type { Release } from "../model/release.ts";
import { chartRepositoriesOf, partsOf } from "../model/release.ts";
import type { FetchChart, WantedChart } from "../sources/chart/assemble.ts";
import type { FetchPolicy } from "../sources/chart/fetcher.ts";
import { repositoryKey } from "../sources/chart/fetcher.ts";
import type { ChartIndex } from "../sources/chart/inputs.ts";
import { InputError } from "../sources/errors.ts";
import { isSameRepository } from "../sources/git/address.ts";
import { SECRET_TYPE } from "./argocd/clusters.ts";
import type { CatalogContext } from "./catalog-context.ts";
import type { Outside } from "./extractor.ts";

interface TrustedCommit {
  releases: Map<string, Release>;
  charts: ChartIndex;
  consulted: Consulted;
}

/** Fetches from the repositories that `trusted` already names, and from others only where the run may. */
export function chartFetcher(context: CatalogContext, trusted: TrustedCommit): FetchChart {
  let named: Set<string> | undefined;
  const repositoriesNamed = (): Set<string> => {
    const remote = [...trusted.releases.values()].flatMap(partsOf).flatMap(chartRepositoriesOf);
    return new Set([...trusted.charts.repositories(), ...remote].map(repositoryKey));
  };
  const isAllowed = (url: string): boolean => {
    named ??= repositoriesNamed();
    return context.mayUseNewRepositories || named.has(url);
  };
  return (chart) => fetchWithin(context, chart, isAllowed);
}

async function fetchWithin(
  context: CatalogContext,
  chart: WantedChart,
  isAllowed: FetchPolicy["isAllowed"],
): Promise<Buffer> {
  const { engine, chartRepositories: configured, usesOwnLogins } = context;
  return (
    (await context.builtDependency?.(chart)) ?? engine.fetcher.fetch(chart, { configured, isAllowed, usesOwnLogins })
  );
}

/** What a commit's definitions asked for. */
export interface Consulted {
  isAny: boolean;
  gitRepositories: string[];
}

async function clustersKnownTo(
  context: CatalogContext,
  names: string[],
  namespace: string,
): Promise<JsonMap[] | undefined> {
  const [name] = names;
  if (name === undefined || !context.mayReadState) return undefined;
  const cluster = await context.cluster(name);
  // A list by label holds only metadata.
  const listed = await cluster.listRaw("v1", "Secret", namespace, `${SECRET_TYPE}=cluster`);
  const read = (item: JsonMap): Promise<Maybe> =>
    cluster.getRaw(coreRef("Secret", textAt(item, "metadata", "name") ?? "", namespace));
  return (await pMap(listed, read, { concurrency: 8 })).filter(isMap);
}

/** Without `base`, the commit is the base branch itself. `clusters` are those that its configuration names. */
export function outsideOf(
  context: CatalogContext,
  consulted: Consulted,
  clusters: string[],
  base?: Promise<TrustedCommit>,
): Outside {
  const { git } = context;
  const admit = async (repository?: string): Promise<void> => {
    consulted.isAny = true;
    if (repository === undefined) return;
    if (!consulted.gitRepositories.includes(repository)) consulted.gitRepositories.push(repository);
    if (!context.mayReadState)
      throw new InputError("a maintainer must comment `/drift` before another repository is read");
    const named = (await base)?.consulted.gitRepositories;
    if (named && !named.some((other) => isSameRepository(other, repository)))
      throw new InputError("the base branch does not name it");
  };
  return {
    async fetchChart(chart) {
      await admit();
      if (base) return chartFetcher(context, await base)(chart);
      return fetchWithin(context, chart, () => true);
    },
    treeAt: (name) => admit(name.repository).then(() => git.treeAt(name)),
    tags: (repository) => admit(repository).then(() => git.tags(repository)),
    argoClusters: (namespace) => admit().then(() => clustersKnownTo(context, clusters, namespace)),
  };
}
