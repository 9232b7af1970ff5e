// A change may reach the cluster in two steps: its values at once, and its templates with the chart's next version.

import type { Judged } from "../pipeline/findings.ts";
import type { ReleaseReview } from "./release-review.ts";

function postponed(judged: Judged): Judged {
  const { finding } = judged;
  const message = `With the chart's next version: ${finding.message}`;
  return { ...judged, finding: { ...finding, message, atDeploy: undefined } };
}

/** The effects are those of the first step, the diff is that of both, and either one's findings count. */
export function joinSteps(interim: ReleaseReview, whole: ReleaseReview): ReleaseReview {
  const keyOf = ({ finding }: Judged): string => `${finding.id} ${finding.origin} ${finding.severity}`;
  const known = new Set(interim.judged.map(keyOf));
  const problems = new Map([...interim.problems, ...whole.problems].map((problem) => [problem.id, problem]));
  return {
    ...whole,
    judged: [...interim.judged, ...whole.judged.filter((it) => !known.has(keyOf(it))).map(postponed)],
    summary: { ...whole.summary, effects: whole.summary.effects && interim.summary.effects },
    problems: [...problems.values()],
    unchecked: [...interim.unchecked, ...whole.unchecked],
  };
}
