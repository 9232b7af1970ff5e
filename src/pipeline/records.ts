// What each deployer keeps of a release in the cluster.

import type { KubeObject } from "../kube/object.ts";
import { ARGO_NAMESPACE } from "../model/deployers/argocd.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Release } from "../model/release.ts";
import { asStored } from "../producers/as-deployed/objects.ts";
import { produce } from "../producers/registry.ts";
import type { ReleaseAt } from "../releases/catalog.ts";
import type { CatalogContext } from "../releases/catalog-context.ts";
import type { Engine } from "../render/engine.ts";
import { UNKNOWN_REVISION } from "../render/plan.ts";
import type { FetchChart } from "../sources/chart/assemble.ts";
import type { Cluster } from "../sources/cluster/cluster.ts";
import { ChartError, describeChartError, OutOfReach, orChartError } from "../sources/errors.ts";
import type { StoredRelease } from "../sources/state.ts";

const FLUX_NAMESPACE = "flux-system";

export function recordNamespaceOf(release: Release): string {
  const { id, policy, source } = release;
  if (policy.storageNamespace) return policy.storageNamespace;
  const { state } = deployerOf(release);
  if (state === "application") return source.definition.object?.namespace ?? ARGO_NAMESPACE;
  if (state === "inventory") return source.definition.object?.namespace ?? FLUX_NAMESPACE;
  return id.namespace;
}

/** Throws an `OutOfReach` where they cannot be built. */
export async function objectsNamedBy(
  run: CatalogContext,
  side: ReleaseAt,
  fetchChart: FetchChart,
): Promise<KubeObject[]> {
  const output = await orChartError(produce(run, side, { fetchChart, revision: UNKNOWN_REVISION, apis: [] }));
  if (!(output instanceof ChartError)) return asStored(output).objects;
  throw new OutOfReach(`only its files say which objects are kubectl's, and ${describeChartError(output)}`);
}

/** Undefined if the cluster has no such release. `namedObjects` gives those in its files, for want of a record. */
export async function readRecordOf(
  { limits, reader }: Engine,
  cluster: Cluster,
  release: Release,
  namedObjects: () => Promise<KubeObject[]>,
): Promise<StoredRelease | undefined> {
  const { id, source } = release;
  const holder = { name: source.definition.object?.name ?? id.name, namespace: recordNamespaceOf(release) };
  switch (deployerOf(release).state) {
    case "application": {
      const { readApplication } = await import("../sources/cluster/application.ts");
      return readApplication(cluster, holder, release, limits);
    }
    case "inventory": {
      const { readInventory } = await import("../sources/cluster/inventory.ts");
      return readInventory(cluster, holder, release, limits);
    }
    case "last-applied": {
      const { readKubectlObjects } = await import("../sources/cluster/kubectl-objects.ts");
      return readKubectlObjects(cluster, release, await namedObjects(), limits);
    }
    case "helm-record": {
      const { readStoredRelease } = await import("../sources/cluster/release-store.ts");
      const record = { name: id.name, namespace: id.namespace, storageNamespace: holder.namespace };
      return readStoredRelease(cluster, record, reader, limits);
    }
  }
}
