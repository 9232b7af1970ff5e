import { LRUCache } from "lru-cache";
import type { Limits } from "../../config/operator.ts";
import { MIB } from "../../config/operator.ts";
import type { RemoteChart } from "../../model/object-sources.ts";
import type { DependencyStep } from "../../model/options.ts";
import type { Tree } from "../git/tree.ts";
import type { Chart, FetchChart } from "./assemble.ts";
import { assembleChart } from "./assemble.ts";

interface Assembly {
  chart: Chart;
  /** The git id of each folder and archive that went into it. */
  inputs: Map<string, string | undefined>;
  /** Set where something was fetched. What a range means, and who may fetch, holds for that run only. */
  fetchedWith?: WeakRef<FetchChart>;
}

/** Where a folder has links, any file of the commit may be a part of it. */
function idOfInput(tree: Tree, path: string): string | undefined {
  const entry = tree.find(path);
  if (typeof entry !== "object") return undefined;
  return tree.linksBelow(entry).length > 0 ? tree.revision : entry.id;
}

/** Assembles a chart once, however many sides and releases have it unchanged. */
export class Assemblies {
  readonly #limits: Limits;
  readonly #known = new LRUCache<string, Promise<Assembly>>({ maxSize: 48 * MIB, max: 16 });

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  async get(tree: Tree, root: string | RemoteChart, fetchChart: FetchChart, step?: DependencyStep): Promise<Chart> {
    const key = JSON.stringify([root, step, typeof root === "string" && idOfInput(tree, root)]);
    const pending = this.#known.get(key);
    const known = pending && (await pending.catch(() => undefined));
    const isSameInput = ([path, id]: [string, string | undefined]): boolean => idOfInput(tree, path) === id;
    const isSameRun = !known?.fetchedWith || known.fetchedWith.deref() === fetchChart;
    if (known && isSameRun && [...known.inputs].every(isSameInput)) return known.chart;

    const assembling = this.#assemble(tree, root, fetchChart, step);
    this.#known.set(key, assembling, { size: 1 });
    const assembly = await assembling;
    const size = [...assembly.chart.files.values()].reduce((sum, content) => sum + content.length, 1);
    this.#known.set(key, Promise.resolve(assembly), { size });
    return assembly.chart;
  }

  async #assemble(
    tree: Tree,
    root: string | RemoteChart,
    fetchChart: FetchChart,
    step?: DependencyStep,
  ): Promise<Assembly> {
    let fetchedWith: Assembly["fetchedWith"];
    const fetchNoted: FetchChart = (wanted) => {
      fetchedWith = new WeakRef(fetchChart);
      return fetchChart(wanted);
    };
    const chart = await assembleChart(tree, root, fetchNoted, this.#limits, step);
    return { chart, fetchedWith, inputs: new Map(chart.sources.map((path) => [path, idOfInput(tree, path)])) };
  }
}
