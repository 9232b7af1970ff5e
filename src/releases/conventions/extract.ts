import { posix } from "node:path";
import { groupBy } from "../../kube/json.ts";
import type { Release } from "../../model/release.ts";
import { chartKey, newRelease, valuesFilesOf } from "../../model/release.ts";
import { tryParseValues, valueLeaves } from "../../model/values-paths.ts";
import { ChartKeys } from "../../sources/chart/keys.ts";
import type { ExtractionContext } from "../extractor.ts";
import { isSharedLayer, lacksProduction, mayBeEnvironment, releaseNameFor } from "../names.ts";
import type { EnvironmentFile } from "./values-files.ts";
import { environmentFiles } from "./values-files.ts";

/** The charts that can be installed: neither fixtures, nor libraries, nor vendored subcharts. */
export function installableCharts({ charts, isFixture }: Pick<ExtractionContext, "charts" | "isFixture">): string[] {
  const folders = new Set(charts.folders);
  const isSubchart = (folder: string): boolean =>
    /(^|\/)charts\/[^/]+$/.test(folder) && folders.has(folder.replace(/\/?charts\/[^/]+$/, ""));
  return [...folders].filter(
    (folder) => !isFixture(folder) && !isSubchart(folder) && charts.metadata(folder)?.type !== "library",
  );
}

/** One release for each environment that the files suggest, and one on the chart's defaults where production has no file. */
function releasesWith(
  chart: string,
  chartName: string,
  found: EnvironmentFile[],
  selfNamed: EnvironmentFile[],
): Release[] {
  const isShared = (file: EnvironmentFile): boolean => isSharedLayer(file.environment) && !selfNamed.includes(file);
  const files = found.filter((file) => isShared(file) || mayBeEnvironment(file.environment));

  const shared = files.filter(isShared);
  const specific = files.filter((file) => !shared.includes(file));
  const release = (layers: EnvironmentFile[], environment?: string): Release =>
    newRelease({
      id: { name: releaseNameFor(chartName), namespace: "default", environment },
      source: {
        definition: { isGuessed: true, lineage: [chart] },
        chart: { kind: "folder", path: chart },
        values: layers.map(({ path }) => ({ kind: "file", path })),
      },
    });
  if (specific.length === 0) return [release([])];
  const environments = groupBy(specific, ({ environment }) => environment);
  const releases = [...environments].map(([environment, own]) => release([...shared, ...own], environment));
  return lacksProduction([...environments.keys()]) ? [release(shared), ...releases] : releases;
}

/** An environment may be called `base`. Its file then gives that name to a key in which the others give theirs. */
async function selfNamedAmong(
  { tree, engine }: ExtractionContext,
  files: EnvironmentFile[],
): Promise<EnvironmentFile[]> {
  if (!files.some(({ environment }) => isSharedLayer(environment))) return [];
  const texts = await tree.texts(files.map(({ path }) => path));
  const keysWithName = files.map(({ path, environment }) => {
    const values = tryParseValues(Buffer.from(texts.get(path) ?? ""), engine.limits) ?? {};
    return [...valueLeaves(values)].flatMap(([key, value]) => (value === environment ? key.join(".") : []));
  });
  const uses = groupBy(keysWithName.flat(), (key) => key);
  return files.filter((_, index) => keysWithName[index]?.some((key) => (uses.get(key)?.length ?? 0) > 1));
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
    return releasesWith(
      chart,
      charts.metadata(chart)?.name ?? posix.basename(chart),
      files,
      await selfNamedAmong(context, files),
    );
  };
}

/** Releases for the charts that no definition deploys. A script may well deploy only some of a chart's environments. */
export async function conventionalReleases(context: ExtractionContext, defined: Release[]): Promise<Release[]> {
  const byChart = groupBy(defined, chartKey);
  const namedFiles = new Set(defined.flatMap(({ source }) => valuesFilesOf(source)));
  const isLeftOut = ({ id, source }: Release, claims: Release[]): boolean => {
    if (id.environment !== undefined) return !namedFiles.has(valuesFilesOf(source).at(-1) ?? "");
    const isStage = (claim: Release): boolean =>
      valuesFilesOf(claim.source).length > 0 && lacksProduction([claim.id.environment ?? ""]);
    return claims.every(isStage);
  };
  const guess = guesser(context);
  const releases: Release[] = [];
  for (const chart of installableCharts(context)) {
    const claims = byChart.get(chart);
    if (!claims) releases.push(...(await guess(chart)));
    else if (claims.every(({ source }) => source.definition.isCommand))
      releases.push(...(await guess(chart)).filter((release) => isLeftOut(release, claims)));
  }
  return releases;
}
