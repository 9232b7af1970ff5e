// The deployer decrypts what SOPS encrypted. Here, a stand-in takes the place of each value.

import type { Json, JsonMap } from "../../kube/json.ts";
import { isMap, mapValues } from "../../kube/json.ts";
import { standInFor } from "../../model/stand-in.ts";
import { isSopsValue } from "../../values/encrypted.ts";

/** `spell` gives the text of a stand-in. */
export function withoutCiphertext(document: JsonMap, spell: (standIn: string) => string): JsonMap {
  const { sops, ...content } = document;
  if (!isMap(sops)) return document;
  const replaced = (node: Json, isBase64: boolean): Json => {
    if (Array.isArray(node)) return node.map((item) => replaced(item, isBase64));
    if (isMap(node)) return mapValues(node, (value) => replaced(value, isBase64));
    if (typeof node !== "string" || !isSopsValue(node)) return node;
    const text = spell(standInFor(node));
    return isBase64 ? Buffer.from(text).toString("base64") : text;
  };
  const encodedField = content.kind === "Secret" ? "data" : "binaryData";
  return mapValues(content, (value, field) => replaced(value, field === encodedField));
}
