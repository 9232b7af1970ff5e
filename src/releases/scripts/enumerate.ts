// A path such as `values-$ENV.yaml` stands for one release for each file that fits it.

import { TooManyBranches } from "./shell.ts";
import { fillUnknowns, isKnown, unknownsIn } from "./unknowns.ts";
import { entryOf } from "./world.ts";

export type Assumed = Record<string, string>;

const MOST_RELEASES_A_COMMAND = 500;

/** The values of the path's unknowns that make it one of `existing`. */
function valuesFitting(path: string, existing: string[]): Assumed[] {
  const names = unknownsIn(path).map(({ name }) => name);
  const pieces = fillUnknowns(path, () => "\0").split("\0");
  // Without a fixed part in its last name or its folder, it could be any file.
  if (!pieces.some((piece) => /[a-z]/i.test(piece.replace(/\.ya?ml$/, "")))) return [];
  const pattern = new RegExp(`^${pieces.map((piece) => piece.replace(/[^\w/]/g, "\\$&")).join("([^/]+)")}$`);
  return existing.flatMap((candidate) => {
    const values = pattern.exec(candidate)?.slice(1) ?? [];
    const assumed = Object.fromEntries(values.map((value, index) => [names[index], value]));
    return values.length > 0 && fillUnknowns(path, ({ name }) => assumed[name]) === candidate ? assumed : [];
  });
}

export interface Enumerable {
  /** In the repository, with unknowns. */
  path: string;
  existing: string[];
}

/** Each way to fill the paths' unknowns. One that nothing fits stays unknown. */
export function enumerate(paths: Enumerable[], isAllowed: (name: string, value: string) => boolean): Assumed[] {
  let ways: Assumed[] = [{}];
  for (const { path, existing } of paths) {
    ways = ways.flatMap((assumed): Assumed[] => {
      const open = fillUnknowns(path, ({ name }) => entryOf(assumed, name));
      if (isKnown(open)) return [assumed];
      const fitting = valuesFitting(open, existing);
      const allowed = fitting.filter((more) => Object.entries(more).every(([name, value]) => isAllowed(name, value)));
      return fitting.length > 0 ? allowed.map((more) => ({ ...assumed, ...more })) : [assumed];
    });
    if (ways.length > MOST_RELEASES_A_COMMAND) throw new TooManyBranches();
  }
  return ways;
}
