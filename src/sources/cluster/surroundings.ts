// Reads what decides whether a release works, beyond its own objects. Whatever is forbidden stays unknown.

import { isEmpty, mapAt } from "../../kube/json.ts";
import type { KubeObject, ObjectRef } from "../../kube/object.ts";
import { idOf, indexById, toObject } from "../../kube/object.ts";
import { nodePortsOf } from "../../kube/ports.ts";
import { holdsKeys, mustExist, referencesOf } from "../../kube/references.ts";
import { listingOf, mayHaveLabels, selectorOf, selectorText } from "../../kube/selector.ts";
import { coreRef, podOf } from "../../kube/workload.ts";
import { helmHookRun } from "../../model/deployers/hooks.ts";
import { code } from "../../text/phrases.ts";
import type { Cluster } from "./cluster.ts";
import type { LiveReading } from "./live.ts";

const MOST_PODS_KEPT = 20;

class Surroundings {
  readonly found: Map<string, KubeObject>;
  readonly absent: Set<string>;
  readonly listed = new Set<string>();
  /** Namespaces whose level, quotas or limit ranges could not be read. */
  readonly unreadLimits = new Set<string>();
  readonly #cluster: Cluster;

  constructor(cluster: Cluster, { objects, absent }: LiveReading) {
    this.#cluster = cluster;
    this.found = indexById(objects);
    this.absent = new Set(absent);
  }

  /** False where it may not be read. */
  async get(ref: ObjectRef): Promise<boolean> {
    const id = idOf(ref);
    if (this.found.has(id) || this.absent.has(id)) return true;
    const object = await this.#cluster.ifAllowed(ref.kind, () => this.#cluster.shared(ref));
    if (object === "unknown") return false;
    if (object) this.found.set(id, object);
    else this.absent.add(id);
    return true;
  }

  #keep(objects: KubeObject[]): void {
    for (const object of objects) if (!this.found.has(object.id)) this.found.set(object.id, object);
  }

  async limitsOf(namespace: string): Promise<void> {
    const list = async (kind: string): Promise<boolean> => {
      const objects = await this.#cluster.ifAllowed(kind, () => this.#cluster.list("v1", kind, namespace));
      if (objects !== "unknown") this.#keep(objects);
      return objects !== "unknown";
    };
    const reads = [this.get(coreRef("Namespace", namespace, "")), list("ResourceQuota"), list("LimitRange")];
    if ((await Promise.all(reads)).includes(false)) this.unreadLimits.add(namespace);
  }

  /** Only their names and labels are kept. */
  async podsOf(service: KubeObject): Promise<void> {
    const { namespace } = service;
    const selector = selectorText(selectorOf(service));
    if (!selector) return;
    const pods = await this.#cluster.ifAllowed("Pod", () => this.#cluster.listRaw("v1", "Pod", namespace, selector));
    if (pods === "unknown") return;
    const labelled = pods.slice(0, MOST_PODS_KEPT).map((pod) => {
      const { name = "", labels = {} } = mapAt(pod, "metadata");
      return toObject({ apiVersion: "v1", kind: "Pod", metadata: { name, labels } }, namespace, "deployed");
    });
    this.#keep(labelled);
    this.listed.add(listingOf("Pod", namespace, selector));
  }

  async holdersOf(service: KubeObject): Promise<void> {
    const cluster = this.#cluster;
    const wanted = nodePortsOf(service);
    const everywhere = await cluster.ifAllowed("Service", () => cluster.allServices());
    const nearby = (): Promise<KubeObject[]> => cluster.list("v1", "Service", service.namespace);
    const services = everywhere === "unknown" ? await cluster.ifAllowed("Service", nearby) : everywhere;
    if (services === "unknown") return;
    this.#keep(services.filter((other) => nodePortsOf(other).some((port) => wanted.includes(port))));
    if (everywhere !== "unknown") for (const port of wanted) this.listed.add(listingOf("Service", "*", String(port)));
  }
}

/** Its last object may stand in its way, or hold data that goes with it. */
function mayMeetLeftover(hook: KubeObject): boolean {
  return hook.kind === "PersistentVolumeClaim" || helmHookRun(hook, "upgrade")?.replacesLeftover === false;
}

function selectsOthers(service: KubeObject, workloads: KubeObject[]): boolean {
  const selector = selectorOf(service);
  return (
    !isEmpty(selector) && !workloads.some((it) => it.namespace === service.namespace && mayHaveLabels(it, selector))
  );
}

export async function withSurroundings(
  cluster: Cluster,
  live: LiveReading,
  objects: KubeObject[],
  hooks: KubeObject[],
): Promise<LiveReading> {
  const reading = new Surroundings(cluster, live);
  const all = [...objects, ...hooks];
  const workloads = all.filter(podOf);
  const targets = targetsOf(all);
  const namespaces = new Set(workloads.map(({ namespace }) => namespace));
  await Promise.all([
    ...[...targets, ...hooks.filter(mayMeetLeftover)].map((ref) => reading.get(ref)),
    ...[...namespaces].map((namespace) => reading.limitsOf(namespace)),
    ...objects.filter((it) => selectsOthers(it, workloads)).map((service) => reading.podsOf(service)),
    ...objects.filter((it) => nodePortsOf(it).length > 0).map((service) => reading.holdersOf(service)),
  ]);
  const unread = [...reading.unreadLimits].sort().map((namespace) => ({
    what: `the Pod Security level, quotas and limit ranges of ${code(namespace)}`,
    reason: "reading them is forbidden",
  }));
  return {
    objects: [...reading.found.values()].sort((a, b) => a.id.localeCompare(b.id)),
    absent: reading.absent,
    listed: reading.listed,
    notChecked: [...live.notChecked, ...unread],
  };
}

function targetsOf(objects: KubeObject[]): ObjectRef[] {
  const needed = objects.flatMap(referencesOf).filter((it) => mustExist(it) && !holdsKeys(it.target));
  return [...new Map(needed.map(({ targetId, target }) => [targetId, target])).values()];
}
