import type { ClusterAccess, Limits } from "../config/operator.ts";
import type { Cluster } from "../sources/cluster/cluster.ts";

/** The clusters of one run. None is opened, nor its client loaded, until a release asks for it. */
export class Clusters {
  readonly #accessTo: (name: string) => ClusterAccess;
  readonly #limits: Limits;
  readonly #opened = new Map<string, Promise<Cluster>>();

  constructor(accessTo: (name: string) => ClusterAccess, limits: Limits) {
    this.#accessTo = accessTo;
    this.#limits = limits;
  }

  open(name: string): Promise<Cluster> {
    const connect = async (): Promise<Cluster> => {
      const access = this.#accessTo(name);
      return (await import("../sources/cluster/cluster.ts")).Cluster.open(access, this.#limits);
    };
    const cluster = this.#opened.get(name) ?? connect();
    this.#opened.set(name, cluster);
    return cluster;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#opened.values()].map(async (cluster) => (await cluster).close()));
  }
}
