import { rm, writeFile } from "node:fs/promises";
import { withAcceptHints } from "../gate/accept.ts";
import { derivedAmong } from "../gate/derived.ts";
import { gate } from "../gate/gate.ts";
import { withOverrides } from "../gate/overrides.ts";
import { writePrediction } from "../gate/prediction-file.ts";
import { predictionOf } from "../gate/save.ts";
import type { Release } from "../model/release.ts";
import { releaseKey } from "../model/release.ts";
import type { Outcome } from "../pipeline/outcome.ts";
import { failedReport } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import type { Block } from "../report/blocks.ts";
import type { Format } from "../report/formats.ts";
import type { ReviewReport } from "../report/report.ts";
import { exitStatus } from "../report/report.ts";
import { layoutReview } from "../report/review-layout.ts";
import { ALL } from "../report/sections.ts";
import { errorCode, InputError } from "../sources/errors.ts";
import type { LocalRepository } from "../sources/git/local.ts";
import { code } from "../text/phrases.ts";
import { isOnlyFailure } from "./check.ts";
import { deployValuesFrom } from "./given-values.ts";
import { reportToJob } from "./job-report.ts";
import { withLocalRun } from "./local-run.ts";
import { complain, printReport } from "./output.ts";
import type { ReleaseFlags } from "./release-flags.ts";
import { writeObjects } from "./write-objects.ts";

interface GateFlags extends ReleaseFlags {
  format: Format | "sarif";
  head?: string;
  accept?: string[];
  save?: string;
  writeObjects?: string;
  diff?: boolean;
  jobSummary?: boolean;
}

const unwritable = (path: string) => (error: unknown) => {
  throw new InputError(`${code(path)} cannot be written (${errorCode(error)})`);
};

async function gateCommit(local: Run, repository: LocalRepository, flags: GateFlags): Promise<ReviewReport> {
  const commit = flags.head ? await repository.commit(flags.head) : await repository.workingTree();
  const values = await deployValuesFrom(flags, repository, commit, local.engine.limits);
  const { overrides, otherOverrides, given, givenPaths } = values;
  if (flags.showValues && !given.isEmpty)
    throw new InputError("the gate never prints the values that it is given, so they cannot go with --show-values");
  const outcomes = new Map<string, Outcome>();
  const withOtherValues = new Map<string, Release>();
  const adjust = (named: Release): Release => {
    const release = local.selection.adjust(named);
    withOtherValues.set(releaseKey(release), withOverrides(release, otherOverrides));
    return withOverrides(release, overrides);
  };
  const run: Run = {
    ...local,
    selection: { ...local.selection, adjust },
    deploy: { givenPaths, isWholeCommand: flags.chart !== undefined },
    outcomes: flags.save || flags.writeObjects || !given.isEmpty ? outcomes : undefined,
    withOtherValues: given.isEmpty ? undefined : (release) => withOtherValues.get(releaseKey(release)),
  };
  const found = await gate(run, commit, flags.accept ?? []);
  for (const { head, otherObjects = [] } of given.isEmpty ? [] : outcomes.values())
    given.add(derivedAmong(head.objects, otherObjects));
  const report = given.hideInReport(found);
  if (flags.writeObjects) await writeObjects(flags.writeObjects, [...outcomes.values()], given);
  if (flags.save) {
    const text = writePrediction(predictionOf([...outcomes.values()], report, given));
    await writeFile(flags.save, text).catch(unwritable(flags.save));
  }
  return flags.head ? { ...report, commits: { head: commit } } : report;
}

async function gateLocally(flags: GateFlags): Promise<ReviewReport> {
  // A run that fails must not leave an earlier prediction to be verified.
  if (flags.save) await rm(flags.save, { force: true }).catch(unwritable(flags.save));
  // Unlike in a check, these go on top of a configured release too.
  const { values, set, setString, kubeVersion, apiVersions, ...picking } = flags;
  return withLocalRun(picking, (run, repository) => gateCommit(run, repository, flags));
}

export async function gateCommand(flags: GateFlags): Promise<void> {
  const report = await gateLocally(flags).catch((error: unknown) => failedReport("review", error));
  process.exitCode = exitStatus(report);
  for (const message of new Set(report.errors.map((error) => error.message))) complain(message);
  const layout = (): Block[] => layoutReview(withAcceptHints(report), { room: ALL, now: Date.now() });
  if (flags.format !== "text" || !isOnlyFailure(report))
    await printReport(flags.format, report, layout, flags.diff ? undefined : "--diff");
  if (flags.jobSummary) await reportToJob(report.conclusion, layout);
}
