import type { Release } from "../model/release.ts";
import type { State } from "../sources/release-state.ts";
import { code } from "../text/phrases.ts";
import { recordNamespaceOf } from "./records.ts";

export function whyNotAuditable(
  release: Release,
  { facts, stored, cluster, live, misplaced }: State,
): string | undefined {
  if (misplaced && !live) return misplaced;
  if (facts && !stored) {
    return `the cluster has no release ${code(release.id.name)} in ${code(recordNamespaceOf(release))}: it is not installed yet, or the name is mistyped`;
  }
  if (!stored || !(cluster || live)) {
    return "an audit needs the stored release and the live objects, from a cluster, a snapshot, or `--manifest` with `--live`";
  }
  if (!stored.latest?.status.startsWith("pending")) return undefined;
  return `revision ${stored.latest.revision} is ${code(stored.latest.status)}, and a deploy in progress is no drift`;
}
