import type { Json, JsonMap } from "../kube/json.ts";
import { at, isEmpty, isMap, mapAt, newMap } from "../kube/json.ts";
import { oncePer } from "../kube/memo.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import { parseYaml, YamlError } from "../kube/yaml.ts";

export type ValuesPath = string[];

export function mergeValues(base: JsonMap, over: JsonMap): JsonMap {
  const merged = newMap(base);
  for (const [key, value] of Object.entries(over)) {
    const earlier = merged[key];
    merged[key] = isMap(value) && isMap(earlier) ? mergeValues(earlier, value) : value;
  }
  return merged;
}

const parsedWithin = oncePer((limits: YamlLimits) =>
  oncePer(
    (content: Buffer): JsonMap =>
      parseYaml(content.toString(), limits)
        .map((document) => mapAt(document))
        .reduce(mergeValues, newMap()),
  ),
);

/** As Helm reads it. The result is shared, and holds raw values: only paths may leave it. */
export function parseValues(content: Buffer, limits: YamlLimits): JsonMap {
  return parsedWithin(limits)(content);
}

/** Lists and empty mappings count as single values, since that is how layers replace them. */
export function* valueLeaves(values: JsonMap, path: ValuesPath = []): Generator<[ValuesPath, Json]> {
  for (const [key, value] of Object.entries(values)) {
    if (isMap(value) && !isEmpty(value)) yield* valueLeaves(value, [...path, key]);
    else yield [[...path, key], value];
  }
}

/** Whether the layer sets this path, or replaces something around it. */
export function covers(values: JsonMap, path: ValuesPath): boolean {
  return path.some((_, index) => {
    const value = at(values, ...path.slice(0, index + 1));
    return value !== undefined && (index === path.length - 1 || !isMap(value));
  });
}

/** A layer that sets one value. */
export function nestedValue([key = "", ...rest]: ValuesPath, value: Json): JsonMap {
  return newMap({ [key]: rest.length > 0 ? nestedValue(rest, value) : value });
}

/** Undefined for a file that we cannot parse, though Helm may. */
export function tryParseValues(content: Buffer, limits: YamlLimits): JsonMap | undefined {
  try {
    return parseValues(content, limits);
  } catch (error) {
    if (error instanceof YamlError) return undefined;
    throw error;
  }
}

export const startsWithPath = (path: ValuesPath, start: ValuesPath): boolean =>
  start.every((key, index) => key === path[index]);
