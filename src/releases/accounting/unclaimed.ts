// Tells, of a changed file that no release reads, whether it may be meant for a deploy all the same.

import { posix } from "node:path";
import { groupBy } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import type { Release } from "../../model/release.ts";
import { valuesFilesOf } from "../../model/release.ts";
import type { Unread } from "../../model/unread.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { encryptionOf } from "../../sources/text.ts";
import { code } from "../../text/phrases.ts";
import { mayHoldSecrets } from "../../values/files.ts";
import type { Catalog } from "../catalog.ts";
import { ChartKeys } from "../conventions/chart-keys.ts";
import { guessEnvironment, isSampleName } from "../names.ts";
import { isReadByHelm } from "../touched.ts";
import { asChart, asValues } from "./settle-with.ts";
import { isWithin } from "./unmodelled.ts";

const NAMED_VALUES = /(^|[/._-])values([._-][^/]*)?\.ya?ml(\.gotmpl)?$|(^|\/)values\//;
const NEVER_VALUES = /^\.|(^|\/)(docs?|ci|examples?|samples?|locales?|i18n)\/|(^|\/)(docker-)?compose[^/]*$/;
const APPLICATION_CODE = /(^|\/)(src|app|lib|pkg|internal|spec|resources)\//;

export class Unclaimed {
  readonly #base: Catalog;
  readonly #head: Catalog;
  readonly #charts: string[];
  readonly #keys: ChartKeys;
  /** The values files that releases read, by folder. */
  readonly #claimed: Map<string, string[]>;

  /** `charts` are those that the run is about. */
  constructor(base: Catalog, head: Catalog, charts: string[], releases: Release[], limits: YamlLimits) {
    this.#base = base;
    this.#head = head;
    this.#charts = charts;
    this.#keys = new ChartKeys(head.charts, charts, limits);
    this.#claimed = groupBy(new Set(releases.flatMap(({ source }) => valuesFilesOf(source))), (path) =>
      cleanPath(path, ".."),
    );
  }

  /** The innermost of the charts that the file lies in. */
  chartAround(path: string): string | undefined {
    return this.#charts.filter((chart) => isWithin([chart], path)).sort((a, b) => b.length - a.length)[0];
  }

  async #sharesKeysWithNeighbours(path: string, text: string): Promise<boolean> {
    const neighbours = await this.#head.tree.texts(this.#claimed.get(cleanPath(path, "..")) ?? []);
    const known = new Set([...neighbours.values()].flatMap((other) => this.#keys.keysIn(other)));
    return this.#keys.keysIn(text).some((key) => known.has(key));
  }

  async #looksLikeValues(path: string, content: Buffer): Promise<{ chart?: string } | undefined> {
    const isNamed = NAMED_VALUES.test(path);
    const isBeside = this.#claimed.has(cleanPath(path, ".."));
    const around = this.chartAround(path);
    if (encryptionOf(content) === "git-crypt" || path.endsWith(".gotmpl")) {
      return isNamed || isBeside || mayHoldSecrets(path) || around ? { chart: around } : undefined;
    }
    const text = new TextDecoder().decode(content);
    const fit = await this.#keys.bestFit(text);
    const chart = around ?? fit?.chart;
    const hasKeys = this.#keys.keysIn(text).length > 0;
    if (isNamed && (hasKeys || around !== undefined)) return { chart };
    if (await this.#sharesKeysWithNeighbours(path, text)) return { chart };
    const isNear = isBeside || around || guessEnvironment(path) !== undefined;
    const enough = isNear && !APPLICATION_CODE.test(path) ? 0.5 : 0.8;
    return fit && fit.share >= enough ? { chart: fit.chart } : undefined;
  }

  async valuesFile(path: string): Promise<Unread | undefined> {
    const around = this.chartAround(path);
    const isChartsOwn = around !== undefined && isReadByHelm(posix.relative(around, path));
    if (
      !/\.ya?ml(\.gotmpl)?$/.test(path) ||
      isChartsOwn ||
      NEVER_VALUES.test(path) ||
      isSampleName(posix.basename(path))
    )
      return undefined;
    for (const { tree } of [this.#head, this.#base]) {
      const found = tree.file(path) && (await this.#looksLikeValues(path, await tree.bytes(path)));
      if (!found) continue;
      const whose = found.chart === undefined ? "a chart" : code(found.chart || ".");
      return {
        path,
        reason: `it looks like values for ${whose}, and no release reads it`,
        settleWith: asValues(path, found.chart),
      };
    }
    return undefined;
  }

  /** A file that Helm would read, of a chart that no release deploys. */
  chartFile(path: string): Unread | undefined {
    const chart = this.chartAround(path);
    if (chart === undefined || !isReadByHelm(posix.relative(chart, path))) return undefined;
    return { path, reason: `no release deploys the chart ${code(chart || ".")}`, settleWith: asChart(chart) };
  }
}
