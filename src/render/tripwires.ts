// Many charts hold a random function or `lookup` that a release never reaches. A render in which each such call fails
// proves that by succeeding. It is then the real render, and needs no second one.

import { oncePer } from "../kube/memo.ts";
import type { Files } from "../sources/chart/archive.ts";
import { QUOTED, rewriteActions } from "./go-actions.ts";
import { isTemplate, namesUnstableCall, UNSTABLE_CALL } from "./template-source.ts";

const CALL_OR_QUOTED = new RegExp(`(${QUOTED})|${UNSTABLE_CALL.source}`, "g");

/** `fail` stops a render with any arguments, and with none. */
const wired = (action: string): string => action.replace(CALL_OR_QUOTED, (_, quoted?: string) => quoted ?? "fail");

function wiredTemplate(content: Buffer): Buffer {
  return namesUnstableCall(content) ? rewriteActions(content, wired) : content;
}

export const withTripwires = oncePer(
  (files: Files): Files =>
    new Map([...files].map(([path, content]) => [path, isTemplate(path) ? wiredTemplate(content) : content])),
);
