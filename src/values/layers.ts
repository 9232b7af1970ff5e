import { at, isMap, type JsonMap, mapAt, newMap } from "../kube/json.ts";
import { YamlError, type YamlLimits } from "../kube/yaml.ts";
import type { Assignment } from "../model/assignment.ts";
import { assignedPaths, keysOfPath } from "../model/assignment.ts";
import type { Unchecked } from "../model/unchecked.ts";
import type { ValuesPath } from "../model/values-paths.ts";
import { covers, mergeValues, parseValues } from "../model/values-paths.ts";
import { code, listed } from "../text/phrases.ts";
import type { ValuesFile } from "./files.ts";

export interface LayeredValues {
  /** The chart's own values.yaml, then each layer. */
  values: ValuesFile[];
  set: Assignment[];
}

/** A render's values, layer by layer. They are raw: only paths may leave here. */
export class Layers {
  readonly files: { file: ValuesFile; values: JsonMap }[];
  readonly merged: JsonMap;
  readonly #setPaths: ValuesPath[];

  /** Throws `YamlError` for a file that Helm reads and we do not. */
  constructor({ values, set }: LayeredValues, limits: YamlLimits) {
    this.files = values.map((file) => ({ file, values: parseValues(file.content, limits) }));
    this.merged = this.files.map((layer) => layer.values).reduce(mergeValues, newMap());
    this.#setPaths = set.flatMap(assignedPaths).map(keysOfPath);
  }

  static read(request: LayeredValues, limits: YamlLimits): Layers | undefined {
    try {
      return new Layers(request, limits);
    } catch (error) {
      if (error instanceof YamlError) return undefined;
      throw error;
    }
  }

  isSet(path: ValuesPath): boolean {
    return this.#setPaths.some((set) => set.every((key, index) => key === path[index]));
  }

  /** The last file after layer `index` that sets the path. */
  overriding(index: number, path: ValuesPath): ValuesFile | undefined {
    return this.files.slice(index + 1).findLast(({ values }) => covers(values, path))?.file;
  }

  /** The nearest `enabled`, or the like, that is off around the path. */
  offSwitch(path: ValuesPath): string | undefined {
    for (let depth = path.length - 1; depth >= 0; depth--) {
      const around = at(this.merged, ...path.slice(0, depth));
      const name = isMap(around)
        ? ["enabled", "enable", "create"].find((key) => mapAt(around)[key] === false)
        : undefined;
      if (name && !(name === path[depth] && depth === path.length - 1))
        return [...path.slice(0, depth), name].join(".");
    }
    return undefined;
  }
}

/** User values of the stored release that no committed file supplies. They are never passed to the chart. */
export function uncommittedValues(paths: ValuesPath[], requests: LayeredValues[], limits: YamlLimits): Unchecked[] {
  const sides = paths.length > 0 ? requests.flatMap((request) => Layers.read(request, limits) ?? []) : [];
  const missing = paths.filter((path) => !sides.some((layers) => layers.isSet(path) || layers.overriding(0, path)));
  if (missing.length === 0) return [];
  const what = `the deployed value${missing.length > 1 ? "s" : ""} ${listed(
    missing.map((path) => code(path.join("."))),
    12,
  )}`;
  return [{ what, reason: "no committed file supplies that, so the real deploy may render something else" }];
}
