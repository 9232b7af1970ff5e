// Nothing is ever decrypted. SOPS leaves keys and types in the clear, and those are all that is used.

import { isDeepStrictEqual } from "node:util";
import type { Json } from "../kube/json.ts";
import { isMap } from "../kube/json.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import type { Sketch } from "../model/sketch.ts";
import { sketchOf } from "../model/sketch.ts";
import type { ValuesPath } from "../model/values-paths.ts";
import { tryParseValues, valueLeaves } from "../model/values-paths.ts";
import type { ValuesFile } from "./layer.ts";
import { standInLayer } from "./stand-ins.ts";

const SOPS_VALUE = /^ENC\[.*,type:(\w+)\]$/;
const SOPS_TYPES: Record<string, Sketch> = { int: "number", float: "number", bool: "flag" };

export const isSopsValue = (text: string): boolean => SOPS_VALUE.test(text);

function sketchOfSecret(value: Json): Sketch {
  if (Array.isArray(value)) {
    const isComment = (item: Json): boolean => typeof item === "string" && SOPS_VALUE.exec(item)?.[1] === "comment";
    return value.filter((item) => !isComment(item)).map(sketchOfSecret);
  }
  if (isMap(value))
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, sketchOfSecret(child)]));
  const type = typeof value === "string" ? SOPS_VALUE.exec(value)?.[1] : undefined;
  return (type && SOPS_TYPES[type]) || sketchOf(value);
}

/** A layer with the keys of a secret one, and a stand-in for each value. Undefined if not even its keys can be read. */
export function keysOnly(
  content: Buffer,
  limits: YamlLimits,
  replaced: ValuesPath[] = [],
): Pick<ValuesFile, "content" | "standIns"> | undefined {
  const values = tryParseValues(content, limits);
  const { sops, ...own } = values ?? {};
  // A file that SOPS took for binary is one encrypted value.
  if (!values || (sops && Object.keys(own).join() === "data" && typeof own.data === "string")) return undefined;
  return standInLayer(
    [...valueLeaves(own)].map(([path, value]) => {
      // A new ciphertext is a new value. Plain text must not be told from its stand-in.
      const version = JSON.stringify(value).match(/ENC\[[^\]]*\]/g) ?? [];
      const isReplacement = replaced.some((other) => isDeepStrictEqual(other, path));
      return { path, sketch: sketchOfSecret(value), name: [...path, ...version].join("."), isReplacement };
    }),
  );
}
