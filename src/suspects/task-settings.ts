// The tasks and the variables in the settings of mise, Devbox or a Python project.

import { parse as parseToml } from "smol-toml";
import type { Json, JsonMap } from "../kube/json.ts";
import { mapAt, newMap } from "../kube/json.ts";

export interface TaskSettings {
  tasks: JsonMap;
  env: JsonMap;
}

/** Undefined for text that does not parse. */
function documentIn(path: string, text: string): Json | undefined {
  try {
    // By way of JSON, dates become text.
    return JSON.parse(path.endsWith(".toml") ? JSON.stringify(parseToml(text)) : text);
  } catch {
    return undefined;
  }
}

export function taskSettingsIn(path: string, text: string): TaskSettings | undefined {
  const document = documentIn(path, text);
  if (document === undefined) return undefined;
  const ofTools = Object.values(mapAt(document, "tool")).flatMap((tool) => [
    mapAt(tool, "tasks"),
    mapAt(tool, "scripts"),
  ]);
  return {
    tasks: newMap(mapAt(document, "tasks"), mapAt(document, "shell", "scripts"), ...ofTools),
    env: mapAt(document, "env"),
  };
}
