// A path such as `values-$ENV.yaml` stands for one release for each file that fits it.

import { entryOf } from "../../kube/json.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { mayBeEnvironment } from "../names.ts";
import { keepWithin } from "./limits.ts";
import { fillUnknowns, isKnown, repositoryPath, soleUnknown, unknownsIn } from "./unknowns.ts";
import type { World } from "./world.ts";

export type Assumed = Record<string, string>;

/** With more, a path says too little, and matching it takes too long. */
const MOST_UNKNOWNS_IN_A_PATH = 6;
const LONGEST_PATH = 4096;

/** The values of the path's unknowns that make it one of `existing`. */
function valuesFitting(path: string, existing: string[]): Assumed[] {
  const names = unknownsIn(path).map(({ name }) => name);
  if (names.length > MOST_UNKNOWNS_IN_A_PATH || path.length > LONGEST_PATH) return [];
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
export function enumerate(paths: Enumerable[], { excluded }: World): Assumed[] {
  const isAllowed = (name: string, value: string): boolean =>
    !entryOf(excluded, name)?.includes(value) && mayBeEnvironment(value);
  let ways: Assumed[] = [{}];
  for (const { path, existing } of paths) {
    ways = ways.flatMap((assumed): Assumed[] => {
      const open = fillUnknowns(path, ({ name }) => entryOf(assumed, name));
      if (isKnown(open)) return [assumed];
      const fitting = valuesFitting(open, existing);
      const allowed = fitting.filter((more) => Object.entries(more).every(([name, value]) => isAllowed(name, value)));
      return fitting.length > 0 ? allowed.map((more) => ({ ...assumed, ...more })) : [assumed];
    });
    keepWithin("releases", ways.length);
  }
  return ways;
}

/** One world for each committed file that a path such as `envs/$STAGE.env` may name. */
export function worldsNaming(word: string, folder: string, world: World, tree: Tree): World[] {
  const path = repositoryPath(folder, word);
  // A word that starts with a variable may lie anywhere, and names no environment.
  const isAnywhere = soleUnknown(word.split("/")[0] ?? "") && !word.endsWith(".env");
  if (path === undefined || isKnown(path) || isAnywhere) return [];
  return enumerate([{ path, existing: tree.filesBelow("") }], world).flatMap((assumed) => {
    const environment = Object.values(assumed).at(-1);
    return environment === undefined ? [] : { ...world, environment, assumed: { ...world.assumed, ...assumed } };
  });
}
