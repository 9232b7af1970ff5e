import { isLeaf, leafHolds, type Maybe } from "../kube/json.ts";
import type { ValuesPath } from "../model/values-paths.ts";
import { valueLeaves } from "../model/values-paths.ts";
import type { ValuesFile } from "./layer.ts";
import type { Layers } from "./layers.ts";

const letters = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");

/**
 * The value that a rendered field most likely comes from: one that it equals or ends in, under a name like the
 * field's. This is a guess, and is worded as one.
 */
export function likelySource(
  layers: Layers,
  rendered: Maybe,
  names: string[],
): { path: ValuesPath; file: ValuesFile } | undefined {
  const equal = [...valueLeaves(layers.merged)].filter(
    ([, value]) =>
      isLeaf(value) &&
      value !== "" &&
      leafHolds(rendered, (text) => text === String(value) || text.endsWith(`:${value}`)),
  );
  const words = names.map((name) => letters(name).replace(/s$/, "")).filter((word) => word.length > 2);
  const likeness = (path: ValuesPath): number =>
    words.filter((word) =>
      path.some((key) => letters(key).includes(word) || (key.length > 3 && word.includes(letters(key)))),
    ).length;
  const [path] = equal
    .map(([found]) => found)
    .filter((found) => likeness(found) > 0)
    .sort((a, b) => likeness(b) - likeness(a));
  const file = path && layers.overriding(-1, path);
  return path && file && !file.standIns?.isWhole ? { path, file } : undefined;
}
