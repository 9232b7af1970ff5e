import { at, compare, isEmpty } from "../../kube/json.ts";
import type { ReleaseSource } from "../../model/release.ts";
import type { ValuesPath } from "../../model/values-paths.ts";
import { covers, valueLeaves } from "../../model/values-paths.ts";
import type { DeadValue } from "../../rules/model/change.ts";
import type { Layers } from "../../values/layers.ts";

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
