// Which of a release's objects are plain ones. An Application may have both those and a chart.

import type { Release } from "./release.ts";
import { hasChart, partsOf } from "./release.ts";

export const hasManifests = (release: Release): boolean => !partsOf(release).every(hasChart);

/** Whether a file, or the object that it gives, is among the release's plain objects. */
export function isOfManifests(release: Release, path: string | undefined): boolean {
  return !hasChart(release) || partsOf(release).some(({ source }) => source.manifests?.inputs.includes(path ?? ""));
}
