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
}

interface Started {
  assembly: Promise<Assembly>;
  /** Settles at the first fetch, or else at the end. What a range means, and who may fetch, holds for that run only. */
  fetchedWith: Promise<WeakRef<FetchChart> | undefined>;
}

/** Where a folder has links, any file of the commit may be a part of it. */
function idOfInput(tree: Tree, path: string): string | undefined {
  const entry = tree.find(path);
  if (typeof entry !== "object") return undefined;
  return tree.linksBelow(entry).length > 0 ? tree.revision : entry.id;
}

/** Head's fetch waits until base's releases are known, so base must not wait for what head fetches. */
async function sharedAssembly(started: Started, fetchChart: FetchChart): Promise<Assembly | undefined> {
  const fetchedWith = await started.fetchedWith;
  if (fetchedWith && fetchedWith.deref() !== fetchChart) return undefined;
  return started.assembly.catch(() => undefined);
}

/** Assembles a chart once, however many sides and releases have it unchanged. */
export class Assemblies {
  readonly #limits: Limits;
  readonly #known = new LRUCache<string, Started>({ maxSize: 48 * MIB, max: 16 });

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  async get(tree: Tree, root: string | RemoteChart, fetchChart: FetchChart, step?: DependencyStep): Promise<Chart> {
    const key = JSON.stringify([root, step, typeof root === "string" && idOfInput(tree, root)]);
    const earlier = this.#known.get(key);
    const known = earlier && (await sharedAssembly(earlier, fetchChart));
    const isSameInput = ([path, id]: [string, string | undefined]): boolean => idOfInput(tree, path) === id;
    if (known && [...known.inputs].every(isSameInput)) return known.chart;

    const started = this.#start(tree, root, fetchChart, step);
    this.#known.set(key, started, { size: 1 });
    const { chart } = await started.assembly;
    const size = [...chart.files.values()].reduce((sum, content) => sum + content.length, 1);
    // The cache takes a new size only with a new value.
    this.#known.set(key, { ...started }, { size });
    return chart;
  }

  #start(tree: Tree, root: string | RemoteChart, fetchChart: FetchChart, step?: DependencyStep): Started {
    let settle: (fetchedWith?: WeakRef<FetchChart>) => void;
    const fetchedWith: Started["fetchedWith"] = new Promise((resolve) => {
      settle = resolve;
    });
    const fetchNoted: FetchChart = (wanted) => {
      settle(new WeakRef(fetchChart));
      return fetchChart(wanted);
    };
    const assembly = assembleChart(tree, root, fetchNoted, this.#limits, step)
      .then((chart) => ({ chart, inputs: new Map(chart.sources.map((path) => [path, idOfInput(tree, path)])) }))
      .finally(() => settle());
    return { assembly, fetchedWith };
  }
}
