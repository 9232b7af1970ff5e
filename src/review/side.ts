import { ConfigError } from "../config/document.ts";
import { type Release, releaseKey } from "../config/release.ts";
import {
  CONFIG_FILES,
  parseRepositoryConfig,
  type RepositoryConfig,
  repositoryConfigSchema,
} from "../config/repository.ts";
import type { FetchChart } from "../sources/chart/assemble.ts";
import { repositoryKey } from "../sources/chart/fetcher.ts";
import { ChartIndex } from "../sources/chart/inputs.ts";
import { configuredReleases } from "../sources/discovery/configured.ts";
import type { Unfollowed } from "../sources/discovery/definition.ts";
import { discover } from "../sources/discovery/discover.ts";
import { InputError } from "../sources/errors.ts";
import { Tree } from "../sources/git/tree.ts";
import type { Run } from "./engine.ts";

/** One commit's files, its configuration, and the releases that they define. */
export interface Side {
  tree: Tree;
  charts: ChartIndex;
  config: RepositoryConfig;
  configFile?: string;
  /** Set where the configuration is invalid; `releases` is then empty. */
  fault?: ConfigError | InputError;
  releases: Map<string, Release>;
  /** The releases were found without configuration. */
  isGuessed: boolean;
  unfollowed: Unfollowed[];
}

let lastConfig: { text: string; config: RepositoryConfig } | undefined;

/** Base and head nearly always have the same file, so it is parsed once. */
function parseOnce(text: string, file: string): RepositoryConfig {
  if (lastConfig?.text !== text) lastConfig = { text, config: parseRepositoryConfig(text, file) };
  return lastConfig.config;
}

export async function openSide({ store, engine: { limits }, overrides }: Run, revision: string): Promise<Side> {
  const tree = await Tree.open(store, revision);
  const charts = await ChartIndex.open(tree, limits);
  const files = overrides.release ? [] : CONFIG_FILES.filter((name) => tree.find(name));
  const configFile = overrides.config?.name ?? files[0];
  const side: Side = {
    tree,
    charts,
    configFile,
    config: repositoryConfigSchema.parse({}),
    releases: new Map(),
    isGuessed: false,
    unfollowed: [],
  };
  try {
    if (files.length > 1 && !overrides.config)
      throw new InputError("there is both a `chart-drift.yml` and a `chart-drift.yaml`; keep one");
    if (configFile) side.config = parseOnce(overrides.config?.text ?? (await tree.text(configFile)), configFile);
    const entries = side.config.releases;
    side.isGuessed = !overrides.release && !entries;
    const { releases, unfollowed } = overrides.release
      ? { releases: [overrides.release], unfollowed: [] }
      : await (entries ? configuredReleases(entries, charts, limits) : discover(charts, limits));
    return { ...side, unfollowed, releases: new Map(releases.map((release) => [releaseKey(release), release])) };
  } catch (error) {
    if (error instanceof ConfigError || error instanceof InputError) return { ...side, fault: error };
    throw error;
  }
}

/** Whether the command line's filters let this release through. */
export function isSelected({ overrides: { only = {} } }: Run, release: Release): boolean {
  return (["name", "namespace", "environment"] as const).every(
    (field) => only[field] === undefined || only[field] === release[field],
  );
}

/** Fetches from the repositories that `trusted` already names, and from others only where the run may. */
export function chartFetcher(run: Run, trusted: Side): FetchChart {
  let named: Set<string> | undefined;
  const isAllowed = (url: string): boolean => {
    const remote = (): string[] =>
      [...trusted.releases.values()].flatMap(({ chart }) => (typeof chart === "string" ? [] : chart.repository));
    named ??= new Set([...trusted.charts.repositories(), ...remote()].map(repositoryKey));
    return run.mayUseNewRepositories || named.has(url);
  };
  return (chart) => run.engine.fetcher.fetch(chart, { configured: run.chartRepositories, isAllowed });
}
