import type { YamlLimits } from "../../kube/yaml.ts";
import { tryParseValues } from "../../model/values-paths.ts";
import { cleanPath } from "../git/tree.ts";
import type { ChartIndex } from "./inputs.ts";

const KEY_IN_TEMPLATE = /\.Values\.([A-Za-z_]\w*)/g;

/** Tells by their keys which chart a YAML file may hold values for. */
export class ChartKeys {
  readonly #charts: ChartIndex;
  readonly #folders: string[];
  readonly #limits: YamlLimits;
  #known: Promise<Map<string, Set<string>>> | undefined;

  constructor(charts: ChartIndex, folders: string[], limits: YamlLimits) {
    this.#charts = charts;
    this.#folders = folders;
    this.#limits = limits;
  }

  /** The top-level keys of a file; none if it is no mapping, or a Kubernetes object. */
  keysIn(text: string): string[] {
    const values = tryParseValues(Buffer.from(text), this.#limits) ?? {};
    const isObject = "apiVersion" in values && "kind" in values;
    return isObject ? [] : Object.keys(values).filter((key) => key !== "sops" && !/^(_|\.|x-)/.test(key));
  }

  /** The chart that knows the largest share of the file's keys, and that share. */
  async bestFit(text: string): Promise<{ chart: string; share: number } | undefined> {
    const keys = this.keysIn(text);
    if (keys.length === 0) return undefined;
    this.#known ??= this.#readKeys();
    const fits = [...(await this.#known)].map(([chart, known]) => ({
      chart,
      share: keys.filter((key) => known.has(key)).length / keys.length,
    }));
    const [best] = fits.sort((a, b) => b.share - a.share);
    return best?.share ? best : undefined;
  }

  async #readKeys(): Promise<Map<string, Set<string>>> {
    const { tree } = this.#charts;
    const defaultsOf = (folder: string): string => cleanPath(folder, "values.yaml");
    const templatesOf = (folder: string): string[] => tree.filesBelow(cleanPath(folder, "templates"));
    const texts = await tree.texts(this.#folders.flatMap((folder) => [defaultsOf(folder), ...templatesOf(folder)]));
    const keysOf = (folder: string): Set<string> => {
      const templates = templatesOf(folder).map((path) => texts.get(path) ?? "");
      const read = [...templates.join("\n").matchAll(KEY_IN_TEMPLATE)].map(([, key = ""]) => key);
      const subcharts = this.#charts.metadata(folder)?.dependencies.map(({ name, alias }) => alias ?? name) ?? [];
      const shared = subcharts.length > 0 ? ["global"] : [];
      return new Set([...this.keysIn(texts.get(defaultsOf(folder)) ?? ""), ...read, ...subcharts, ...shared]);
    };
    return new Map(this.#folders.map((folder) => [folder, keysOf(folder)]));
  }
}
