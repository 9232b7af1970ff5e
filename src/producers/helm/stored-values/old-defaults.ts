// `--reuse-values` puts the last revision's defaults in place of the new chart's. It does so on every upgrade, so they
// may be those of the very first install.

import type { JsonMap } from "../../../kube/json.ts";
import { fingerprint, newMap } from "../../../kube/json.ts";
import type { YamlLimits } from "../../../kube/yaml.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import { mergeValues, nestedValue, tryParseValues, valueLeaves } from "../../../model/values-paths.ts";
import type { Chart } from "../../../sources/chart/assemble.ts";
import type { UserValue } from "../../../sources/state.ts";

export interface OldDefaults {
  text: string;
  /** The record has another value for these than the committed chart. */
  differing: UserValue[];
}

/** Helm stores the defaults of declared dependencies among their parent's. */
function defaultsOf({ files, homes, metadata }: Chart, limits: YamlLimits): JsonMap | undefined {
  const charts = homes
    .map(({ logical, prefix }) => ({ path: logical.split("/charts/").slice(1), prefix }))
    .filter(({ path }) => path.length === 0 || metadata.dependencies.length > 0)
    .sort((a, b) => b.path.length - a.path.length);
  let merged = newMap();
  for (const { path, prefix } of charts) {
    const values = tryParseValues(files.get(`${prefix}values.yaml`) ?? Buffer.alloc(0), limits);
    if (!values) return undefined;
    merged = mergeValues(merged, path.length > 0 ? nestedValue(path, values) : values);
  }
  return merged;
}

const keyOf = (path: ValuesPath): string => JSON.stringify(path);

/** The committed chart's defaults, less those that the stored release does not have. */
export function oldDefaults(chart: Chart, stored: UserValue[] | undefined, limits: YamlLimits): OldDefaults {
  const values = defaultsOf(chart, limits);
  if (!values) return { text: chart.files.get("values.yaml")?.toString() ?? "", differing: [] };
  if (!stored) return { text: JSON.stringify(values), differing: [] };
  const byPath = new Map(stored.map((value) => [keyOf(value.path), value]));
  const known = new Set(stored.flatMap(({ path }) => path.map((_, index) => keyOf(path.slice(0, index + 1)))));
  // Helm may drop a null from the record.
  const kept = [...valueLeaves(values)].filter(([path, value]) => value === null || known.has(keyOf(path)));
  const differing = kept.flatMap(([path, value]) => {
    const old = byPath.get(keyOf(path));
    return old?.fingerprint !== undefined && old.fingerprint !== fingerprint(value) ? old : [];
  });
  const layers = kept.map(([path, value]) => nestedValue(path, value));
  return { text: JSON.stringify(layers.reduce(mergeValues, newMap())), differing };
}
