import { Hidden } from "../kube/hidden.ts";
import type { Json } from "../kube/json.ts";
import { leavesOf } from "../kube/json.ts";

/** Whether the change puts a value into it that only the deploy knows, and that may be the old one. */
export const isResupplied = (value: Json): boolean =>
  [...leavesOf(value)].some((leaf) => leaf instanceof Hidden && leaf.isResupplied);
