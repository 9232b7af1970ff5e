import { ConfigError } from "../config/document.ts";
import type { Release } from "../model/release.ts";
import { hasChart } from "../model/release.ts";
import type { Problem, Report, ReportOf, Scope } from "../report/report.ts";
import { emptyReport } from "../report/report.ts";
import { shortHash } from "../report/rows.ts";
import { withoutChartWords } from "../rules/model/without-chart.ts";
import { asInputFault, ChartError, describeInputFault, TransientError } from "../sources/errors.ts";

export const scopeOf = ({ id }: Release): Scope => ({
  release: id.name,
  releaseNamespace: id.namespace,
  environment: id.environment,
});

/** One cause has one id, whichever releases it hits. Rethrows what is no fault of an input. */
export function problemFrom(thrown: unknown, release?: Release): Problem {
  const error = asInputFault(thrown);
  const described = describeInputFault(error);
  const isOfManifests = release && !hasChart(release) && error instanceof ChartError;
  const message = isOfManifests ? withoutChartWords(described) : described;
  return {
    id: shortHash(message),
    ...(release && scopeOf(release)),
    message,
    file: error instanceof ConfigError ? { path: error.file, line: error.line } : undefined,
    passing: error instanceof TransientError || error.cause instanceof TransientError || undefined,
  };
}

/** The report of a run that could not start. */
export function failedReport<Kind extends Report["kind"]>(kind: Kind, error: unknown): ReportOf<Kind> {
  return { ...emptyReport(kind), conclusion: "failure", errors: [problemFrom(error)] };
}
