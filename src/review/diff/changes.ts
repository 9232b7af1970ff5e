import type { RepositoryConfig } from "../../config/repository.ts";
import type { Hidden } from "../../kube/hidden.ts";
import { maskWith, SecretFinder } from "../../kube/mask.ts";
import type { KubeObject } from "../../kube/object.ts";
import { indexById, titleOf } from "../../kube/object.ts";
import { formatPath } from "../../kube/path.ts";
import { withNamedStandIns } from "../../model/stand-in.ts";
import { diffText, withoutRepeatedChanges } from "../../report/diff-layout.ts";
import type { DiffChange, ReleaseSummary } from "../../report/report.ts";
import { briefOf } from "./brief.ts";
import type { Reader } from "./field-changes.ts";
import { fieldChanges } from "./field-changes.ts";
import { tellingChanges } from "./telling.ts";

// The base-to-head diff, field by field.

const LONGEST_LINE = 320;

const clip = (line: string): string =>
  line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}… (${line.length} characters)` : line;

function wholeObject(object: KubeObject, sign: "+" | "-", { mask }: Reader): DiffChange {
  const brief = briefOf(object, mask);
  const title = `${sign} ${titleOf(object)} (${sign === "+" ? "new" : "removed"})`;
  return { objects: [], lines: brief ? [title, `${sign}   ${brief}`] : [title] };
}

function changedFields(before: KubeObject, after: KubeObject, reader: Reader): DiffChange[] {
  const changes = tellingChanges(before, after).flatMap((difference) => {
    const name = formatPath(difference.path).replace(/^spec\.(jobTemplate\.spec\.)?template\.spec\./, "….");
    return fieldChanges(name, difference.before, difference.after, reader);
  });
  if (before.apiVersion !== after.apiVersion)
    changes.unshift([`- apiVersion: ${before.apiVersion}`, `+ apiVersion: ${after.apiVersion}`]);
  return changes.map((lines) => ({ objects: [titleOf(after)], lines }));
}

export function diffOf(
  base: KubeObject[],
  head: KubeObject[],
  audience: Reader["audience"],
  { inlineEnv }: RepositoryConfig["diff"],
  secrets = new SecretFinder([...base, ...head]),
  isPlainSetting?: (value: Hidden) => boolean,
): Required<Pick<ReleaseSummary, "changes" | "diff">> {
  const isPlain = (value: Hidden): boolean =>
    (inlineEnv === "show" && value.secrecy === "inline-env") || isPlainSetting?.(value) === true;
  const reader = { audience, mask: maskWith(audience, secrets, isPlain), secrets };
  const [old, next] = [indexById(base), indexById(head)];
  const found = [...new Map([...old, ...next])].flatMap(([id, object]) => {
    const [before, after] = [old.get(id), next.get(id)];
    return before && after ? changedFields(before, after, reader) : wholeObject(object, before ? "-" : "+", reader);
  });
  const changes = withoutRepeatedChanges(
    found.map(({ objects, lines }) => ({
      objects: objects.map(withNamedStandIns),
      lines: lines.map((line) => clip(withNamedStandIns(line))),
    })),
  );
  return { changes, diff: diffText(changes) };
}
