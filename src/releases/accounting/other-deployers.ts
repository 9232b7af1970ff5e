// A chart that we review may also be deployed, or only be deployed, by something that we do not follow.

import type { Release } from "../../model/release.ts";
import { chartFolderOf, chartKey, isInline, partsOf, valuesFilesOf } from "../../model/release.ts";
import { cleanPath, foldersAround } from "../../sources/git/tree.ts";
import type { Deployer } from "../../suspects/deployers.ts";
import type { Net } from "../../suspects/net.ts";
import type { Catalog } from "../catalog.ts";
import { isWithin } from "./unmodelled.ts";
import { notFollowedReason } from "./wording.ts";

/** That a script's own objects are known says nothing of what else it deploys. */
const leadsTo = (releases: Release[], { path }: Deployer): boolean =>
  releases.some((release) => !isInline(release) && release.inputs.includes(path));

/** One that names the guess's file, and gives Helm values that are not known: the file may be their template. */
async function scriptPreparingValues(net: Net, guess: Release, ofChart: Release[]): Promise<Deployer | undefined> {
  const partlyKnown = ofChart.filter(({ source }) => source.values.some(({ kind }) => kind === "unknown"));
  const naming = await Promise.all(valuesFilesOf(guess.source).map((path) => net.deployersNaming(path)));
  return naming.flat().find((it) => leadsTo(partlyKnown, it));
}

/** Why a guess cannot be how its chart is deployed; undefined where the repository says nothing of that. */
export async function objectionToGuess(catalog: Catalog, net: Net, guess: Release): Promise<string | undefined> {
  const chart = chartFolderOf(guess.source);
  if (!guess.source.definition.isGuessed || chart === undefined) return undefined;
  const definition = catalog.unfollowed.find(({ inputs, lineage }) => isWithin(inputs, chart) && lineage[0] !== chart);
  if (definition) return definition.reason;

  const defined = [...catalog.releases.values()].filter(({ source }) => !source.definition.isGuessed);
  const ofChart = defined.filter((release) => partsOf(release).some((part) => chartKey(part) === chart));
  const naming = await net.deployersNaming(cleanPath(chart, "Chart.yaml"));
  const deployer =
    naming.find((it) => !it.isFaint && !leadsTo(ofChart, it)) ??
    (await scriptPreparingValues(net, guess, ofChart)) ??
    (await net.deployersOfAnyChart()).find((it) => !leadsTo(defined, it));
  return deployer && notFollowedReason(deployer);
}

/** A tool that installs charts with this file, beside the definitions of the `known` releases. */
export async function secondDeployerOf(
  catalog: Catalog,
  net: Net,
  path: string,
  known: Release[] = [],
): Promise<Deployer | undefined> {
  const releases = [...catalog.releases.values()];
  const isKnown = (it: Deployer): boolean =>
    leadsTo(releases, it) || catalog.unfollowed.some((other) => other.path === it.path);
  // Beside a controller, a tool that may install any of the charts is there to set a cluster up.
  const isManaged = known.length > 0 && known.every(({ source }) => source.definition.object);
  const top = isManaged ? foldersAround(path).findLast((folder) => catalog.charts.has(folder)) : undefined;
  return (await net.deployersNaming(path, top)).find((it) => it.installsCharts && !it.isLocal && !isKnown(it));
}
