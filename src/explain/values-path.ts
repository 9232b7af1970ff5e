import { Hidden } from "../kube/hidden.ts";
import type { Maybe } from "../kube/json.ts";
import { at, isEmpty } from "../kube/json.ts";
import type { Mask } from "../kube/mask.ts";
import { parsePath } from "../kube/path.ts";
import { hasStandIn } from "../model/stand-in.ts";
import type { ValuesPath } from "../model/values-paths.ts";
import { covers, startsWithPath } from "../model/values-paths.ts";
import { code } from "../text/phrases.ts";
import type { Layers } from "../values/layers.ts";
import { lineOf } from "../values/lines.ts";
import type { ExplainedLayer } from "./layer.ts";
import { SUPPLIED } from "./layer.ts";

function remarkOn(value: Maybe, mask: Mask | undefined): string | undefined {
  if (value === null) return "unsets it";
  if (value === undefined) return "replaces what is around it";
  if (isEmpty(value)) return "empty";
  return mask && code(String(mask(new Hidden(JSON.stringify(value), "private"))));
}

/** Each layer that sets a values path. With `mask`, its value too. */
export function valuesLayers(
  name: string,
  layers: Layers,
  supplied: ValuesPath[],
  mask: Mask | undefined,
): ExplainedLayer[] {
  const path = parsePath(name) ?? [name];
  const found = layers.files.flatMap(({ file, values }, index): Omit<ExplainedLayer, "wins">[] => {
    if (!covers(values, path)) return [];
    if (file.path === "") return [{ what: SUPPLIED }];
    const place = { path: file.path, line: lineOf(file, path) };
    if (file.standIns?.isWhole) return [{ what: "secret values", file: place, remark: "never read" }];
    const kind = file.isInline ? "inline values" : "values file";
    const value = at(values, ...path);
    const remark = hasStandIn(JSON.stringify(value ?? null)) ? SUPPLIED : remarkOn(value, mask);
    return [{ what: index === 0 ? "the chart's defaults" : kind, file: place, remark }];
  });
  const isSupplied = supplied.some((other) => startsWithPath(path, other));
  if (layers.isSet(path)) found.push({ what: "`--set`", remark: isSupplied ? SUPPLIED : undefined });
  return found.map((layer, index) => ({ ...layer, wins: index === found.length - 1 }));
}
