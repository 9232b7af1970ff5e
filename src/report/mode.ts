import type { RepositoryConfig } from "../config/repository.ts";
import type { ReviewReport } from "./report.ts";

/** In observe mode the report stays as it is, but nothing in it stands in a merge's way. */
export function underMode(report: ReviewReport, mode: RepositoryConfig["mode"]): ReviewReport {
  if (mode === "enforce") return report;
  return { ...report, mode, conclusion: report.conclusion === "success" ? "success" : "neutral" };
}
