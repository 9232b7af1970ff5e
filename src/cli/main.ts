#!/usr/bin/env node
import { CommanderError } from "commander";
import { problemFrom } from "../review/problems.ts";
import { errorCode } from "../sources/errors.ts";
import { complain } from "./output.ts";
import { buildProgram } from "./program.ts";

// A reader such as `head` may close the pipe; the exit status still stands.
process.stdout.on("error", (error) => {
  if (errorCode(error) !== "EPIPE") process.exitCode = 2;
});

function describe(error: unknown): string {
  try {
    return problemFrom(error).message;
  } catch {
    if (process.env.CHART_DRIFT_DEBUG) console.error(error);
    return `an internal error (${errorCode(error)}); set CHART_DRIFT_DEBUG=1 to see where`;
  }
}

try {
  await buildProgram().parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) complain(describe(error));
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
