import type { Risk } from "../config/risk.ts";
import { isAbove } from "../config/risk.ts";
import type { Outcome } from "../pipeline/outcome.ts";
import { failedReport } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { liveFromFile, stateFromFile } from "../pipeline/state.ts";
import type { Format } from "../report/formats.ts";
import type { ReviewReport } from "../report/report.ts";
import { exitStatus, type Report } from "../report/report.ts";
import { layoutReview } from "../report/review-layout.ts";
import { ALL } from "../report/sections.ts";
import { review } from "../review/review.ts";
import { InputError } from "../sources/errors.ts";
import { canCapMemory } from "../sources/sealed-program.ts";
import { code, listed } from "../text/phrases.ts";
import { withLocalRun } from "./local-run.ts";
import { complain, printReport } from "./output.ts";
import { readNamed } from "./release-flags.ts";
import type { RenderedFlags } from "./rendered.ts";
import { withRenderedRun } from "./rendered.ts";

interface CheckFlags extends RenderedFlags {
  rendered?: string[];
  format: Format | "sarif";
  base?: string;
  head?: string;
  all?: boolean;
  maxRisk?: Risk;
  diff?: boolean;
  comment?: boolean;
  pr?: string;
  writeObjects?: string;
}

/** A named file that is empty or broken is a bad call, even where no release turns out to need it. */
async function validateNamedState({ engine, origin }: Run, { manifest, live, namespace }: CheckFlags): Promise<void> {
  if (manifest !== undefined && origin.kind === "flags")
    stateFromFile(engine, await readNamed(manifest), origin.release.id);
  if (live !== undefined) liveFromFile(engine, await readNamed(live), namespace ?? "default");
}

async function reviewCommits(run: Run, flags: CheckFlags, baseTip: string, headCommit: string): Promise<ReviewReport> {
  const outcomes = new Map<string, Outcome>();
  const request = { baseTip, headCommit, everything: flags.all };
  const { report } = await review(flags.writeObjects ? { ...run, outcomes } : run, request);
  if (flags.writeObjects)
    await (await import("./write-objects.ts")).writeObjects(flags.writeObjects, [...outcomes.values()]);
  if (report.releases.length === 0) await validateNamedState(run, flags);
  if (report.conclusion === "success" && report.releases.length === 0) {
    report.notes.push("No file of any release differs from base. Add `--all` to see what the next deploy does anyway.");
  }
  return report;
}

function reviewRendered(flags: CheckFlags, paths: string[]): Promise<ReviewReport> {
  if (paths.length !== 2) throw new InputError("--rendered takes two files or folders: base's objects, and head's");
  if (flags.base || flags.head) throw new InputError("--rendered takes the place of --base and --head");
  return withRenderedRun(flags, paths, async (run, [base = "", head = ""]) => {
    const report = await reviewCommits(run, flags, base, head);
    return { ...report, commits: undefined };
  });
}

async function reviewLocally(flags: CheckFlags): Promise<ReviewReport> {
  if (flags.rendered) return reviewRendered(flags, flags.rendered);
  if (flags.deployer) throw new InputError("--deployer goes with --rendered");
  return withLocalRun(flags, async (run, repository) => {
    const [baseTip, headCommit] = await Promise.all([
      flags.base ? repository.commit(flags.base) : repository.defaultBranch(),
      flags.head ? repository.commit(flags.head) : repository.workingTree(),
    ]);
    const report = await reviewCommits(run, flags, baseTip, headCommit);
    if (!canCapMemory) report.notes.push("`prlimit` was not found, so the memory of a render is not capped.");
    return flags.head ? report : { ...report, commits: { base: baseTip } };
  });
}

/** A run that did nothing but fail says so in one line. JSON always gets its report. */
export function isOnlyFailure({ errors, findings, releases }: Report): boolean {
  return errors.length > 0 && findings.length === 0 && releases.length === 0;
}

function tooRisky({ risk, releases }: ReviewReport, flag: string): string {
  const reasons = listed(releases.flatMap(({ assessment }) => assessment?.reasons ?? []));
  return `the risk is ${code(risk)}, above ${flag}${reasons && `: ${reasons}`}`;
}

export async function check(flags: CheckFlags): Promise<void> {
  if (flags.comment && flags.showValues)
    throw new InputError("--show-values is for your own terminal, and cannot go with --comment");
  const poster = flags.comment ? await (await import("../github/token-comment.ts")).commentPoster(flags.pr) : undefined;
  const report = await reviewLocally(flags).catch((error: unknown) => failedReport("review", error));
  const isTooRisky = flags.maxRisk !== undefined && isAbove(report.risk, flags.maxRisk);
  process.exitCode = exitStatus(report) || Number(isTooRisky);
  if (isTooRisky && exitStatus(report) === 0) complain(tooRisky(report, `--max-risk ${flags.maxRisk}`));
  for (const message of new Set(report.errors.map((error) => error.message))) complain(message);
  if (flags.format !== "text" || !isOnlyFailure(report)) {
    await printReport(
      flags.format,
      report,
      () => layoutReview(report, { room: ALL, now: Date.now() }),
      flags.diff ? undefined : "--diff",
    );
  }
  await poster?.(report);
}
