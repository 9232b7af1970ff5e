import { at, compare, isEmpty } from "../../../kube/json.ts";
import type { YamlLimits } from "../../../kube/yaml.ts";
import type { ReleaseSource } from "../../../model/release.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import { covers, tryParseValues, valueLeaves } from "../../../model/values-paths.ts";
import type { Rendering } from "../../../render/render.ts";
import type { DeadValue } from "../../../rules/model/change.ts";
import { Layers } from "../../../values/layers.ts";
import { lineOf } from "../../../values/lines.ts";

/** Values that the change removes from its files, and that are rendered all the same. */
export function reusedValues(old: Layers, next: Layers, { options }: ReleaseSource): DeadValue[] {
  const isStillSet = (path: ValuesPath): boolean =>
    next.isSet(path) || next.files.slice(1).some(({ file, values }) => file.path !== "" && covers(values, path));
  const cause = { kind: "reused", isByDefault: options.reuses === "nothing" } as const;
  return old.files.slice(1).flatMap(({ file, values }) =>
    [...valueLeaves(values)].flatMap(([path, value]) => {
      const lingers = !isEmpty(value) && compare(at(next.merged, ...path), value) === "same";
      const isDefault = compare(at(next.files[0]?.values, ...path), value) === "same";
      if (!file.gitId || !lingers || isDefault || isStillSet(path)) return [];
      return { key: path.join("."), file: { path: file.path }, isChartDefault: false, cause };
    }),
  );
}

/** Defaults that the change adds or alters, and that `--reuse-values` never reads. */
export function passedOverDefaults(base: Rendering, head: Rendering, limits: YamlLimits): DeadValue[] {
  const [file] = head.request.values;
  if (head.release.source.keptDefaults === undefined || !file?.gitId) return [];
  const [before, after] = [base, head].map(({ request }) =>
    tryParseValues(request.chart.files.get("values.yaml") ?? Buffer.alloc(0), limits),
  );
  const layers = Layers.read(head.request, limits);
  if (!before || !after || !layers) return [];
  return [...valueLeaves(after)].flatMap(([path, value]): DeadValue[] => {
    const old = at(before, ...path);
    // A new option that is off or empty renders as if it were not there.
    const isIdle = old === undefined && (isEmpty(value) || value === false);
    const isOverridden = layers.isSet(path) || layers.overriding(0, path) !== undefined;
    if (compare(old, value) === "same" || isIdle || isOverridden) return [];
    const place = { path: file.path, line: lineOf(file, path) };
    return [{ key: path.join("."), file: place, isChartDefault: true, cause: { kind: "old-defaults" } }];
  });
}
