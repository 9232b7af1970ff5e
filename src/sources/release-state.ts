import type { Unchecked } from "../model/unchecked.ts";
import type { Cluster } from "./cluster/cluster.ts";
import type { ClusterFacts, Live, StoredRelease } from "./state.ts";

/** What is known of a deployed release. Without `stored`, none was consulted. */
export interface State {
  /** `base` means that no release was consulted. */
  source: "cluster" | "snapshot" | "file" | "ref" | "base";
  stored?: StoredRelease;
  live?: Live;
  /** The deploy job's own cluster does not have it yet. */
  isFirstInstall?: boolean;
  takenAt?: string;
  facts?: ClusterFacts;
  /** Set where the live objects are still to be read. */
  cluster?: Cluster;
  /** Why the cluster that `--kube-context` names was not asked. */
  misplaced?: string;
  caveats: Unchecked[];
}
