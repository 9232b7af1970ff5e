import { at, isEmpty, mapAt } from "../../../kube/json.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import type { DeadCause } from "../../../rules/model/change.ts";
import type { ChartMetadata } from "../../../sources/chart/metadata.ts";
import { nearestName } from "../../../text/nearest.ts";
import type { Layers } from "../../../values/layers.ts";
import type { TemplateText } from "./template-text.ts";

/** The path with its first unknown key replaced by the nearest known one. */
function nearPath(path: ValuesPath, layers: Layers, text: TemplateText): string | undefined {
  for (const [depth, key] of path.entries()) {
    const parent = path.slice(0, depth);
    const read = text.paths
      .filter((other) => parent.every((name, index) => other[index] === name))
      .flatMap((other) => other[depth] ?? []);
    const known = [...Object.keys(mapAt(layers.files[0]?.values, ...parent)), ...read];
    if (known.includes(key)) continue;
    const near = nearestName(key, known);
    return near && path.with(depth, near).join(".");
  }
  return undefined;
}

export function whyDead(
  path: ValuesPath,
  layers: Layers,
  text: TemplateText,
  { dependencies }: ChartMetadata,
): DeadCause {
  const [top] = path;
  const dependency = dependencies.find(({ name, alias }) => (alias ?? name) === top);
  const alias = dependency ? undefined : dependencies.find(({ name }) => name === top)?.alias;
  if (alias && !text.reads(path)) return { kind: "aliased", alias };
  const near = nearPath(path, layers, text);
  if (near) return { kind: "unknown", near };
  if (at(layers.merged, ...path) === "false" && text.mentions(path)) return { kind: "quoted" };
  const conditions = dependency?.condition?.split(",").map((condition) => condition.trim()) ?? [];
  const off =
    conditions.find((condition) => at(layers.merged, ...condition.split(".")) === false) ?? layers.offSwitch(path);
  const isDeclared = at(layers.files[0]?.values, ...path) !== undefined;
  const isKnown = text.reads(path) || (text.mentions(path) && (isDeclared || dependency !== undefined));
  if (off && off !== path.join(".") && (isKnown || isDeclared)) return { kind: "disabled", by: off };
  const rival = text.rivalsOf(path).find((other) => !isEmpty(at(layers.merged, ...other)));
  if (rival) return { kind: "outranked", by: rival.join(".") };
  const misplaced = text.paths.filter((other) => other.at(-1) === path.at(-1));
  return isKnown
    ? { kind: "disabled" }
    : { kind: "unknown", near: misplaced.length === 1 ? misplaced[0]?.join(".") : undefined };
}
