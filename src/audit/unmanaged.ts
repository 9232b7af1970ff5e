import { at } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { annotation, titleOf } from "../kube/object.ts";
import { podOf } from "../kube/workload.ts";
import { TRACKING_ANNOTATION } from "../model/deployers/argocd.ts";
import { RELEASE_NAME } from "../model/deployers/helm.ts";
import { problemFrom } from "../pipeline/problems.ts";
import type { NotChecked } from "../report/report.ts";
import { code } from "../text/phrases.ts";
import type { ReleaseAudit } from "./release-audit.ts";

const WORKLOADS = [
  ["apps/v1", "Deployment"],
  ["apps/v1", "StatefulSet"],
  ["apps/v1", "DaemonSet"],
  ["batch/v1", "CronJob"],
] as const;

function isClaimed(object: KubeObject): boolean {
  const isMarked = [RELEASE_NAME, "helm.sh/hook", TRACKING_ANNOTATION].some((name) => annotation(object, name));
  const isOfFlux = at(object.body, "metadata", "labels", "kustomize.toolkit.fluxcd.io/name") !== undefined;
  return isMarked || isOfFlux || at(object.body, "metadata", "ownerReferences") !== undefined;
}

/** The workloads in the audited namespaces that belong to no release. */
export async function unmanagedWorkloads(
  audits: ReleaseAudit[],
): Promise<{ names: string[]; notChecked: NotChecked[] }> {
  const notChecked: NotChecked[] = [];
  const workloadsNear = async ({ state, target }: ReleaseAudit): Promise<KubeObject[]> => {
    if (!state) return [];
    const { cluster, live } = state;
    const { namespace } = target.release.id;
    const skip = (reason: string): [] => {
      notChecked.push({ what: `other workloads in ${code(namespace)}`, reason });
      return [];
    };
    if (!cluster)
      return live?.absent === "all" ? live.objects.filter(podOf) : skip("a snapshot holds only its own release");
    const lists = WORKLOADS.map(([apiVersion, kind]) =>
      cluster.list(apiVersion, kind, namespace).catch((error: unknown) => skip(problemFrom(error).message)),
    );
    return (await Promise.all(lists)).flat();
  };
  const managed = new Set(audits.flatMap(({ storedIds = [] }) => storedIds));
  const workloads = (await Promise.all(audits.map(workloadsNear))).flat();
  const strays = workloads.filter((object) => !managed.has(object.id) && !isClaimed(object));
  return { names: [...new Set(strays.map((object) => `${object.namespace}/${titleOf(object)}`))].sort(), notChecked };
}
