// `helm dependency build` refuses a lock whose digest is not that of the dependencies as Chart.yaml has them now.

import { createHash } from "node:crypto";
import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { at, isEmpty, isMap, mapsAt } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { parseYaml } from "../../kube/yaml.ts";
import type { Files } from "./archive.ts";

const GO_FIELDS = ["name", "version", "repository", "condition", "tags", "enabled", "import-values", "alias"];

/** A dependency as Go writes it: these fields in this order, the empty ones left out, and the keys below sorted. */
function asInGo(dependency: JsonMap): object {
  const sorted = (node: Json): unknown =>
    isMap(node) ? Object.fromEntries(Object.entries(node).sort(([a], [b]) => (a < b ? -1 : 1))) : node;
  const entries = GO_FIELDS.flatMap((name) => {
    const value = dependency[name];
    if (isEmpty(value) || value === false) return name === "repository" ? [[name, ""]] : [];
    if (Array.isArray(value)) return [[name, value.map(sorted)]];
    return [[name, name === "enabled" ? value : String(value)]];
  });
  return Object.fromEntries(entries);
}

function digestOf(declared: JsonMap[], locked: JsonMap[]): string {
  const json = JSON.stringify([declared.map(asInGo), locked.map(asInGo)]);
  const escaped = json.replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
  return `sha256:${createHash("sha256").update(escaped).digest("hex")}`;
}

/** Call it on files that `readMetadata` has accepted. */
export function isLockStale(files: Files, limits: YamlLimits): boolean {
  const read = (name: string): Maybe => parseYaml(files.get(name)?.toString() ?? "", limits)[0];
  const lock = read("Chart.lock");
  const declared = lock ? mapsAt(read("Chart.yaml"), "dependencies") : [];
  if (declared.length === 0) return false;
  // Helm hashes an alias's address, which only the deploy's machine knows.
  const hasAlias = declared.some(({ repository }) => /^(@|alias:)/.test(String(repository)));
  const locked = mapsAt(lock, "dependencies");
  return hasAlias ? declared.length !== locked.length : digestOf(declared, locked) !== at(lock, "digest");
}
