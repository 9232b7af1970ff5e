// A guess at manifests blocks nothing, and nor does one at a chart that something else is seen to deploy.

import type { Release } from "../../model/release.ts";
import { scopeOf } from "../../pipeline/problems.ts";
import type { ReviewReport, Scope } from "../../report/report.ts";

const keyOf = ({ release, releaseNamespace, environment }: Scope): string =>
  JSON.stringify([release, releaseNamespace, environment]);

export function withholdDoubted(report: ReviewReport, doubted: Release[]): void {
  const keys = new Set(doubted.map(scopeOf).map(keyOf));
  const isDoubted = (scope: Scope): boolean => keys.has(keyOf(scope));
  for (const finding of report.findings.filter(isDoubted)) {
    if (finding.severity === "error") finding.severity = "warning";
    finding.atDeploy = undefined;
  }
  for (const { release, releaseNamespace, environment, message } of report.errors.filter(isDoubted)) {
    const scope = { release, releaseNamespace, environment };
    report.notChecked.push({ ...scope, what: "the guessed release", reason: message, rulesOutSuccess: true });
  }
  report.errors = report.errors.filter((problem) => !isDoubted(problem));
}
