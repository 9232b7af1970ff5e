// Makes one output of those of an Application's sources.

import type { KubeObject } from "../../kube/object.ts";
import type { Release } from "../../model/release.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import type { StoredRelease } from "../../sources/state.ts";
import type { BlindSpot, Manifest, Output } from "../output.ts";

/** Of an object that several sources give, Argo CD applies the last. */
export function lastWins(lists: KubeObject[][]): KubeObject[] {
  const lastGiver = new Map(lists.flatMap((objects, index) => objects.map(({ id }) => [id, index] as const)));
  return lists.flatMap((objects, index) => objects.filter(({ id }) => lastGiver.get(id) === index));
}

function joinedManifest(manifests: Manifest[]): Manifest {
  return {
    objects: lastWins(manifests.map(({ objects }) => objects)),
    hooks: lastWins(manifests.map(({ hooks }) => hooks)),
    uncertain: new Set(manifests.flatMap(({ uncertain }) => [...uncertain])),
  };
}

/** What one chart's unseen values may decide does not reach the objects of another source. */
function joinedBlindSpot(parts: Output[], stored: StoredRelease): BlindSpot {
  const given = new Set(parts.flatMap(({ objects }) => objects.map(({ id }) => id)));
  const unclaimed = stored.objects.filter(({ id }) => !given.has(id));
  const templatesOf = (part: Output): string[] => {
    const spot = part.blindSpot(stored);
    return spot === "everywhere" ? [...part.objects, ...unclaimed].map(({ source = "" }) => source) : [...spot];
  };
  return new Set(parts.flatMap(templatesOf));
}

/** `unread` has an entry for each source that is not among `parts`. */
export function joinedOutput(release: Release, parts: Output[], unread: Unchecked[]): Output {
  const chart = parts.find(({ sources }) => sources.values);
  const sources = parts.map((part) => part.sources);
  const hasVariant = parts.some(({ variant }) => variant);
  return {
    release,
    charts: parts.flatMap(({ charts = [] }) => charts),
    objects: lastWins(parts.map(({ objects }) => objects)),
    variant: hasVariant ? lastWins(parts.map(({ objects, variant }) => variant ?? objects)) : undefined,
    sources: {
      fileOf: (object) => sources.map((it) => it.fileOf(object)).findLast(Boolean),
      isFetched: (object) =>
        (sources.findLast((it) => it.fileOf(object)) ?? chart?.sources)?.isFetched?.(object) ?? false,
      values: chart?.sources.values,
    },
    caveats: [...parts.flatMap(({ caveats }) => caveats), ...unread],
    hasSuppliedValues: parts.some(({ hasSuppliedValues }) => hasSuppliedValues),
    manifest: (masking) => joinedManifest(parts.map((part) => part.manifest(masking))),
    blindSpot: (stored) => joinedBlindSpot(parts, stored),
    mayStillHold: (object) => parts.some((part) => part.mayStillHold(object)),
    cannotSpeakFor: (object) => unread.length > 0 || parts.some((part) => part.cannotSpeakFor?.(object)),
    receipt: async () => (await chart?.receipt()) ?? { valuesFiles: [] },
  };
}
