// The values that a chart and its dependencies declare, in their defaults and schemas.

import type { Limits } from "../../config/operator.ts";
import type { JsonMap, Maybe } from "../../kube/json.ts";
import { at, isMap, mapAt, mapValues, newMap } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import type { ValuesPath } from "../../model/values-paths.ts";
import { mergeValues, nestedValue, tryParseValues } from "../../model/values-paths.ts";
import type { Chart } from "../../sources/chart/assemble.ts";

/** Under which keys the top chart sees the values of `web/charts/cache`. */
export const keysOfHome = (home: string): ValuesPath => home.split("/charts/").slice(1);

/** A parent's values win over its dependencies'. */
function merged(chart: Chart, read: (prefix: string, subcharts: string[]) => JsonMap | undefined): JsonMap {
  const layers = chart.homes.map(({ logical, prefix }) => {
    const keys = keysOfHome(logical);
    const below = chart.homes.filter((home) => home.logical.startsWith(`${logical}/`));
    const subcharts = below.flatMap((home) => keysOfHome(home.logical)[keys.length] ?? []);
    const values = read(prefix, subcharts) ?? newMap();
    return keys.length > 0 ? nestedValue(keys, values) : values;
  });
  return layers.reduce(mergeValues, newMap());
}

const fileAt = ({ files }: Chart, path: string, limits: Limits): JsonMap | undefined => {
  const content = files.get(path);
  return content && tryParseValues(content, limits);
};

/** The keys of a schema, as values without content. */
function outlineOf(schema: Maybe): JsonMap {
  const properties = Object.entries(mapAt(schema, "properties"));
  return newMap(Object.fromEntries(properties.map(([key, property]) => [key, outlineOf(property)])));
}

export class DeclaredValues {
  /** Raw: only paths, flags and small numbers may leave here. */
  readonly defaults: JsonMap;
  /** Without what a chart only sets for its dependencies. */
  readonly #own: JsonMap;
  readonly #schema: JsonMap;

  constructor(chart: Chart, limits: Limits) {
    this.defaults = merged(chart, (prefix) => fileAt(chart, `${prefix}values.yaml`, limits));
    this.#own = merged(chart, (prefix, subcharts) =>
      mapValues(mapAt(fileAt(chart, `${prefix}values.yaml`, limits)), (value, key) =>
        subcharts.includes(key) ? undefined : value,
      ),
    );
    this.#schema = merged(chart, (prefix) => outlineOf(fileAt(chart, `${prefix}values.schema.json`, limits)));
  }

  has(path: ValuesPath): boolean {
    return [this.#own, this.#schema].some((values) => at(values, ...path) !== undefined);
  }

  /** The paths that the other chart lacks, mappings included. */
  onlyHere(other: DeclaredValues): ValuesPath[] {
    const found = new Map<string, ValuesPath>();
    const visit = (node: Maybe, path: ValuesPath): void => {
      if (!other.has(path)) found.set(path.join("."), path);
      if (isMap(node)) for (const [key, child] of Object.entries(node)) visit(child, [...path, key]);
    };
    visit(this.#own, []);
    visit(this.#schema, []);
    return [...found.values()];
  }
}

const declaredWithin = oncePer((limits: Limits) => oncePer((chart: Chart) => new DeclaredValues(chart, limits)));

export const declaredBy = (chart: Chart, limits: Limits): DeclaredValues => declaredWithin(limits)(chart);
