// How a value is saved. A guess can be tested against a digest, so one is kept only of what is no secret anyway:
// what git holds, and what a snapshot shows as it is.

import { createHmac } from "node:crypto";
import type { Scalar } from "../kube/hidden.ts";
import { Hidden } from "../kube/hidden.ts";
import type { Json, JsonMap, Maybe } from "../kube/json.ts";
import { at, fingerprint, isMap, newMap } from "../kube/json.ts";

/** Stands for a value that is not told. */
export const UNTOLD: JsonMap = newMap({ $hidden: true });
/** Stands for the entries of a list or mapping whose very keys are not told. */
export const MORE_ENTRIES = "$more";

export function digestOf(value: Scalar | Hidden, salt: string): string {
  const text = fingerprint(value instanceof Hidden ? value : new Hidden(value, "private"));
  return createHmac("sha256", salt).update(text).digest("hex").slice(0, 16);
}

export const asDigest = (value: Scalar | Hidden, salt: string): JsonMap => newMap({ $hidden: digestOf(value, salt) });

/** For what the deploy does not state, and the server is expected to fill in. */
export const asDefault = (value: Json): JsonMap => newMap({ $default: value });
export const defaultIn = (node: Maybe): Maybe => at(node, "$default");

/** The digest; true where there is none; undefined for a value that is saved as it is. */
export function hiddenIn(node: Maybe): string | true | undefined {
  const mark = isMap(node) && Object.keys(node).length === 1 ? at(node, "$hidden") : undefined;
  return mark === true || typeof mark === "string" ? mark : undefined;
}
