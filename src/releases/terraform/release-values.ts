// The values of a `helm_release`. What only an apply can tell is supplied.

import { at, isMap, type JsonMap, mapValues } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import type { Assignment } from "../../model/assignment.ts";
import { keysOfPath } from "../../model/assignment.ts";
import type { ReleaseSource, SuppliedValue, ValuesLayer } from "../../model/release.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { covers, tryParseValues, valueLeaves } from "../../model/values-paths.ts";
import { code } from "../../text/phrases.ts";
import type { Evaluation } from "./evaluation.ts";
import type { Value } from "./hcl/value.ts";
import { asList, asMap, asText, isKnown, isStandIn, Unknown } from "./hcl/value.ts";

export type ReleaseValues = Pick<ReleaseSource, "values" | "set" | "supplied">;

export interface ValuesPlace {
  evaluation: Evaluation;
  /** Such as `helm_release.web`. */
  title: string;
  file: string;
}

/** In the order in which the provider applies them. */
export const SET_ARGUMENTS = ["set", "set_list", "set_sensitive", "set_wo"];

/** The items of a list, where one unknown stands for any number of them. */
export function itemsOf(list: Value): Value[] {
  if (list instanceof Unknown) return list.lists?.flatMap(itemsOf) ?? [list];
  return list === null ? [] : asList(list);
}

function unknownLayer(argument: string, { title, file }: ValuesPlace): ValuesLayer {
  return {
    kind: "unknown",
    what: `the part of ${code(argument)} that ${code(title)} in ${code(file)} gets only in an apply`,
  };
}

function withoutStandIns(values: JsonMap): JsonMap {
  return mapValues(values, (value) => {
    if (isMap(value)) return withoutStandIns(value);
    return typeof value === "string" && isStandIn(value) ? undefined : value;
  });
}

function parsed(text: Value, limits: YamlLimits): JsonMap | undefined {
  return typeof text === "string" ? tryParseValues(Buffer.from(text), limits) : undefined;
}

function layerOf(text: string, rendered: string, { evaluation, file }: ValuesPlace): ValuesLayer {
  const { path, kind } = evaluation.trace.texts.get(text) ?? { path: file, kind: "inline" };
  if (kind !== "file") return { kind, path, text: rendered };
  return rendered === text ? { kind, path } : { kind: "evaluated", path, text: rendered };
}

/** A value that is wholly unknown may be of any type. As a supplied one, it takes that of the value beneath it. */
function addLayer(found: ReleaseValues, item: Value, later: Value[], place: ValuesPlace): void {
  const { limits, budget } = place.evaluation.setting;
  const text = asText(item);
  if (!hasStandIn(text)) {
    found.values.push(layerOf(text, text, place));
    return;
  }
  budget.spend(later.length);
  const values = parsed(item, limits);
  const leaves = values ? [...valueLeaves(values)] : [];
  if (!values || leaves.some(([path]) => path.some(hasStandIn))) {
    found.values.push(unknownLayer("values", place));
    return;
  }
  const unknown = leaves.flatMap(([path, value]) => (typeof value === "string" && isStandIn(value) ? [path] : []));
  const above = unknown.length > 0 ? later.map((it) => parsed(it, limits)) : [];
  // Supplied values go on top of every layer, so they cannot stand for one that a later layer adds to or replaces.
  const isOverridden = unknown.some((path) =>
    above.some((layer) => layer && (covers(layer, path) || at(layer, ...path))),
  );
  if (unknown.length === 0 || isOverridden) {
    found.values.push(layerOf(text, text, place));
    return;
  }
  found.values.push(layerOf(text, JSON.stringify(withoutStandIns(values)), place));
  for (const path of unknown) found.supplied.push({ path });
}

function settingOf(
  argument: string,
  name: string,
  entry: Value,
  { evaluation }: ValuesPlace,
): Assignment | SuppliedValue {
  const type = asMap(entry).get("type");
  const stated = asMap(entry).get("value") ?? "";
  const isSensitive = argument === "set_sensitive" || argument === "set_wo";
  const value = isSensitive ? evaluation.conceal(`${argument} ${name}`, stated) : stated;
  const isWhole = value instanceof Unknown || (typeof value === "string" && isStandIn(value));
  if (isWhole && type !== "string" && !name.includes("[")) {
    return argument === "set_list" ? { path: keysOfPath(name), sketch: ["text"] } : { path: keysOfPath(name) };
  }
  if (argument === "set_list") {
    const items = itemsOf(value).filter((item) => item !== null && item !== "");
    return { flag: "set", text: `${name}={${items.map(asText).join()}}` };
  }
  return { flag: type === "string" ? "set-string" : "set", text: `${name}=${asText(value)}` };
}

/** `stated` has the items of `values`, and of each of `SET_ARGUMENTS`. Throws an `EvaluationError`. */
export function valuesOfRelease(stated: Map<string, Value[]>, place: ValuesPlace): ReleaseValues {
  const found: ReleaseValues = { values: [], set: [], supplied: [] };
  const layers = (stated.get("values") ?? []).filter((item) => item !== null && item !== "");
  for (const [index, item] of layers.entries()) addLayer(found, item, layers.slice(index + 1), place);

  // Helm's command orders its flags by kind, so a name that is set twice is passed only once.
  const settings = new Map<string, Assignment | SuppliedValue>();
  for (const argument of SET_ARGUMENTS) {
    for (const entry of stated.get(argument) ?? []) {
      const name = entry instanceof Unknown ? entry : asText(asMap(entry).get("name"));
      if (typeof name !== "string" || !isKnown(name)) {
        found.values.push(unknownLayer(argument, place));
        continue;
      }
      settings.delete(name);
      settings.set(name, settingOf(argument, name, entry, place));
    }
  }
  for (const setting of settings.values()) {
    if ("flag" in setting) found.set.push(setting);
    else found.supplied.push(setting);
  }
  return found;
}
