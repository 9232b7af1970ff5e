import type { Scalar } from "../kube/hidden.ts";
import { Hidden } from "../kube/hidden.ts";
import type { Json, Maybe } from "../kube/json.ts";
import { isLeaf, leafHolds, leavesOf, mapAt, scalarOf } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { holdsKeys } from "../kube/references.ts";
import type { Refusal } from "./refusal.ts";

const MIB = 2 ** 20;
const MOST_ANNOTATION_BYTES = 256 * 1024;

const bytesOf = (leaf: Scalar | Hidden): number =>
  leaf instanceof Hidden ? leaf.bytes : Buffer.byteLength(String(leaf));

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

const valueBytes = (node: Maybe): number => sum([...leavesOf(node)].map(bytesOf));

/** Decoded: the limit is on the data, and not on its base64. */
function dataBytes({ kind, body }: KubeObject): number {
  if (kind === "ConfigMap") return valueBytes(body.data) + Math.floor((valueBytes(body.binaryData) * 3) / 4);
  const written = mapAt(body, "stringData");
  const encoded = Object.entries(mapAt(body, "data")).filter(([key]) => !(key in written));
  // Secret data is held decoded, unless it is no text.
  const decoded = encoded.map(([, value]) => valueBytes(value) * (leafHolds(value, isLongBase64) ? 0.75 : 1));
  return valueBytes(written) + sum(decoded);
}

const isLongBase64 = (text: string): boolean => text.length % 4 === 0 && !/[^A-Za-z\d+/=]/.test(text);

/** The length of the value as compact JSON, with each leaf measured by `leafBytes`. */
function jsonBytes(node: Json, leafBytes: (leaf: Scalar | Hidden) => number): number {
  if (node === null) return "null".length;
  if (isLeaf(node)) return leafBytes(node);
  if (Array.isArray(node)) return node.reduce<number>((total, item) => total + 1 + jsonBytes(item, leafBytes), 1);
  return Object.keys(node).reduce((total, key) => total + key.length + 4 + jsonBytes(node[key] ?? null, leafBytes), 1);
}

function bytesAsGoWrites(leaf: Scalar | Hidden): number {
  const value = scalarOf(leaf);
  if (value === undefined) return bytesOf(leaf);
  return Buffer.byteLength(JSON.stringify(value).replace(/[<>&]/g, "\\u0000"));
}

/** As if every byte were escaped. Few objects come near the limit even so, and only those are measured exactly. */
const mostBytesOf = (leaf: Scalar | Hidden): number => 2 + 6 * bytesOf(leaf);

function isLongerAsJson({ body }: KubeObject, room: number): boolean {
  return jsonBytes(body, mostBytesOf) > room && jsonBytes(body, bytesAsGoWrites) > room;
}

/**
 * Only what the chart renders is measured: with the live part added, padding would measure a deployed value.
 * `keepsCopy` says that the whole object is also written into an annotation.
 */
export function* sizeRefusals(rendered: KubeObject, keepsCopy: boolean): Generator<Refusal> {
  const path = ["metadata", "annotations"];
  const annotations = mapAt(rendered.body, ...path);
  const own = sum(Object.keys(annotations).map((key) => key.length)) + valueBytes(annotations);
  if (holdsKeys(rendered) && dataBytes(rendered) > MIB) {
    yield { reason: "too-large", path: ["data"], detail: "is over the limit of 1 MiB" };
  } else if (own > MOST_ANNOTATION_BYTES) {
    yield { reason: "too-large", path, detail: "is over the limit of 256 KiB" };
  } else if (keepsCopy && isLongerAsJson(rendered, MOST_ANNOTATION_BYTES - own)) {
    const detail = "does not fit the 256 KiB annotation in which a client-side apply keeps a copy of it";
    yield { reason: "copy-too-large", path: [], detail };
  }
}
