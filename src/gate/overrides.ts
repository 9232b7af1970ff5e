// The deploy's own flags, on top of what the repository says of a release.

import type { Assignment } from "../model/assignment.ts";
import { assignedPaths, keysOfPath, splitAssignment } from "../model/assignment.ts";
import type { Release, ValuesLayer } from "../model/release.ts";
import { hasChart, releaseTitle } from "../model/release.ts";
import type { ValuesPath } from "../model/values-paths.ts";
import { startsWithPath } from "../model/values-paths.ts";
import { InputError } from "../sources/errors.ts";
import { code } from "../text/phrases.ts";

export interface Overrides {
  values: ValuesLayer[];
  set: Assignment[];
  /** Every path to which these give a value. */
  paths: ValuesPath[];
  kubeVersion?: string;
  apiVersions: string[];
}

export function withOverrides(release: Release, { values, set, paths, kubeVersion, apiVersions }: Overrides): Release {
  const { source, id } = release;
  if (!hasChart(release) && values.length + set.length > 0) {
    throw new InputError(`${code(releaseTitle(id))} has no chart to take -f or --set; pick a release with --release`);
  }
  const isGiven = (path: ValuesPath): boolean =>
    paths.some((given) => startsWithPath(path, given) || startsWithPath(given, path));
  // One item of a list replaces no other.
  const isReplaced = (part: Assignment): boolean =>
    assignedPaths(part).some((path) => isGiven(keysOfPath(path)) && !path.includes("["));
  const isRepeated = (layer: ValuesLayer): boolean =>
    layer.kind === "file" && values.some((given) => given.kind === "file" && given.path === layer.path);
  const target = {
    ...source.target,
    kubeVersion: kubeVersion ?? source.target.kubeVersion,
    apiVersions: [...source.target.apiVersions, ...apiVersions],
  };
  return {
    ...release,
    source: {
      ...source,
      values: [...source.values.filter((layer) => !isRepeated(layer)), ...values],
      set: [...source.set.flatMap(splitAssignment).filter((part) => !isReplaced(part)), ...set],
      supplied: source.supplied.filter(({ path }) => !isGiven(path)),
      target,
    },
  };
}
