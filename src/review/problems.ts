import { ConfigError } from "../config/document.ts";
import type { Release } from "../config/release.ts";
import type { Problem, Scope } from "../report/report.ts";
import { shortHash } from "../report/rows.ts";
import { ChartError, InputError, PassingError } from "../sources/errors.ts";
import { code } from "../text/phrases.ts";

export const scopeOf = (release: Release): Scope => ({ release: release.name, environment: release.environment });

export function describeChartError({ file, message }: ChartError): string {
  return file ? `at ${code([file.path, file.line].filter(Boolean).join(":"))}, ${message}` : message;
}

/** Rethrows what is no fault of an input. One cause has one id, whichever releases it hits. */
export function problemFrom(error: unknown, release?: Release): Problem {
  if (!(error instanceof InputError || error instanceof ConfigError || error instanceof ChartError)) throw error;
  const message =
    error instanceof ChartError ? `the chart does not render: ${describeChartError(error)}` : error.message;
  return {
    id: shortHash(message),
    ...(release && scopeOf(release)),
    message,
    file: error instanceof ConfigError ? { path: error.file, line: error.line } : undefined,
    passing: error instanceof PassingError || undefined,
  };
}
