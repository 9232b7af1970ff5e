import { assignedPaths, keysOfPath, NOT_SHOWN, shownPaths, splitAssignment } from "../model/assignment.ts";
import type { SuppliedValue } from "../model/release.ts";
import type { ValuesPath } from "../model/values-paths.ts";
import type { LayeredValues } from "../values/layer.ts";

const YAML_KEY = /(?<![\w./-])[\w./-]+(?=["']?:)/g;

function isKnownKey({ values }: LayeredValues, key: string): boolean {
  const committed = values.filter(({ standIns }) => !standIns?.isWhole);
  return committed.some(({ content }) => content.toString().match(YAML_KEY)?.includes(key));
}

/** The paths of `--set`, as far as they are known to be names. */
export function shownSetPaths(layers: LayeredValues): string[] {
  return layers.set.flatMap((assignment) => shownPaths(assignment, (key) => isKnownKey(layers, key)));
}

/** The same for a path that the deploy supplies. */
export function shownSuppliedPath(path: ValuesPath, layers: LayeredValues, supplied: SuppliedValue[]): ValuesPath {
  const tails = layers.set.flatMap(splitAssignment).filter(({ followsComma }) => followsComma);
  const doubtful = [
    ...tails.flatMap(assignedPaths).map(keysOfPath),
    ...supplied.filter(({ followsComma }) => followsComma).map((it) => it.path),
  ];
  const [key = ""] = path;
  return doubtful.some(([first]) => first === key) && !isKnownKey(layers, key) ? [NOT_SHOWN] : path;
}
