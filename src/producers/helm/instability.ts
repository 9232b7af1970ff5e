import { createHash } from "node:crypto";
import type { Instability } from "../../kube/hidden.ts";
import type { Maybe } from "../../kube/json.ts";
import { leafHolds } from "../../kube/json.ts";
import { PROBE_KEY, PROBE_VALUE } from "../../render/template-source.ts";

/** Digits alone may be part of a time, and a few letters of a random text, that two renders share by chance. */
const wordsOf = (line: string): string[] => line.split(/[^\w+/.-]+/).filter((word) => /[a-z]{3}/i.test(word));

function steadyPartOf(first: string, second: string): string {
  const lines = new Set(second.split("\n"));
  const words = new Set(wordsOf(second));
  const steady = first
    .split("\n")
    .flatMap((line) =>
      lines.has(line) && !/^[\w+/]{0,4}=*$/.test(line.trim()) ? line : wordsOf(line).filter((it) => words.has(it)),
    );
  return createHash("sha256").update(steady.join("\n")).digest("base64");
}

/** A file with one random password is unknown as a whole. This still tells when the rest of it changes. */
export function instabilityOf(first: Maybe, second: Maybe): Instability {
  let steadyPart = steadyPartOf("", "");
  leafHolds(first, (text) =>
    leafHolds(second, (other) => {
      steadyPart = steadyPartOf(text, other);
      return true;
    }),
  );
  const isLookedUp = leafHolds(second, (text) => text.includes(PROBE_KEY) || text.includes(PROBE_VALUE));
  return { steadyPart, isLookedUp };
}
