import type { KubeObject } from "../../kube/object.ts";
import { indexById } from "../../kube/object.ts";
import type { Rendering } from "../../render/render.ts";
import type { Manifest } from "../../render/unstable-fields.ts";
import { maskUnstableFields } from "../../render/unstable-fields.ts";
import type { StoredRelease } from "../../sources/state.ts";
import { blindSpotOf } from "./blind-spot.ts";
import type { MaskedRendering } from "./objects.ts";
import { asDeployed } from "./objects.ts";

/** Where base does not render, the stored release takes its place. */
export interface Manifests {
  base: Manifest;
  head: Manifest;
}

/** Both renders as they are, and as they will be proposed once the deploy has supplied its values. */
export function manifestsOf(
  head: Rendering,
  base: Rendering | undefined,
  standIn: StoredRelease,
  stored: StoredRelease | undefined,
): { rendered: Manifests; proposed: Manifests; carried: KubeObject[] } {
  const masking = { role: "next", stored: indexById(standIn.objects) } as const;
  const masked = (rendering: Rendering): MaskedRendering => ({
    rendering,
    manifest: maskUnstableFields(rendering, masking),
  });
  const onHead = masked(head);
  const onBase = base && masked(base);
  const spot = stored ? blindSpotOf(base ?? head, stored) : new Set<string>();
  const next = asDeployed(onHead, onBase ?? onHead, standIn, spot);
  const asItIs = { ...standIn, uncertain: new Set<string>() };
  return {
    rendered: { base: onBase?.manifest ?? asItIs, head: onHead.manifest },
    proposed: { base: onBase ? asDeployed(onBase, onBase, standIn, spot).manifest : asItIs, head: next.manifest },
    carried: next.carried,
  };
}
