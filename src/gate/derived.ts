// A template may cut, hash or encode a given value. So the release is rendered once more with other values, and whatever
// only the real ones bring about counts as given too.

import type { Scalar } from "../kube/hidden.ts";
import { Hidden } from "../kube/hidden.ts";
import type { Json } from "../kube/json.ts";
import { isMap, leavesOf, mapValues } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import type { Assignment } from "../model/assignment.ts";
import { splitAssignment } from "../model/assignment.ts";
import type { Outcome } from "../pipeline/outcome.ts";
import type { Run } from "../pipeline/run.ts";
import { twinsOf } from "../producers/as-deployed/twins.ts";
import { produce } from "../producers/registry.ts";
import type { ReleaseAt } from "../releases/catalog.ts";
import { ChartError, orChartError } from "../sources/errors.ts";
import type { Derived } from "./given.ts";
import { TOO_COMMON } from "./given.ts";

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

/** `others` is empty where the other values do not render. Then no value is known to be committed. */
export function derivedAmong(objects: KubeObject[], others: KubeObject[]): Derived {
  const digestsIn = (some: KubeObject[]): string[] =>
    leavesIn(some).flatMap((leaf) => (leaf instanceof Hidden ? leaf.digest() : []));
  const steady = new Set(digestsIn(others));
  const steadyWords = wordsIn(others);
  // The names and kinds of an object that a value only switches on are the chart's own.
  const twinned = [...twinsOf(objects, others)].flatMap(([object, twin]) => (twin ? object : []));
  return {
    digests: digestsIn(objects).filter((digest) => !steady.has(digest)),
    words: [...wordsIn(twinned)].filter((word) => !steadyWords.has(word)),
  };
}

export async function derivedIn(run: Run, { head, context }: Outcome, other: ReleaseAt): Promise<Derived> {
  const { supplied } = head.release.source;
  const release = { ...other.release, source: { ...other.release.source, supplied } };
  const output = await orChartError(produce(run, { ...other, release }, context));
  return derivedAmong(head.objects, output instanceof ChartError ? [] : output.objects);
}
