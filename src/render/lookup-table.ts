// Gives `lookup` a table of answers. A question that the table lacks stops the render, and is named in the error.

import * as z from "zod";
import { Hidden } from "../kube/hidden.ts";
import type { Json, JsonMap } from "../kube/json.ts";
import { isMap, mapAt, mapValues, newMap } from "../kube/json.ts";
import type { KubeObject, ObjectRef } from "../kube/object.ts";
import type { Files } from "../sources/chart/archive.ts";
import type { ChartError } from "../sources/errors.ts";
import { QUOTED, rewriteActions } from "./go-actions.ts";
import { isTemplate, PROBE_VALUE } from "./template-source.ts";

const HELPER = "chart-drift.lookup";
const UNANSWERED = new RegExp(`${HELPER} asks ([A-Za-z\\d+/=]+)`);
const TOKENS = new RegExp(`${QUOTED}|(?<![.\\w$])lookup(?!\\w)|[()|]|\\s-$`, "g");

/** By the four arguments of `lookup`, as JSON. */
export type LookupTable = Record<string, Json>;

/** `lookup a b c d` becomes `list a b c d | include HELPER | fromJson`, which also works at the end of a pipe. */
function throughHelper(action: string): string {
  const closing = ` | include "${HELPER}" | fromJson `;
  const openAt: number[] = [];
  let depth = 0;
  const rewritten = action.replace(TOKENS, (token) => {
    if (token === "lookup") {
      openAt.push(depth);
      return "list";
    }
    const endsCall = /^([)|]|\s-)$/.test(token) && openAt.at(-1) === depth;
    if (endsCall) openAt.pop();
    if (token === "(") depth++;
    if (token === ")") depth--;
    return endsCall ? closing + token : token;
  });
  return openAt.length > 0 ? rewritten + closing : rewritten;
}

export function withLookupTable(files: Files, table: LookupTable): Files {
  const packed = Buffer.from(JSON.stringify(table)).toString("base64");
  const helper = [
    `{{- define "${HELPER}" }}`,
    `{{- $table := "${packed}" | b64dec | fromJson }}`,
    `{{- if not (hasKey $table (toJson .)) }}{{ fail (print "${HELPER} asks " (toJson . | b64enc)) }}{{ end }}`,
    "{{- get $table (toJson .) | toJson }}",
    "{{- end }}",
  ];
  const changed: Files = new Map([[`templates/_${HELPER}.tpl`, Buffer.from(helper.join("\n"))]]);
  for (const [path, content] of files) {
    changed.set(
      path,
      isTemplate(path) && content.includes("lookup") ? rewriteActions(content, throughHelper) : content,
    );
  }
  return changed;
}

const questionSchema = z.tuple([z.string(), z.string(), z.string(), z.string()]);

/** The question that stopped a render, under its key in the table. An empty name asks for a list. */
export function unansweredIn({ helmText = "" }: ChartError): { key: string; ref?: ObjectRef } | undefined {
  const packed = UNANSWERED.exec(helmText)?.[1];
  if (!packed) return undefined;
  const key = Buffer.from(packed, "base64").toString();
  const asked = questionSchema.safeParse(tryParseJson(key)).data;
  if (!asked) return { key };
  const [apiVersion, kind, namespace, name] = asked;
  return { key, ref: { apiVersion, kind, namespace, name } };
}

function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const questionFor = ({ apiVersion, kind, namespace, name }: ObjectRef): string =>
  JSON.stringify([apiVersion, kind, namespace, name]);

function keysOnly(node: Json): Json {
  if (Array.isArray(node)) return node.map(keysOnly);
  if (isMap(node)) return mapValues(node, keysOnly);
  if (node === null || node === "") return node;
  const type = node instanceof Hidden ? node.type : typeof node;
  if (type === "number") return 1;
  return type === "boolean" ? true : PROBE_VALUE;
}

/** The object's identity and key names. None of its values reaches the chart. */
export function answerWith({ apiVersion, kind, namespace, name, body }: KubeObject): JsonMap {
  const keys = mapAt(keysOnly(body));
  return newMap(keys, { apiVersion, kind, metadata: newMap(mapAt(keys, "metadata"), { name, namespace }) });
}
