import { homedir } from "node:os";
import { join } from "node:path";
import type { ChartRepository, Limits, OperatorSettings } from "../config/operator.ts";
import type { Release } from "../config/release.ts";
import { ManifestReader } from "../kube/manifest.ts";
import { ChartFetcher } from "../sources/chart/fetcher.ts";
import type { Cluster } from "../sources/cluster/cluster.ts";
import type { GitStore } from "../sources/git/store.ts";
import { Templater } from "../sources/helm/template.ts";

/** What outlives one review: the limits, and the caches. */
export class Engine {
  readonly limits: Limits;
  readonly reader: ManifestReader;
  readonly templater: Templater;
  readonly fetcher: ChartFetcher;

  constructor({ limits }: OperatorSettings) {
    const { CHART_DRIFT_CACHE, XDG_CACHE_HOME } = process.env;
    this.limits = limits;
    this.reader = new ManifestReader(limits);
    this.templater = new Templater(limits);
    this.fetcher = new ChartFetcher(
      limits,
      CHART_DRIFT_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "chart-drift"),
    );
  }
}

export interface NamedText {
  name: string;
  text: string;
}

/** What the command line puts in place of the repository's configuration. */
export interface Overrides {
  /** The one release that the flags describe. */
  release?: Release;
  config?: NamedText;
  only?: { name?: string; namespace?: string; environment?: string };
  manifest?: NamedText;
  live?: NamedText;
  cluster?: string;
  apply?: Release["apply"];
  showValues?: boolean;
}

/** What one front door gives the pipeline for one run. */
export interface Run {
  engine: Engine;
  store: GitStore;
  overrides: Overrides;
  /** The commit that a branch or tag of this repository is at. */
  commit(ref: string): Promise<string>;
  /** A file of another repository. */
  foreignFile(repository: string, branch: string | undefined, path: string): Promise<string>;
  /** Opened once a run. */
  cluster(name: string): Promise<Cluster>;
  chartRepositories: ChartRepository[];
  /** False until a maintainer approves the commit of an outside author. */
  mayReadState: boolean;
  mayUseNewRepositories: boolean;
  signal?: AbortSignal;
  progress?(message: string): void;
}
