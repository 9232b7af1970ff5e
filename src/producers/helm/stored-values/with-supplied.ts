import type { Assignment } from "../../../model/assignment.ts";
import { assignedPaths, splitAssignment } from "../../../model/assignment.ts";
import type { Release, SuppliedValue } from "../../../model/release.ts";
import { startsWithPath } from "../../../model/values-paths.ts";
import type { StoredRelease } from "../../../sources/state.ts";
import { asSupplied } from "./committed.ts";

/** The release with more supplied values, and with the stored release's types for those that it declares. */
export function withSupplied(release: Release, more: SuppliedValue[], stored: StoredRelease | undefined): Release {
  const typed = release.source.supplied.flatMap((declared): SuppliedValue[] => {
    const deployed = stored?.userValues?.filter(({ path }) => startsWithPath(path, declared.path)) ?? [];
    if (deployed.length === 0 || declared.sample !== undefined) return [declared];
    return deployed.map((value) => ({ ...asSupplied(value), isReused: declared.isReused }));
  });
  const isNew = ({ path }: SuppliedValue): boolean => !typed.some((it) => it.isReused && it.path === path);
  // `--set` would override the layer of stand-ins.
  const isReplaced = (part: Assignment): boolean =>
    assignedPaths(part).some((path) => more.some((it) => !it.isGuessed && it.path.join(".") === path));
  const set = release.source.set.flatMap((whole) => {
    const parts = splitAssignment(whole);
    return parts.some(isReplaced) ? parts.filter((part) => !isReplaced(part)) : whole;
  });
  return { ...release, source: { ...release.source, set, supplied: [...more.filter(isNew), ...typed] } };
}
