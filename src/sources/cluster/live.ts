import { matchesAny } from "../../config/glob.ts";
import { textAt } from "../../kube/json.ts";
import { idOf, indexById, isBuiltIn, type KubeObject, type ObjectRef } from "../../kube/object.ts";
import { holdsKeys, referencesOf } from "../../kube/references.ts";
import { groupOf } from "../../kube/shape.ts";
import { autoscalerOf, podOf } from "../../kube/workload.ts";
import { code } from "../../text/phrases.ts";
import type { Live } from "../state.ts";
import { Forbidden, isOutOfReach } from "./client.ts";
import type { Cluster } from "./cluster.ts";

export interface LiveReading extends Live {
  absent: ReadonlySet<string>;
  notChecked: { what: string; reason: string }[];
}

function* schemaSources(cluster: Cluster, objects: KubeObject[]): Generator<ObjectRef> {
  for (const object of objects) {
    const storageClass = object.kind === "PersistentVolumeClaim" && textAt(object.body, "spec", "storageClassName");
    if (storageClass)
      yield { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", namespace: "", name: storageClass };
    const plural = !isBuiltIn(object) && cluster.resourceOf(object)?.plural;
    const name = `${plural}.${groupOf(object.apiVersion)}`;
    if (plural) yield { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", namespace: "", name };
  }
}

/**
 * Reads the release's own objects, and what they refer to. An own object that cannot be read is an error; a forbidden
 * one that is only referred to stays unknown. Of two versions of an own object, the later one's API is asked.
 */
export async function readLive(
  cluster: Cluster,
  own: KubeObject[],
  hooks: KubeObject[],
  withSchemas = true,
): Promise<LiveReading> {
  const found = new Map<string, KubeObject>();
  const absent = new Set<string>();
  const notChecked: LiveReading["notChecked"] = [];
  const asked = new Set<string>();
  const unlessOutOfReach = (what: string | undefined) => (error: unknown) => {
    if (!isOutOfReach(error)) throw error;
    const reason = error instanceof Forbidden ? "reading it is forbidden" : error.message;
    if (what) notChecked.push({ what, reason });
  };
  async function read(ref: ObjectRef): Promise<void> {
    const id = idOf(ref);
    if (asked.has(id)) return;
    asked.add(id);
    if (matchesAny(cluster.access.excludeKinds, ref.kind)) {
      notChecked.push({ what: `live ${code(ref.kind)} objects`, reason: "the operator has excluded that kind" });
      return;
    }
    const object = await cluster.get(ref);
    if (object) found.set(id, object);
    else absent.add(id);
  }

  await Promise.all([...indexById(own).values()].map(read));
  const all = [...own, ...found.values()];
  const sources = [...all, ...hooks].flatMap(referencesOf).filter(({ target }) => holdsKeys(target));
  const workloads = all.filter(podOf);
  const readAutoscalers = async (namespace: string): Promise<void> => {
    for (const autoscaler of await cluster.list("autoscaling/v2", "HorizontalPodAutoscaler", namespace)) {
      if (!asked.has(autoscaler.id) && workloads.some((workload) => autoscalerOf(workload, [autoscaler])))
        found.set(autoscaler.id, autoscaler);
    }
  };
  await Promise.all([
    ...sources.map(({ target }) =>
      read(target).catch(unlessOutOfReach(`live ${code(`${target.kind}/${target.name}`)}`)),
    ),
    ...[...new Set(workloads.map(({ namespace }) => namespace))].map((namespace) =>
      readAutoscalers(namespace).catch(unlessOutOfReach("the list of autoscalers")),
    ),
    // These only sharpen the prediction, which says so itself where it needed one.
    ...(withSchemas ? [...schemaSources(cluster, all)] : []).map((ref) => read(ref).catch(unlessOutOfReach(undefined))),
  ]);
  return { objects: [...found.values()].sort((a, b) => a.id.localeCompare(b.id)), absent, notChecked };
}
