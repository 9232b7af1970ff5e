// Every place where two renders of an object differ. Unlike the diff, it lets no order and no empty selector pass.

import { Hidden } from "../../kube/hidden.ts";
import type { Maybe } from "../../kube/json.ts";
import { at, compare, isEmpty, isMap, keysOfBoth, mapAt, textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { isBuiltIn } from "../../kube/object.ts";
import type { Path } from "../../kube/path.ts";

export interface Edit {
  path: Path;
  before: Maybe;
  after: Maybe;
}

/** In a built-in kind, only these mean something else when they are empty than when they are absent. */
const MEANS_WHEN_EMPTY = /^(\w*[sS]elector|emptyDir|storageClassName|httpGet|tcpSocket)$/;
const IDLE_WHEN_EMPTY = /^(labels|annotations|nodeSelector|resources|requests|limits)$/;

function isSameValue(before: Maybe, after: Maybe): boolean {
  if (before instanceof Hidden && after instanceof Hidden && before.instability && after.instability) {
    return before.instability.steadyPart === after.instability.steadyPart;
  }
  return compare(before, after) === "same";
}

function* editsBelow(before: Maybe, after: Maybe, path: Path, isCustom: boolean): Generator<Edit> {
  if (compare(before, after) === "same") return;
  const field = String(path.at(-1));
  const isAbsent = (side: Maybe): boolean => side === undefined || side === null;
  if (isEmpty(before) && isEmpty(after) && (isAbsent(before) || isAbsent(after))) {
    const matters = !IDLE_WHEN_EMPTY.test(field) && (isCustom || MEANS_WHEN_EMPTY.test(field));
    const isEmptyKey = /^(data|stringData|labels|annotations|matchLabels|selector)$/.test(String(path.at(-2)));
    if ((matters || isEmptyKey) && isAbsent(before) !== isAbsent(after)) yield { path, before, after };
  } else if ([before, after].every((side) => isMap(side) || isAbsent(side))) {
    for (const key of keysOfBoth(mapAt(before), mapAt(after))) {
      yield* editsBelow(at(before, key), at(after, key), [...path, key], isCustom);
    }
  } else if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    for (const [index, item] of after.entries()) {
      yield* editsBelow(before[index], item, [...path, { name: textAt(item, "name") ?? index }], isCustom);
    }
  } else if (!isSameValue(before, after)) yield { path, before, after };
}

export function editsOf(before: KubeObject, after: KubeObject): Edit[] {
  return [...editsBelow(before.body, after.body, [], !isBuiltIn(after))];
}
