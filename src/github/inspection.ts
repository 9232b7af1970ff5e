// Tells whether the verdicts of one repository still hold, from what each check has recorded.

import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { groupBy } from "../kube/json.ts";
import type { StaleCause } from "../review/freshness.ts";
import type { RefName } from "../sources/git/access.ts";
import { tipsOf } from "../sources/git/ask.ts";
import type { RepositoryApi } from "./api.ts";
import type { CheckRun } from "./check-run.ts";
import { Check, parseExternalId } from "./check-run.ts";
import { recentDeployments } from "./deployments.ts";
import type { JobTarget } from "./jobs.ts";
import type { CheckRecord } from "./memory.ts";
import type { Pull } from "./pull-request.ts";
import { conversationOf } from "./pull-request.ts";
import { foreignRemote } from "./remotes.ts";
import type { JobContext } from "./reviewer.ts";
import { faultMessage } from "./reviewer.ts";

const LONGEST_BACKOFF = 2 ** 8;

/** Comments that were found in order. Deleting one need not change its pull request's date, so they are looked at again. */
const settledThreads = new LRUCache<string, true>({ max: 50_000 });
/** Events that were found to leave a verdict as it is. */
const harmless = new LRUCache<string, true>({ max: 50_000 });
/** A sweep keeps one reviewing thread busy at most. */
const comparisons = new PQueue({ concurrency: 1 });

/** A verdict that met a passing fault is redone by the next sweep, and then ever less often. */
export function isRetryDue({ faults, finishedAt }: CheckRecord, sweepSeconds: number): boolean {
  const sweepsToSkip = Math.min(LONGEST_BACKOFF, 2 ** (faults - 1)) - 1;
  return faults > 0 && Date.now() >= finishedAt + sweepsToSkip * sweepSeconds * 1000;
}

interface Verdict {
  pull: Pull;
  run: CheckRun;
  record?: CheckRecord;
}

export class Inspection {
  readonly #context: JobContext;
  readonly #api: RepositoryApi;
  readonly #place: JobTarget;

  constructor(context: JobContext, api: RepositoryApi, place: JobTarget) {
    this.#context = context;
    this.#api = api;
    this.#place = place;
  }

  async #isThreadBehind({ pull, run, record }: Verdict): Promise<boolean> {
    const state = [pull.id, pull.head, pull.updatedAt, run.id, record?.finishedAt].join(" ");
    if (settledThreads.has(state)) return false;
    const conversation = await conversationOf(this.#context, this.#api, pull);
    // A comment that could not be written waits for its retry.
    const says = record?.faults === 0 ? record.memory?.says : undefined;
    if (says && says !== conversation.says) return true;
    for (const { author, createdAt } of conversation.unanswered) {
      const isNew = conversation.memory.head !== "" || Date.parse(createdAt) > Date.parse(run.completedAt ?? "");
      if (isNew && (await this.#api.mayWrite(author))) return true;
    }
    settledThreads.set(state, true, { ttl: Math.ceil(6 * this.#context.settings.queue.sweepSeconds * 1000) });
    return false;
  }

  /** `event` names the cause for good, so that it is weighed once. When in doubt, it is yes. */
  async #isStale({ pull, run }: Verdict, cause: StaleCause, event: string): Promise<boolean> {
    const { app, reviewer, signal } = this.#context;
    const key = [pull.id, pull.head, run.externalId, event].join(" ");
    if (harmless.has(key)) return false;
    const remote = app.remote(await app.repository(this.#place.installation, this.#place));
    const task = { remote, place: this.#place, base: `refs/heads/${pull.baseRef}`, head: pull.head, cause };
    if (await comparisons.add(() => reviewer.isStale(task, signal).catch(() => true))) return true;
    harmless.set(key, true);
    return false;
  }

  /** One question to each git repository. A ref whose repository does not answer is left out. */
  async #tips(refs: RefName[]): Promise<Map<string, string>> {
    const { app, signal, log } = this.#context;
    const task = { remote: app.remote(this.#api), place: this.#place };
    const tips = new Map<string, string>();
    for (const named of groupBy(refs, ({ repository = "" }) => repository).values()) {
      const { repository } = named[0];
      try {
        const remote = repository ? await foreignRemote(this.#context, task, repository) : task.remote;
        const found = await tipsOf(remote, [...new Set(named.map(({ ref }) => ref))], signal);
        for (const [ref, commit] of found) tips.set(`${repository} ${ref}`, commit);
      } catch (error) {
        signal.throwIfAborted();
        log.warn({ fault: faultMessage(error), repository: this.#api.fullName }, "refs could not be compared");
      }
    }
    return tips;
  }

  async #hasMoved(verdict: Verdict, tips: Map<string, string>): Promise<boolean> {
    const tipOf = ({ repository, ref }: RefName): string | undefined => tips.get(`${repository} ${ref}`);
    if (verdict.record?.refs.some((read) => (tipOf(read) ?? read.commit) !== read.commit)) return true;
    const { baseSha } = parseExternalId(verdict.run.externalId);
    const tip = tipOf(baseOf(verdict.pull));
    return Boolean(baseSha && tip && tip !== baseSha && (await this.#isStale(verdict, { reviewedBase: baseSha }, tip)));
  }

  /** The pull requests that need a review. */
  async *outdated(pulls: Pull[]): AsyncGenerator<Pull> {
    const { app, settings, signal } = this.#context;
    const standing: Verdict[] = [];
    for (const pull of pulls) {
      signal.throwIfAborted();
      if (this.#api.isBudgetLow) return;
      const check = new Check(this.#api, app, pull.head, pull);
      const run = await check.latest();
      const record = check.recordOf(run);
      const isRetry = record && isRetryDue(record, settings.queue.sweepSeconds);
      if (!run?.isFinished || isRetry || (await check.isRedInVain(run))) yield pull;
      else if (await this.#isThreadBehind({ pull, run, record })) yield pull;
      else standing.push({ pull, run, record });
    }

    const tips = await this.#tips(standing.flatMap(({ pull, record }) => [baseOf(pull), ...(record?.refs ?? [])]));
    const deployments = standing.some(({ record }) => record?.readsCluster) ? await recentDeployments(this.#api) : [];
    for (const verdict of standing) {
      const { readsCluster, startedAt = 0 } = verdict.record ?? {};
      let isOutdated = await this.#hasMoved(verdict, tips);
      for (const { environment, updated_at } of readsCluster ? deployments : []) {
        if (Date.parse(updated_at) > startedAt)
          isOutdated ||= await this.#isStale(verdict, { environment }, `${environment} ${updated_at}`);
      }
      if (isOutdated) yield verdict.pull;
    }
  }
}

const baseOf = ({ baseRef }: Pull): RefName => ({ ref: `refs/heads/${baseRef}` });
