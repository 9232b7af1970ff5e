import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { OperatorSettings } from "../config/operator.ts";
import type { AwaitedDeploy, DeployResult } from "../model/awaited-deploy.ts";
import type { ReportOf } from "../report/report.ts";
import { emptyReport, type Report } from "../report/report.ts";
import type { StaleCause } from "../review/freshness.ts";
import { InputError } from "../sources/errors.ts";
import type { Remote } from "../sources/git/ask.ts";
import { describeFault, type RepositoryApi } from "./api.ts";
import type { GitHubApp } from "./app.ts";
import type { Jobs, JobTarget } from "./jobs.ts";
import type { PullMemory } from "./memory.ts";
import { type AuditOutcome, type Outcome, outcomeOf } from "./outcome.ts";

export interface Task {
  remote: Remote;
  place: JobTarget;
}

export interface ReviewTask extends Task {
  /** A ref, or a commit. */
  base: string;
  headCommit: string;
  isTrusted: boolean;
  /** Set until a maintainer's `/drift` for this commit. A merge queue's entries are past that. */
  unapprovedAuthor?: string;
  acknowledgements: (PullMemory["acknowledgements"][number] & { isByAuthor: boolean })[];
  /** Whether `/drift` can be used where the result is shown. */
  commands: boolean;
}

export interface AuditTask extends Task {
  branch: string;
  previous?: Record<string, string>;
}

export interface StalenessTask extends Task {
  base: string;
  head: string;
  cause: StaleCause;
}

export interface MergeTask extends Task {
  /** The ref that it went into. */
  base: string;
  commit: string;
  mergedAt: string;
  deploys: AwaitedDeploy[];
}

/** The heavy work: git, Helm and parsing. It runs away from the thread that answers webhooks. */
export interface Reviewer {
  review(task: ReviewTask, signal: AbortSignal): Promise<Outcome>;
  audit(task: AuditTask, signal: AbortSignal): Promise<AuditOutcome>;
  isStale(task: StalenessTask, signal: AbortSignal): Promise<boolean>;
  /** For each of the deploys, its result, if it has one by now. */
  verifyMerge(task: MergeTask, signal: AbortSignal): Promise<(DeployResult | undefined)[]>;
}

/** What every job is given. */
export interface JobContext {
  app: GitHubApp;
  jobs: Jobs;
  reviewer: Reviewer;
  settings: OperatorSettings;
  log: Logger;
  /** Aborted when a newer job takes over, or the server stops. */
  signal: AbortSignal;
  onConclusion(conclusion: string): void;
}

export const faultMessage = (error: unknown): string =>
  error instanceof InputError ? error.message : describeFault(error);

/** A fault that stopped the whole run. It has no id, so nobody can acknowledge it. */
export function faultReport<Kind extends Report["kind"]>(kind: Kind, error: unknown): ReportOf<Kind> {
  const message = faultMessage(error);
  return { ...emptyReport(kind), conclusion: "failure", errors: [{ id: "", message, passing: true }] };
}

export const faultOutcome = (error: unknown, commands = true): Outcome =>
  outcomeOf(faultReport("review", error), () => "", commands);

const TRIES = 3;
/** A new pull request's commit can reach git some time after its event. */
const TRIES_WHILE_EARLY = 7;

/** Any fault ends in a red outcome, after further tries where those may help. */
export async function reviewPatiently(
  { app, reviewer, settings, signal, log }: JobContext,
  api: RepositoryApi,
  task: Omit<ReviewTask, "remote">,
): Promise<Outcome> {
  for (let attempt = 1; ; attempt++) {
    let outcome: Outcome;
    try {
      outcome = await reviewer.review({ ...task, remote: app.remote(api) }, signal);
    } catch (error) {
      signal.throwIfAborted();
      log.error({ fault: faultMessage(error) }, "the review did not finish");
      // It crashed or ran out of time, so another try is left to the sweep.
      return faultOutcome(error, task.commands);
    }
    if (!outcome.hasTransientFault || attempt >= (outcome.isEarly ? TRIES_WHILE_EARLY : TRIES)) return outcome;
    await sleep(settings.queue.retrySeconds * 2 ** attempt * 1000, undefined, { signal });
    // The fault may be that git refused the token.
    if (!outcome.isEarly) await api.renewToken();
  }
}
