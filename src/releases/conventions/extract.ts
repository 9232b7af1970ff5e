import { posix } from "node:path";
import pMap from "p-map";
import { groupBy } from "../../kube/json.ts";
import type { Release } from "../../model/release.ts";
import { chartKey, newRelease } from "../../model/release.ts";
import type { ExtractionContext } from "../extractor.ts";
import { releaseNameFor } from "../names.ts";
import { ChartKeys } from "./chart-keys.ts";
import type { EnvironmentFile } from "./values-files.ts";
import { environmentFiles } from "./values-files.ts";

const SHARED = /^(common|base|defaults?|global|shared|values)$/;
const NO_ENVIRONMENT = /(^|[-_.])(schema|examples?|sample|template|lint|ci|secrets?|enc)($|[-_.])/;

/** The charts that can be installed: neither fixtures, nor libraries, nor vendored subcharts. */
export function installableCharts({ charts, isFixture }: Pick<ExtractionContext, "charts" | "isFixture">): string[] {
  const folders = new Set(charts.folders);
  const isSubchart = (folder: string): boolean =>
    /(^|\/)charts\/[^/]+$/.test(folder) && folders.has(folder.replace(/\/?charts\/[^/]+$/, ""));
  return [...folders].filter(
    (folder) => !isFixture(folder) && !isSubchart(folder) && charts.metadata(folder)?.type !== "library",
  );
}

/** One release for each environment that the files suggest; else one with the chart's defaults. */
function releasesWith(chart: string, chartName: string, found: EnvironmentFile[]): Release[] {
  const files = found.filter(({ environment }) => !NO_ENVIRONMENT.test(environment));
  const shared = files.filter(({ environment }) => SHARED.test(environment));
  const specific = files.filter((file) => !shared.includes(file));
  const release = (layers: EnvironmentFile[], environment?: string): Release =>
    newRelease({
      id: { name: releaseNameFor(chartName), namespace: "default", environment },
      source: {
        definition: { by: "convention", lineage: [chart] },
        chart: { kind: "folder", path: chart },
        values: layers.map(({ path }) => ({ kind: "file", path })),
      },
    });
  if (specific.length === 0) return [release([])];
  const environments = groupBy(specific, ({ environment }) => environment);
  return [...environments].map(([environment, own]) => release([...shared, ...own], environment));
}

/** Guesses the releases of charts from the files around them. */
export function guesser(context: ExtractionContext): (chart: string) => Promise<Release[]> {
  const { tree, charts, engine } = context;
  const installable = installableCharts(context);
  const keys = new ChartKeys(charts, installable, engine.limits);
  return async (chart) => {
    const fitting = async (files: EnvironmentFile[]): Promise<EnvironmentFile[]> => {
      const texts = await tree.texts(files.map(({ path }) => path));
      const fits = await Promise.all(files.map(({ path }) => keys.bestFit(texts.get(path) ?? "")));
      return files.filter((_, index) => fits[index]?.chart === chart && fits[index].share > 0.5);
    };
    const files = await environmentFiles({ tree, chart, isOnlyChart: installable.length === 1, fitting });
    return releasesWith(chart, charts.metadata(chart)?.name ?? posix.basename(chart), files);
  };
}

/** Releases for the charts that no definition deploys. */
export async function conventionalReleases(context: ExtractionContext, defined: Release[]): Promise<Release[]> {
  const claimed = new Set(defined.map(chartKey));
  const unclaimed = installableCharts(context).filter((chart) => !claimed.has(chart));
  return (await pMap(unclaimed, guesser(context), { concurrency: 1 })).flat();
}
