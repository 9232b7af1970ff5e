import { Document } from "yaml";
import { groupBy } from "../kube/json.ts";
import type { Release } from "../model/release.ts";
import { chartKey, releaseKey, valuesFilesOf } from "../model/release.ts";

const ADVICE = ` For each release, check its name and namespace, and say where it is deployed:
   deployed: { cluster: NAME }   a cluster that the operator has granted to this repository
   deployed: { file: PATH }      a snapshot, or the output of helm get manifest
   deployed: { ref: BRANCH }     the git ref that is deployed`;

/** A configuration that stands for these discovered releases. */
export function suggestedConfig(releases: Release[]): string {
  // Another tool's file is named, not copied, so that the two cannot part.
  const byFile = groupBy(releases, (release) => release.source.definition.file ?? releaseKey(release));
  const entries = [...byFile.values()].map(([release]) => {
    const { file } = release.source.definition;
    const values = valuesFilesOf(release.source);
    return file
      ? { from: file }
      : { ...release.id, chart: chartKey(release) || ".", values: values.length > 0 ? values : undefined };
  });
  return Object.assign(new Document({ releases: entries }), { commentBefore: ADVICE }).toString();
}
