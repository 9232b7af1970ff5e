import { shownPaths } from "../model/assignment.ts";
import type { LayeredValues } from "../values/layer.ts";

const YAML_KEY = /(?<![\w./-])[\w./-]+(?=["']?:)/g;

/** The paths of `--set`, as far as they are known to be names. */
export function shownSetPaths({ values, set }: LayeredValues): string[] {
  const isKnownKey = (key: string): boolean =>
    values.some(({ content }) => content.toString().match(YAML_KEY)?.includes(key));
  return set.flatMap((assignment) => shownPaths(assignment, isKnownKey));
}
