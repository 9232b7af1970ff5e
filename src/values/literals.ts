import type { Json, JsonMap } from "../kube/json.ts";
import { newMap } from "../kube/json.ts";
import type { Assignment } from "../model/assignment.ts";
import { keysOfPath, splitAssignment } from "../model/assignment.ts";
import { hasStandIn } from "../model/stand-in.ts";
import { mergeValues, nestedValue } from "../model/values-paths.ts";

/** As `--set` types it. */
function typed(text: string): Json {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return /^(0|-?[1-9]\d{0,14})$/.test(text) ? Number(text) : text;
}

/** The single values that the assignments spell out. A path that they also set in any other way is left out. */
export function literalsOf(set: Assignment[]): JsonMap {
  const values = new Map<string, Json | undefined>();
  for (const { flag, text } of set.flatMap(splitAssignment)) {
    const [, path = "", value = ""] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
    const isPlain = !/[[{\\]|=null$/i.test(text) && !hasStandIn(text) && flag !== "set-json";
    const isSpoiled = values.has(path) && values.get(path) === undefined;
    if (!isPlain || isSpoiled) values.set(path, undefined);
    else values.set(path, flag === "set" ? typed(value) : value);
  }
  let literals = newMap();
  for (const [path, value] of values) {
    if (value !== undefined) literals = mergeValues(literals, nestedValue(keysOfPath(path), value));
  }
  return literals;
}
