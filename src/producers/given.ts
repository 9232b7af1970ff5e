import type { KubeObject } from "../kube/object.ts";
import type { Release } from "../model/release.ts";
import type { Output } from "./output.ts";
import { manifestOf } from "./output.ts";

/** Objects that the user has rendered. Nothing in them is unknown, and nothing is known of their sources. */
export function outputOfGiven(release: Release, objects: KubeObject[]): Output {
  return {
    release,
    objects,
    sources: { fileOf: () => undefined },
    caveats: [],
    hasSuppliedValues: false,
    manifest: () => manifestOf(release, objects),
    blindSpot: () => new Set(),
    mayStillHold: () => false,
    receipt: async () => ({ valuesFiles: [] }),
  };
}
