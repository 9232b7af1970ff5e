import { matchesAny } from "../config/glob.ts";
import type { RepositoryConfig } from "../config/repository.ts";
import type { Risk } from "../config/risk.ts";
import { highestRisk, isAbove } from "../config/risk.ts";
import { code } from "../text/phrases.ts";
import type { Finding, ReviewReport } from "./report.ts";
import { conclude, isAbout, isIncomplete } from "./report.ts";

/** A merge sets off the next deploy, so what that runs into counts, whoever caused it. */
function needsReview(finding: Finding, { releases }: ReviewReport): boolean {
  const { origin, severity, atDeploy } = finding;
  if (origin !== "existing") return origin === "introduced" && severity !== "notice";
  if (atDeploy === "fails") return true;
  const isDeployed = releases.some((release) => isAbout(finding, release) && release.stored.source !== "base");
  return isDeployed && (severity === "error" || atDeploy !== undefined);
}

/** A release that was not assessed needs a review. */
export function riskOf(report: ReviewReport): Risk {
  if (conclude(report) === "failure") return "blocked";
  const isInDoubt =
    isIncomplete(report) ||
    report.waiting.length > 0 ||
    (report.policyChanges?.length ?? 0) > 0 ||
    report.releases.some(({ stored }) => stored.unfinished) ||
    report.findings.some((finding) => needsReview(finding, report));
  return isInDoubt ? "review" : highestRisk(report.releases.map(({ assessment }) => assessment?.risk ?? "review"));
}

/** Keeps a passing change of one of these authors waiting. Its risk stays as it is. */
export function withHold(report: ReviewReport, hold: RepositoryConfig["hold"], author = ""): ReviewReport {
  const authors = hold?.authors.map((pattern) => pattern.toLowerCase()) ?? [];
  if (!hold || !author || !matchesAny(authors, author.toLowerCase())) return report;
  if (report.conclusion === "failure" || !isAbove(report.risk, hold.above)) return report;
  const reason = `its risk is ${code(report.risk)}, and changes by ${code(author)} above ${code(hold.above)} wait. A maintainer can comment \`/drift\` to let this commit pass`;
  const waiting = [...report.waiting, { what: "the change is held", reason }];
  return { ...report, waiting, conclusion: "action_required" };
}
