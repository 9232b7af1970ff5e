import { Hidden } from "../../kube/hidden.ts";
import { leavesOf } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { titleOf } from "../../kube/object.ts";
import { withNamedStandIns } from "../../model/stand-in.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import { code, listed } from "../../text/phrases.ts";

const isResupplied = ({ body }: KubeObject): boolean =>
  [...leavesOf(body)].some((leaf) => leaf instanceof Hidden && leaf.isResupplied);

/** A value that only the deploy knows cannot be compared, so a field that newly takes one would seem to stay. */
export function resuppliedIn(objects: KubeObject[]): Unchecked[] {
  // An object that still has its document is as it was rendered.
  const affected = objects.filter((object) => !object.document && isResupplied(object));
  if (affected.length === 0) return [];
  const titles = affected.map((object) => code(withNamedStandIns(titleOf(object))));
  const reason = "the change puts another value there that only the deploy knows";
  return [{ what: `what changes in ${listed(titles)}`, reason, rulesOutSuccess: true }];
}
