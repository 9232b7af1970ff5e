import { type JsonMap, mapAt, newMap } from "../kube/json.ts";
import { YamlError, type YamlLimits } from "../kube/yaml.ts";
import { assignedPaths, keysOfPath } from "../model/assignment.ts";
import type { ValuesPath } from "../model/values-paths.ts";
import { covers, mergeValues, parseValues, startsWithPath } from "../model/values-paths.ts";
import type { LayeredValues, ValuesFile } from "./layer.ts";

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
    return this.#setPaths.some((set) => startsWithPath(path, set));
  }

  /** The last file after layer `index` that sets the path. */
  overriding(index: number, path: ValuesPath): ValuesFile | undefined {
    return this.files.slice(index + 1).findLast(({ values }) => covers(values, path))?.file;
  }

  offSwitch(path: ValuesPath): string | undefined {
    return offSwitchIn(this.merged, path);
  }
}

/** The nearest `enabled`, or the like, that is off around the path. */
export function offSwitchIn(values: JsonMap, path: ValuesPath): string | undefined {
  for (let depth = path.length - 1; depth >= 0; depth--) {
    const around = mapAt(values, ...path.slice(0, depth));
    const name = ["enabled", "enable", "create"].find((key) => around[key] === false);
    if (name && !(name === path[depth] && depth === path.length - 1)) return [...path.slice(0, depth), name].join(".");
  }
  return undefined;
}
