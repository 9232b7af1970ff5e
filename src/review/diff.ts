import { structuredPatch } from "diff";
import { type Difference, differences, objectDifferences } from "../kube/difference.ts";
import { isLeaf, type Json, type Maybe, newMap } from "../kube/json.ts";
import type { Mask } from "../kube/mask.ts";
import { isNoise } from "../kube/noise.ts";
import { indexById, type KubeObject, titleOf } from "../kube/object.ts";
import { formatPath } from "../kube/path.ts";
import { dataOf } from "../kube/references.ts";
import { withNamedStandIns } from "../model/stand-in.ts";

const LONGEST_LINE = 240;

/** Changes that are certain and say something of their own. */
export function tellingChanges(before: KubeObject, after: KubeObject): Difference[] {
  // Moving a key between `data` and `stringData` changes nothing.
  const folded = (secret: KubeObject): Json => newMap(secret.body, { data: dataOf(secret), stringData: null });
  const all =
    after.kind === "Secret"
      ? differences(folded(before), folded(after), after.shape)
      : objectDifferences(before, after);
  return all.filter(({ certain, path }) => certain && !isNoise(path));
}

const clip = (line: string): string =>
  line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}… (${line.length} characters)` : line;

function spell(value: Json): string {
  const isPlain =
    typeof value === "string" &&
    /^[a-z(/][^\n]*$|^\d[\d.]*[a-z%][^\n]*$|^\d+(\.\d+){2}/i.test(value) &&
    !/^(true|false|null)$/.test(value);
  return isPlain ? value : JSON.stringify(value);
}

function linesFor({ path, before, after }: Difference, mask: Mask): string[] {
  const name = formatPath(path).replace(/^spec\.(jobTemplate\.spec\.)?template\.spec\./, "….");
  const [old, next] = [before, after].map((side: Maybe) => (side === undefined ? undefined : mask(side)));
  if (typeof old === "string" && typeof next === "string" && old !== next && `${old}${next}`.includes("\n")) {
    const hunks = structuredPatch("", "", old, next, "", "", {
      context: 1,
      stripTrailingCr: true,
      maxEditLength: 2000,
    })?.hunks;
    const lines = hunks?.flatMap((hunk) =>
      hunk.lines.filter((line) => !line.startsWith("\\")).map((line) => `${line[0]}   ${line.slice(1)}`),
    );
    return lines?.length === 0 ? [] : [`  ${name}:`, ...(lines ?? ["!   rewritten"])];
  }
  if (old !== undefined && next !== undefined && JSON.stringify(old) === JSON.stringify(next))
    return [`! ${name}: changed (hidden)`];
  const side = (sign: string, value: Maybe): string[] =>
    value === undefined ? [] : [`${sign} ${name}: ${isLeaf(value) ? spell(value) : JSON.stringify(value)}`];
  return [...side("-", old), ...side("+", next)];
}

/** The base-to-head diff, field by field. */
export function diffLines(base: KubeObject[], head: KubeObject[], mask: Mask): string[] {
  const [old, next] = [indexById(base), indexById(head)];
  return [...new Map([...old, ...next])]
    .flatMap(([id, object]) => {
      const [before, after] = [old.get(id), next.get(id)];
      if (!before || !after) return `${before ? "-" : "+"} ${titleOf(object)} (${before ? "removed" : "new"})`;
      const lines = tellingChanges(before, after).flatMap((difference) => linesFor(difference, mask));
      if (before.apiVersion !== after.apiVersion)
        lines.unshift(`- apiVersion: ${before.apiVersion}`, `+ apiVersion: ${after.apiVersion}`);
      return lines.length > 0 ? [`@@ ${titleOf(object)} @@`, ...lines] : [];
    })
    .map((line) => clip(withNamedStandIns(line)));
}
