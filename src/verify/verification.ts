// The result of `verify`, and how it is shown.

import type { Json } from "../kube/json.ts";
import { groupBy } from "../kube/json.ts";
import { titleOf } from "../kube/object.ts";
import { releaseTitle } from "../model/release.ts";
import type { Block, Item, Tone } from "../report/blocks.ts";
import { fold } from "../report/blocks.ts";
import type { NotChecked, Problem, Scope } from "../report/report.ts";
import { code, count, listed } from "../text/phrases.ts";
import type { ObjectDifference } from "./objects.ts";

export type Difference = ObjectDifference & Scope & { release: string };

export interface Findings {
  differences: Difference[];
  notChecked: NotChecked[];
  errors: Problem[];
}

export interface Verification extends Findings {
  version: 1;
  /** `neutral` means that it cannot tell. */
  conclusion: "success" | "failure" | "neutral";
}

export const NO_FINDINGS: Findings = { differences: [], notChecked: [], errors: [] };
export const EXIT_STATUSES = { success: 0, failure: 1, neutral: 2 };

function conclusionOf({ differences, notChecked, errors }: Findings): Verification["conclusion"] {
  if (differences.length > 0) return "failure";
  return errors.length > 0 || notChecked.some(({ rulesOutSuccess }) => rulesOutSuccess) ? "neutral" : "success";
}

export function verificationOf(parts: Findings[]): Verification {
  const findings = {
    differences: parts.flatMap(({ differences }) => differences),
    notChecked: parts.flatMap(({ notChecked }) => notChecked),
    errors: parts.flatMap(({ errors }) => errors),
  };
  return { version: 1, conclusion: conclusionOf(findings), ...findings };
}

const worded = (value: Json): string => (value === null ? "unset" : code(String(value)));

export function describeDifference({ object, path, predicted, found }: Difference): string {
  const title = code(titleOf(object));
  if (object.kind === "Release" && path === "status")
    return `The release ${found === "failed" ? "failed" : `was ${found}`}.`;
  if (path === "" && predicted === "deleted") return `${title} was to be deleted, and is still there.`;
  if (path === "") return found === "missing" ? `${title} is missing.` : `${title} was deployed, and not predicted.`;
  if (predicted === found) return `${code(path)} of ${title} has another value than predicted.`;
  return `${code(path)} of ${title} is ${worded(found)}, not ${worded(predicted)}.`;
}

export function layoutVerification({ conclusion, differences, notChecked, errors }: Verification): Block[] {
  const verdicts: Record<typeof conclusion, [string, Tone]> = {
    success: ["Deployed as predicted", "good"],
    failure: [`Not as predicted: ${count(differences.length, "difference")}`, "error"],
    neutral: ["Cannot tell whether the deploy went as predicted", "waiting"],
  };
  const [verdict, tone] = verdicts[conclusion];
  const items = [
    ...differences.map((it): Item => {
      const label = code(releaseTitle({ name: it.release, environment: it.environment }));
      return { tone: "error", label, text: describeDifference(it) };
    }),
    ...errors.map(({ message }): Item => ({ tone: "waiting", text: `Could not check: ${message}.` })),
  ];
  const unchecked = [...groupBy(notChecked, ({ reason }) => reason)].map(([reason, group]) => ({
    text: `${listed(group.map(({ what }) => what))}: ${reason}.`,
  }));
  return [
    { type: "heading", text: `Chart Drift · ${verdict}`, tone },
    ...(items.length > 0 ? [{ type: "list", items } as const] : []),
    ...fold(`Not checked (${unchecked.length})`, [{ type: "list", items: unchecked }]),
  ];
}
