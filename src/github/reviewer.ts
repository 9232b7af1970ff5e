import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { OperatorSettings } from "../config/operator.ts";
import type { ReportOf } from "../report/report.ts";
import { emptyReport, type Report } from "../report/report.ts";
import type { StaleCause } from "../review/freshness.ts";
import { InputError } from "../sources/errors.ts";
import type { Remote } from "../sources/git/remote.ts";
import { code } from "../text/phrases.ts";
import { describeFault, orMissing, type RepositoryApi, statusOf } from "./api.ts";
import type { GitHubApp } from "./app.ts";
import type { Jobs, JobTarget } from "./jobs.ts";
import type { PullMemory } from "./memory.ts";
import { type AuditOutcome, type Outcome, outcomeOf } from "./outcome.ts";

export interface Task {
  remote: Remote;
  place: JobTarget;
}

export interface ReviewTask extends Task {
  /** Refs or commits to fetch. */
  base: string;
  head: string;
  /** The commit that `head` must be at. */
  headCommit: string;
  isTrusted: boolean;
  acknowledgements: PullMemory["acknowledgements"];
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

/** The heavy work: git, Helm and parsing. It runs away from the thread that answers webhooks. */
export interface Reviewer {
  review(task: ReviewTask, signal: AbortSignal): Promise<Outcome>;
  audit(task: AuditTask, signal: AbortSignal): Promise<AuditOutcome>;
  isStale(task: StalenessTask, signal: AbortSignal): Promise<boolean>;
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

/** A fault that stopped the whole run. It has no id, so nobody can acknowledge it. */
export function faultReport<Kind extends Report["kind"]>(kind: Kind, error: unknown): ReportOf<Kind> {
  const message = error instanceof InputError ? error.message : describeFault(error);
  return { ...emptyReport(kind), conclusion: "failure", errors: [{ id: "", message, passing: true }] };
}

export const faultOutcome = (error: unknown, commands = true): Outcome =>
  outcomeOf(faultReport("review", error), () => "", commands);

const TRIES = 3;

/** Any fault ends in a red outcome, after further tries where those may help. */
export async function reviewPatiently(
  { reviewer, settings, signal, log }: JobContext,
  task: ReviewTask,
): Promise<Outcome> {
  for (let attempt = 1; ; attempt++) {
    const outcome = await reviewer.review(task, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      log.error({ fault: faultReport("review", error).errors[0]?.message }, "the review did not finish");
      return { ...faultOutcome(error, task.commands), hasTransientFault: false };
    });
    if (!outcome.hasTransientFault || attempt === TRIES) return outcome;
    await sleep(settings.queue.retrySeconds * 2 ** attempt * 1000, undefined, { signal });
  }
}

/** The way into another repository of the same installation, for a state file kept there. */
export async function foreignRemote(app: GitHubApp, place: JobTarget, fullName: string): Promise<Remote> {
  const [owner = "", repo = ""] = fullName.split("/");
  const unreachable = new InputError(`${code(fullName)} is not a repository of this installation`);
  if (owner.toLowerCase() !== place.owner.toLowerCase()) throw unreachable;
  const other = await app.repository(place.installation, { owner, repo }).catch((error: unknown) => {
    throw statusOf(error) === 422 || statusOf(error) === 404 ? unreachable : error;
  });
  const isPrivate = async (api: RepositoryApi): Promise<boolean> =>
    (await orMissing(api.call((rest) => rest.repos.get({ ...api.name }))))?.data.private ?? true;
  if ((await isPrivate(other)) && !(await isPrivate(await app.repository(place.installation, place)))) {
    throw new InputError(`a public repository may not read state from the private ${code(fullName)}`);
  }
  return app.remote(other);
}
