import { Document } from "yaml";
import { type Release, releaseKey } from "../config/release.ts";
import { groupBy } from "../kube/json.ts";

const ADVICE = ` For each release, check its name and namespace, and say where it is deployed:
   deployed: { cluster: NAME }   a cluster that the operator has granted to this repository
   deployed: { file: PATH }      a snapshot, or the output of helm get manifest
   deployed: { ref: BRANCH }     the git ref that is deployed`;

/** A configuration that stands for these discovered releases. */
export function suggestedConfig(releases: Release[]): string {
  // Another tool's file is named, not copied, so that the two cannot part.
  const entries = [...groupBy(releases, (release) => release.definedIn ?? releaseKey(release)).values()].map(
    ([release]) => {
      const { name, namespace, environment, chart, values, definedIn } = release;
      if (definedIn) return { from: definedIn };
      return {
        name,
        namespace,
        environment,
        chart: chart || ".",
        values: values.length > 0 ? values.map(({ file }) => file) : undefined,
      };
    },
  );
  return Object.assign(new Document({ releases: entries }), { commentBefore: ADVICE }).toString();
}
