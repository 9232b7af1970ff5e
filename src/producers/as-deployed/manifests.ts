import type { KubeObject } from "../../kube/object.ts";
import { indexById } from "../../kube/object.ts";
import type { StoredRelease } from "../../sources/state.ts";
import type { Manifest, Output } from "../output.ts";
import type { MaskedOutput } from "./objects.ts";
import { asDeployed } from "./objects.ts";

/** Where base does not render, the stored release takes its place. */
export interface Manifests {
  base: Manifest;
  head: Manifest;
}

/** An object whose very text is rendered again is that object, which spares every comparison of the two. */
function sharedWith({ objects }: Manifest, stored: KubeObject[]): KubeObject[] {
  const rendered = indexById(objects);
  return stored.map((object) => {
    const twin = rendered.get(object.id);
    return twin?.document && twin.document === object.document && object.kind !== "Secret" ? twin : object;
  });
}

/** Both renders as they are, and as they will be proposed once the deploy has supplied its values. */
export function manifestsOf(
  head: Output,
  base: Output | undefined,
  standIn: StoredRelease,
  stored: StoredRelease | undefined,
): { rendered: Manifests; proposed: Manifests; carried: KubeObject[] } {
  const masking = { role: "next", stored: indexById(standIn.objects) } as const;
  const masked = (output: Output): MaskedOutput => ({
    output,
    manifest: output.manifest(masking),
  });
  const onHead = masked(head);
  const onBase = base && masked(base);
  const spot = stored ? (base ?? head).blindSpot(stored) : new Set<string>();
  const next = asDeployed(onHead, onBase ?? onHead, standIn, spot);
  const asItIs = { ...standIn, objects: sharedWith(onHead.manifest, standIn.objects), uncertain: new Set<string>() };
  return {
    rendered: { base: onBase?.manifest ?? asItIs, head: onHead.manifest },
    proposed: { base: onBase ? asDeployed(onBase, onBase, standIn, spot).manifest : asItIs, head: next.manifest },
    carried: next.carried,
  };
}
