import { setFlagsFromString } from "node:v8";
import { CommanderError } from "commander";
import { failedReport, problemFrom } from "../pipeline/problems.ts";
import { errorCode, InputError } from "../sources/errors.ts";
import { complain, hasPrinted, printReport } from "./output.ts";
import { buildProgram } from "./program.ts";
import { leaveCleanUpToMain } from "./thread.ts";

// Left alone, V8 lets the heap grow to four times what is alive before it collects.
setFlagsFromString("--heap-growing-percent=30");
// A short run would spend a tenth of its time collecting in a young generation that is still growing.
setFlagsFromString("--semi-space-growth-factor=16");
// Node 20 optimises code that is hardly warm, on the core that Helm needs. Later versions wait by themselves.
const isShortRun = process.argv[2] !== "serve";
if (isShortRun && process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=1000000");

leaveCleanUpToMain();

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
  const isBadCall = error instanceof CommanderError;
  const message = isBadCall ? error.message.replace(/^error: /, "") : describe(error);
  if (!isBadCall) complain(message);
  process.exitCode = isBadCall && error.exitCode === 0 ? 0 : 2;
  // A script that asked for a JSON report gets one, whatever went wrong.
  const [, command, format] =
    /^(check|audit|gate) (?:.* )?--format[ =](json|sarif)\b/.exec(process.argv.slice(2).join(" ")) ?? [];
  if (command && process.exitCode === 2 && !hasPrinted()) {
    const report = failedReport(command === "audit" ? "audit" : "review", new InputError(message));
    await printReport(format === "sarif" ? format : "json", report, () => []);
  }
}
