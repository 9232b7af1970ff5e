// What becomes of objects that a change may move into, or out of, a part that could not be read.

import type { KubeObject } from "../kube/object.ts";
import { titleOf } from "../kube/object.ts";
import type { Unchecked } from "../model/unchecked.ts";
import { code, listed } from "../text/phrases.ts";
import type { Output, UnreadPart } from "./output.ts";

/** A generated object is still there under its new hash. */
const withoutHash = ({ id }: KubeObject): string => id.replace(/-[245-9bcdfghkmt]{10}$/, "");

function onlyIn({ unreadParts = [] }: Output, other: Output): UnreadPart[] {
  return unreadParts.filter(({ identity }) => !other.unreadParts?.some((it) => it.identity === identity));
}

function keeping(base: Output, head: Output, part: UnreadPart): Output {
  const held = new Set(head.objects.map(withoutHash));
  const isMissing = (object: KubeObject): boolean => !held.has(withoutHash(object));
  const missing = base.objects.filter(isMissing);
  if (missing.length === 0) return head;
  const caveat: Unchecked = {
    what: `what becomes of ${listed(missing.map((object) => code(titleOf(object))))}`,
    reason: `the part of ${code(part.path)} that is not read changes, and may now hold the same`,
    rulesOutSuccess: true,
  };
  return {
    ...head,
    objects: [...head.objects, ...missing],
    variant: head.variant && [...head.variant, ...(base.variant ?? base.objects).filter(isMissing)],
    caveats: [...head.caveats, caveat],
    manifest(masking) {
      const own = head.manifest(masking);
      const ids = new Set(missing.map(({ id }) => id));
      const kept = base.manifest(masking).objects.filter(({ id }) => ids.has(id));
      return { ...own, objects: [...own.objects, ...kept] };
    },
  };
}

/** A part that both sides name alike cannot hold what base has beside it: that would be there twice. */
export function despiteUnreadParts(base: Output, head: Output): Output {
  const [added] = onlyIn(head, base);
  if (added) return keeping(base, head, added);
  const caveats = onlyIn(base, head).map(
    ({ path, reason }): Unchecked => ({ what: `what base had from ${code(path)}`, reason, rulesOutSuccess: true }),
  );
  return { ...head, caveats: [...head.caveats, ...caveats] };
}
