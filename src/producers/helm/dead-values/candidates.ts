import type { Json, Maybe } from "../../../kube/json.ts";
import { at, compare, isEmpty } from "../../../kube/json.ts";
import type { Unchecked } from "../../../model/unchecked.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import { valueLeaves } from "../../../model/values-paths.ts";
import type { DeadCause, DeadValue } from "../../../rules/model/change.ts";
import type { ValuesFile } from "../../../values/layer.ts";
import type { Layers } from "../../../values/layers.ts";
import { isAnchored, lineOf } from "../../../values/lines.ts";

/** A value that the pull request changes. */
export interface Candidate {
  path: ValuesPath;
  value: Json;
  earlier: Maybe;
  file: ValuesFile;
  layer: number;
}

export function changedValues(base: Layers, head: Layers): Candidate[] {
  return head.files.flatMap(({ file, values }, layer) => {
    const isSame = (other: ValuesFile): boolean => other.path === file.path && other.isInline === file.isInline;
    const old = layer === 0 ? base.files[0] : base.files.slice(1).find((other) => isSame(other.file));
    // A fetched chart's own defaults are not this pull request's doing.
    if (!file.gitId || file.standIns?.isWhole || old?.file.content.equals(file.content)) return [];
    return [...valueLeaves(values)].flatMap(([path, value]) => {
      const isChanged = !isEmpty(value) && compare(at(old ? old.values : base.merged, ...path), value) !== "same";
      if (!isChanged || isAnchored(file, path)) return [];
      return { path, value, earlier: at(base.merged, ...path), file, layer };
    });
  });
}

/** The later layer that gives the path another value, if there is one. */
export function overriderOf({ path, layer, value }: Candidate, layers: Layers): DeadCause | undefined {
  if (layers.isSet(path)) return { kind: "overridden", by: "--set" };
  const later = layers.overriding(layer, path);
  if (!later || compare(at(layers.merged, ...path), value) === "same") return undefined;
  return { kind: "overridden", by: later.path ? { path: later.path, line: lineOf(later, path) } : "the deploy" };
}

export function deadValueOf({ path, file, layer }: Candidate, cause: DeadCause): DeadValue {
  return {
    key: path.join("."),
    file: { path: file.path, line: lineOf(file, path) },
    isChartDefault: layer === 0,
    cause,
  };
}

export interface DeadValues {
  dead: DeadValue[];
  unchecked: Unchecked[];
}
