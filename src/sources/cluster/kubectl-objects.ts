// kubectl keeps no list of a release's objects. They are those that its files name, and those that it would prune.

import type { JsonMap } from "../../kube/json.ts";
import { textAt } from "../../kube/json.ts";
import { matchesLabelSelector } from "../../kube/label-selector.ts";
import type { KubeObject } from "../../kube/object.ts";
import { indexById, toObject } from "../../kube/object.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { LAST_APPLIED } from "../../model/deployers/kubectl.ts";
import type { PrunedKind } from "../../model/options.ts";
import type { Release } from "../../model/release.ts";
import type { StoredRelease } from "../state.ts";
import { existingAmong, isExcluded, lastAppliedTo } from "./applied.ts";
import type { Cluster } from "./cluster.ts";

async function prunable(cluster: Cluster, { id, source }: Release, named: KubeObject[]): Promise<JsonMap[]> {
  const { prunedKinds = [], selector } = source.options.kubectl ?? {};
  const namespaces = [...new Set(named.flatMap(({ namespace }) => namespace || []))];
  const listsOf = ({ apiVersion, kind }: PrunedKind): Promise<JsonMap[]>[] => {
    const places = cluster.resourceOf({ apiVersion, kind })?.namespaced ? namespaces : [""];
    return places.map((namespace) => cluster.listRaw(apiVersion, kind, namespace));
  };
  const lists = await Promise.all(prunedKinds.filter((kind) => !isExcluded(cluster, kind)).flatMap(listsOf));
  // A controller may copy the annotation to what it makes, and kubectl's copy then names another object.
  const hasOwnCopy = (live: JsonMap): boolean =>
    textAt(live, "metadata", "annotations", LAST_APPLIED)?.includes(`"kind":"${live.kind}"`) ?? false;
  return lists
    .flat()
    .filter((live) => hasOwnCopy(live) && matchesLabelSelector(toObject(live, id.namespace, "deployed"), selector));
}

/** `named` are the objects in the release's files. Undefined if the cluster has none of the release. */
export async function readKubectlObjects(
  cluster: Cluster,
  release: Release,
  named: KubeObject[],
  limits: YamlLimits,
): Promise<StoredRelease | undefined> {
  const existing = (await Promise.all([existingAmong(cluster, named), prunable(cluster, release, named)])).flat();
  if (existing.length === 0) return undefined;
  const objects = existing.flatMap((live) => lastAppliedTo(live, release, limits) ?? []);
  return { objects: [...indexById(objects).values()], hooks: [] };
}
