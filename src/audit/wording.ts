// An audit compares the cluster with "the chart". For a release without one, that is the repository.

import type { Release } from "../model/release.ts";
import { hasChart } from "../model/release.ts";
import type { Cause, Finding, WayOut } from "../report/report.ts";

/** Users' text stands in code spans, and stays as it is. */
const CODE_OR_CHART = /(`+).*?\1|\b([Tt]he|[Aa]) chart\b/gs;

export function inOwnWords(release: Release, text: string): string {
  if (hasChart(release)) return text;
  return text.replace(CODE_OR_CHART, (match, _, article?: string) => (article ? `${article} repository` : match));
}

export const wayInOwnWords = (release: Release, way: WayOut): WayOut => ({
  ...way,
  text: inOwnWords(release, way.text),
});

export function findingInOwnWords(release: Release, finding: Finding): Finding {
  return { ...finding, message: inOwnWords(release, finding.message), remedy: inOwnWords(release, finding.remedy) };
}

export function causeInOwnWords(release: Release, cause: Cause): Cause {
  return {
    ...cause,
    nextDeploy: inOwnWords(release, cause.nextDeploy),
    chartWins: wayInOwnWords(release, cause.chartWins),
    clusterWins: wayInOwnWords(release, cause.clusterWins),
    why: inOwnWords(release, cause.why),
    prevention: cause.prevention && inOwnWords(release, cause.prevention),
  };
}
