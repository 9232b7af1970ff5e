import { audit } from "../audit/audit.ts";
import { failedReport } from "../pipeline/problems.ts";
import { layoutAudit } from "../report/audit-layout.ts";
import type { Format } from "../report/formats.ts";
import { exitStatus } from "../report/report.ts";
import { ALL } from "../report/sections.ts";
import { InputError } from "../sources/errors.ts";
import { isOnlyFailure } from "./check.ts";
import { withLocalRun } from "./local-run.ts";
import { complain, printReport } from "./output.ts";
import type { ReleaseFlags } from "./release-flags.ts";

interface AuditFlags extends ReleaseFlags {
  format: Format | "sarif";
  base?: string;
  auditLog?: string;
  all?: boolean;
  plan?: boolean;
  keep?: string[];
  revert?: string[];
}

export async function auditCommand(flags: AuditFlags): Promise<void> {
  const { keep = [], revert = [], auditLog } = flags;
  const report = await withLocalRun(flags, async (run, repository) => {
    if (Boolean(flags.plan) !== keep.length + revert.length > 0)
      throw new InputError("--plan goes with --keep or --revert, and they with it");
    const commit = await (flags.base ? repository.commit(flags.base) : repository.defaultBranch("HEAD"));
    return audit(run, { commit, auditLog, plan: flags.plan ? { keep, revert } : undefined, namesContexts: true });
  }).catch((error: unknown) => failedReport("audit", error));
  process.exitCode = exitStatus(report);
  for (const message of new Set(report.errors.map((error) => error.message))) complain(message);
  if (flags.format === "text" && isOnlyFailure(report)) return;
  await printReport(
    flags.format,
    report,
    () => layoutAudit(report, { room: ALL, now: Date.now(), all: flags.all }),
    "--all",
  );
}
