// A value that only the deploy knows cannot be compared, so a field that gains or loses one would seem to stay.

import { objectDifferences } from "../../kube/difference.ts";
import { Hidden } from "../../kube/hidden.ts";
import type { Maybe } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { indexById, titleOf } from "../../kube/object.ts";
import { isResupplied } from "../../model/resupplied.ts";
import { withNamedStandIns } from "../../model/stand-in.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import { code, listed } from "../../text/phrases.ts";

const isSupplied = (value: Maybe): boolean => value instanceof Hidden && value.isSupplied;

function losesSupplied(old: KubeObject | undefined, next: KubeObject): boolean {
  if (!old || old.document) return false;
  const differences = objectDifferences(old, next);
  return differences.some(({ before, after, certain }) => !certain && isSupplied(before) && !isSupplied(after));
}

function uncheckedIn(objects: KubeObject[], reason: string): Unchecked[] {
  if (objects.length === 0) return [];
  const titles = objects.map((object) => code(withNamedStandIns(titleOf(object))));
  return [{ what: `what changes in ${listed(titles)}`, reason, rulesOutSuccess: true }];
}

/** An object that still has its document is as it was rendered, and so holds nothing that is supplied. */
export function resuppliedIn(objects: KubeObject[], deployed: KubeObject[]): Unchecked[] {
  const before = indexById(deployed);
  const gaining = objects.filter(({ document, body }) => !document && isResupplied(body));
  const losing = objects.filter((object) => losesSupplied(before.get(object.id), object));
  return [
    ...uncheckedIn(gaining, "the change puts another value there that only the deploy knows"),
    ...uncheckedIn(losing, "the change replaces a value there that only the deploy knows"),
  ];
}
