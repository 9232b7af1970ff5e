import type { Maybe } from "../kube/json.ts";
import { at, isMap } from "../kube/json.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import type { SuppliedValue } from "../model/release.ts";
import type { Sketch } from "../model/sketch.ts";
import type { ValuesFile } from "./layer.ts";
import { Layers } from "./layers.ts";
import { standInLayer } from "./stand-ins.ts";

/** A value that nothing is known of is taken to be like the one that it overrides. */
function sketchLike(value: Maybe): Sketch {
  if (typeof value === "boolean") return "flag";
  if (typeof value === "number") return "number";
  if (Array.isArray(value)) return value.length > 0 ? value.map(sketchLike) : ["text"];
  if (!isMap(value)) return "text";
  const entries = Object.entries(value).map(([key, child]) => [key, sketchLike(child)]);
  return entries.length > 0 ? Object.fromEntries(entries) : { supplied: "text" };
}

/** The layer of the values that the deploy supplies, to go on top of `beneath`. */
export function suppliedLayer(supplied: SuppliedValue[], beneath: ValuesFile[], limits: YamlLimits): ValuesFile[] {
  if (supplied.length === 0) return [];
  const needsTypes = supplied.some(({ sketch, sample }) => sketch === undefined && sample === undefined);
  const overridden = needsTypes ? Layers.read({ values: beneath, set: [] }, limits)?.merged : undefined;
  // Where a path is named twice, a sample wins.
  const samplesLast = supplied.toSorted((a, b) => Number(a.sample !== undefined) - Number(b.sample !== undefined));
  const values = samplesLast.map(({ path, sample, sketch }) => ({
    path,
    sample,
    sketch: sketch === undefined ? sketchLike(at(overridden, ...path)) : sketch,
    name: path.join("."),
  }));
  return [{ path: "", ...standInLayer(values) }];
}
