import type { Release } from "../model/release.ts";
import type { Change, DeadValue } from "../rules/model/change.ts";

/** The values that do nothing in one release, and the files that it reads. */
export interface DeadInRelease {
  release: Release;
  files: Set<string>;
  dead: DeadValue[];
}

const placeOfValue = ({ file, key }: DeadValue): string => `${file.path} ${key}`;

/** A value that matters in any release that reads its file is not dead. */
export function deadEverywhere(releases: DeadInRelease[]): Change[] {
  const verdicts = releases.map(({ files, dead }) => ({ files, dead: new Set(dead.map(placeOfValue)) }));
  const isDeadEverywhere = (value: DeadValue): boolean =>
    verdicts.every(({ files, dead }) => !files.has(value.file.path) || dead.has(placeOfValue(value)));
  return releases.map(({ release, dead }) => ({ release, deadValues: dead.filter(isDeadEverywhere) }));
}
