// A template may cut, hash or encode a given value. So the release is rendered once more with other values, and whatever
// only the real ones bring about counts as given too.

import type { Scalar } from "../kube/hidden.ts";
import { Hidden } from "../kube/hidden.ts";
import type { Json } from "../kube/json.ts";
import { isMap, leavesOf, mapValues } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import type { Assignment } from "../model/assignment.ts";
import { splitAssignment } from "../model/assignment.ts";
import { twinsOf } from "../producers/as-deployed/twins.ts";
import type { Derived } from "./given.ts";
import { TOO_COMMON } from "./given.ts";

type Twins = [object: KubeObject, twin: KubeObject | undefined][];

const WORD = /[\w+/]{6,}/g;
const ALPHABETS = ["abcdef", "ghijklmnopqrstuvwxyz", "ABCDEF", "GHIJKLMNOPQRSTUVWXYZ", "123456789"];

/** Another text of the same form, which a schema or a pattern is likely to take as well. */
function shifted(text: string): string {
  return text.replace(/[a-zA-Z1-9]/g, (character) => {
    const alphabet = ALPHABETS.find((it) => it.includes(character)) ?? character;
    return alphabet.charAt((alphabet.indexOf(character) + 1) % alphabet.length);
  });
}

/** A switch or a small count is no secret, and often decides what is rendered at all. */
export function otherValue(value: Json): Json {
  if (Array.isArray(value)) return value.map(otherValue);
  if (isMap(value)) return mapValues(value, otherValue);
  if (TOO_COMMON.test(String(value))) return value;
  return typeof value === "number" ? Number(shifted(String(value))) : shifted(String(value));
}

export function otherAssignment(whole: Assignment): Assignment[] {
  return splitAssignment(whole).map((part) => {
    const valueStart = part.text.indexOf("=") + 1;
    return { ...part, text: part.text.slice(0, valueStart) + String(otherValue(part.text.slice(valueStart))) };
  });
}

const leavesIn = (objects: KubeObject[]): (Scalar | Hidden)[] => [...leavesOf(objects.map(({ body }) => body))];

function wordsIn(objects: KubeObject[]): Set<string> {
  return new Set(leavesIn(objects).flatMap((leaf) => (typeof leaf === "string" && leaf.match(WORD)) || []));
}

function digestsIn(objects: KubeObject[]): Set<string> {
  return new Set(leavesIn(objects).flatMap((leaf) => (leaf instanceof Hidden ? leaf.digest() : [])));
}

/** What `read` finds in the objects, and in none of the others. Most of it is in their twins, which are few. */
function onlyIn(twins: Twins, others: KubeObject[], read: (objects: KubeObject[]) => Set<string>): string[] {
  const ofTwins = read(twins.flatMap(([, twin]) => twin ?? []));
  const left = [...read(twins.map(([object]) => object))].filter((it) => !ofTwins.has(it));
  const steady = read(left.length > 0 ? others : []);
  return left.filter((it) => !steady.has(it));
}

/** `others` is empty where the other values do not render. Then no value is known to be committed. */
export function derivedAmong(objects: KubeObject[], others: KubeObject[]): Derived {
  const differing = [...twinsOf(objects, others)].filter(([object, twin]) => twin?.body !== object.body);
  // The names and kinds of an object that a value only switches on are the chart's own.
  const twinned = differing.filter(([, twin]) => twin);
  return { digests: onlyIn(differing, others, digestsIn), words: onlyIn(twinned, others, wordsIn) };
}
