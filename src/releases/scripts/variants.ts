// Several commands, or several ways through one script, often deploy one release.

import { groupBy } from "../../kube/json.ts";
import type { Assignment } from "../../model/assignment.ts";
import { assignedPaths, keysOfPath } from "../../model/assignment.ts";
import type { Release } from "../../model/release.ts";
import { chartKey, releaseKey, valuesFilesOf } from "../../model/release.ts";
import { digestOf } from "../extractor.ts";

const identityOf = (release: Release): string =>
  JSON.stringify([releaseKey(release), chartKey(release), valuesFilesOf(release.source)]);

/** The first of them, in which whatever they set differently is supplied. */
function merged([first, ...others]: [Release, ...Release[]]): Release {
  if (others.length === 0) return first;
  const all = [first, ...others].map(({ source }) => source);
  const isEverywhere = ({ flag, text }: Assignment): boolean =>
    all.every(({ set }) => set.some((it) => it.flag === flag && it.text === text));
  const varying = all.flatMap(({ set }) => set.filter((it) => !isEverywhere(it))).flatMap(assignedPaths);
  const paths = [...all.flatMap(({ supplied }) => supplied.map(({ path }) => path)), ...varying.map(keysOfPath)];
  const digests = [...new Set(all.map(({ definition }) => definition.digest ?? ""))].sort();
  return {
    ...first,
    source: {
      ...first.source,
      definition: { ...first.source.definition, digest: digestOf(digests) },
      set: first.source.set.filter(isEverywhere),
      supplied: [...new Map(paths.map((path) => [path.join("."), { path }])).values()],
    },
    inputs: [...new Set([first, ...others].flatMap(({ inputs }) => inputs))],
  };
}

export function mergeVariants(releases: Release[]): Release[] {
  return [...groupBy(releases, identityOf).values()].map(merged);
}
