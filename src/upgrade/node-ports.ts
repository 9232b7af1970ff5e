import type { KubeObject } from "../kube/object.ts";
import { titleOf } from "../kube/object.ts";
import { nodePortsOf } from "../kube/ports.ts";
import { code } from "../text/phrases.ts";
import type { Refusal } from "./refusal.ts";

/** `holders` are the objects that exist at the moment when the Service is written. */
export function* takenNodePorts(service: KubeObject, holders: Iterable<KubeObject>): Generator<Refusal> {
  const wanted = nodePortsOf(service);
  if (wanted.length === 0) return;
  for (const holder of holders) {
    const taken = holder.id === service.id ? undefined : nodePortsOf(holder).find((port) => wanted.includes(port));
    if (taken === undefined) continue;
    const place = holder.namespace === service.namespace ? "" : ` in ${code(holder.namespace)}`;
    const detail = `asks for the node port ${taken}, which ${code(titleOf(holder))}${place} holds at that moment`;
    yield { reason: "port-taken", object: service, path: ["spec", "ports"], detail };
  }
}
