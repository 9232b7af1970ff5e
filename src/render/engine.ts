import { homedir } from "node:os";
import { join } from "node:path";
import type { Limits, OperatorSettings } from "../config/operator.ts";
import { ManifestReader } from "../kube/manifest.ts";
import { Assemblies } from "../sources/chart/assemblies.ts";
import { ChartFetcher } from "../sources/chart/fetcher.ts";
import type { GitAccess } from "../sources/git/access.ts";
import { Kustomizer } from "../sources/kustomize/kustomizer.ts";
import { GoTemplates } from "./go-templates/evaluator.ts";
import { Templater } from "./templater.ts";

/** What outlives one review: the limits, and the caches. */
export class Engine {
  readonly limits: Limits;
  readonly verifyImages: readonly string[];
  readonly reader: ManifestReader;
  readonly templater: Templater;
  readonly kustomizer: Kustomizer;
  readonly goTemplates: GoTemplates;
  readonly fetcher: ChartFetcher;
  readonly assemblies: Assemblies;

  constructor({ limits, verifyImages }: OperatorSettings) {
    const { CHART_DRIFT_CACHE, XDG_CACHE_HOME } = process.env;
    const cacheFolder = CHART_DRIFT_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "chart-drift");
    this.limits = limits;
    this.verifyImages = verifyImages;
    this.reader = new ManifestReader(limits);
    this.kustomizer = new Kustomizer(limits);
    this.templater = new Templater(limits, this.kustomizer);
    this.goTemplates = new GoTemplates(limits);
    this.assemblies = new Assemblies(limits);
    this.fetcher = new ChartFetcher(limits, cacheFolder);
  }
}

/** What it takes to render, in one run. */
export interface RenderTools {
  engine: Engine;
  git: GitAccess;
  signal?: AbortSignal;
}
