import { shortHash } from "../report/rows.ts";
import { PAGE_SIZE } from "./answers.ts";
import type { RepositoryApi } from "./api.ts";
import type { GitHubApp } from "./app.ts";
import type { CheckRecord, PullMemory } from "./memory.ts";
import { checkRecordSchema, readMemory, writeMemory } from "./memory.ts";
import type { Outcome } from "./outcome.ts";

export const CHECK_NAME = "Chart Drift";
const BLOCKED = ":blocked:";
const PASSES = ":passes:";
const ANNOTATIONS_A_REQUEST = 50;

export interface CheckRun {
  id: number;
  isFinished: boolean;
  completedAt?: string;
  conclusion?: string;
  externalId: string;
  text?: string;
}

export interface Circumstances {
  startedAt: number;
  memory?: PullMemory;
  /** Something besides the review went wrong, such as writing the comment. */
  hasFault?: boolean;
}

/** What a check run is about. Payloads from forks name no pull request, so this is kept in `external_id`. */
export type Subject = { number: number; baseRef: string } | { baseSha: string };

const prefixOf = (subject: Subject): string =>
  "number" in subject ? `pull:${subject.number}:${shortHash(subject.baseRef)}:` : `queue:${subject.baseSha}:`;

export function parseExternalId(externalId: string | null | undefined): { number?: number; baseSha?: string } {
  const [kind, first, , base] = (externalId ?? "").split(":");
  return kind === "pull"
    ? { number: Number(first), baseSha: base || undefined }
    : { baseSha: kind === "queue" ? first : undefined };
}

/** The pull request's own verdict, whatever its twin's is. */
export const passes = (run: CheckRun | undefined): boolean => run?.externalId.includes(PASSES) ?? false;

/** Our check on one commit. Every step looks before it writes, so any step may be repeated. */
export class Check {
  readonly #api: RepositoryApi;
  readonly #appId: number;
  readonly #sealKey: string;
  readonly #commit: string;
  readonly #prefix: string;

  constructor(
    api: RepositoryApi,
    { id, sealKey }: Pick<GitHubApp, "id" | "sealKey">,
    commit: string,
    subject: Subject,
  ) {
    this.#api = api;
    this.#appId = id;
    this.#sealKey = sealKey;
    this.#commit = commit;
    this.#prefix = prefixOf(subject);
  }

  /** Newest first, whatever their subject. */
  async #runs(): Promise<CheckRun[]> {
    const query = {
      ...this.#api.name,
      ref: this.#commit,
      check_name: CHECK_NAME,
      app_id: this.#appId,
      filter: "all" as const,
    };
    const runs = await this.#api.octokit.paginate(this.#api.rest.checks.listForRef, { ...query, per_page: PAGE_SIZE });
    return runs
      .map(({ id, status, conclusion, completed_at, external_id, output }) => ({
        conclusion: conclusion ?? undefined,
        text: output?.text ?? undefined,
        id,
        isFinished: status === "completed",
        completedAt: completed_at ?? undefined,
        externalId: external_id ?? "",
      }))
      .sort((a, b) => b.id - a.id);
  }

  /** Runs for this pull request, against whichever base. */
  async #ownRuns(): Promise<CheckRun[]> {
    const own = this.#prefix.split(":").slice(0, 2).join(":");
    return (await this.#runs()).filter(({ externalId }) => externalId.startsWith(`${own}:`));
  }

  /** Undefined if the newest run was against another base branch. */
  async latest(): Promise<CheckRun | undefined> {
    const [run] = await this.#ownRuns();
    return run?.externalId.startsWith(this.#prefix) ? run : undefined;
  }

  recordOf(run: CheckRun | undefined): CheckRecord | undefined {
    return readMemory(run?.text, checkRecordSchema, this.#sealKey, this.#scope);
  }

  get #scope(): string {
    return `check ${this.#commit} ${this.#prefix}`;
  }

  /** Whether the commit is red only for another pull request's sake, which no longer holds. */
  async isRedInVain(run: CheckRun): Promise<boolean> {
    if (!passes(run)) return false;
    const runs = await this.#runs();
    const isRed = [run, runs[0]].some((it) => it?.conclusion === "failure" || it?.conclusion === "action_required");
    return isRed && (await this.#blockedTwin(runs)) === undefined;
  }

  /** A verdict on this commit and base branch stands until the new one replaces it. */
  async begin(): Promise<void> {
    const run = { ...this.#api.name, name: CHECK_NAME, head_sha: this.#commit, external_id: this.#prefix };
    await this.#api.write(
      async (rest) => (await this.latest()) ?? rest.checks.create({ ...run, status: "in_progress" }),
    );
  }

  /** GitHub keeps checks by commit, so a pass here would also open the way for another pull request that is blocked. */
  async #blockedTwin(runs: CheckRun[]): Promise<number | undefined> {
    const newest = new Map(runs.toReversed().map(({ externalId }) => [parseExternalId(externalId).number, externalId]));
    for (const [number, externalId] of newest) {
      if (!number || number === parseExternalId(this.#prefix).number || !externalId.includes(BLOCKED)) continue;
      const { data } = await this.#api.rest.pulls.get({ ...this.#api.name, pull_number: number });
      if (data.state === "open" && data.head.sha === this.#commit) return number;
    }
    return undefined;
  }

  /** The record goes with the verdict, so that a sweep can tell whether that still holds. */
  async finish(outcome: Outcome, { startedAt, memory, hasFault }: Circumstances): Promise<void> {
    const { summary, receipts, annotations, base = "", refs, readsCluster, hasWaited } = outcome;
    const { name } = this.#api;
    const isPassing = outcome.conclusion === "success" || outcome.conclusion === "neutral";
    const runs = await this.#runs();
    const twin = isPassing ? await this.#blockedTwin(runs) : undefined;
    const conclusion = twin ? "failure" : outcome.conclusion;
    const externalId = `${this.#prefix}${base}${isPassing ? PASSES : BLOCKED}${shortHash(JSON.stringify(annotations))}`;
    const title = twin ? `Pull request ${twin} has the same commit, and is blocked` : outcome.title;
    const earlier = this.recordOf(runs.find((run) => run.isFinished && run.externalId.startsWith(this.#prefix)));
    const faults = hasFault || outcome.hasTransientFault ? (earlier?.faults ?? 0) + 1 : 0;
    const record: CheckRecord = {
      version: 1,
      startedAt,
      finishedAt: Date.now(),
      refs,
      readsCluster,
      hasWaited,
      faults,
      memory: memory ?? earlier?.memory,
    };
    const output = { title, summary, text: `${receipts}\n${writeMemory(record, this.#sealKey, this.#scope)}` };
    const result = {
      ...name,
      conclusion,
      status: "completed" as const,
      completed_at: new Date().toISOString(),
      external_id: externalId,
    };
    const [first = [], ...more] = Array.from(
      { length: Math.ceil(annotations.length / ANNOTATIONS_A_REQUEST) },
      (_, index) => annotations.slice(index * ANNOTATIONS_A_REQUEST, (index + 1) * ANNOTATIONS_A_REQUEST),
    );
    let isNew = false;
    const id = await this.#api.write(async (rest) => {
      const [run, ...older] = await this.#ownRuns();
      for (const left of older.filter(({ isFinished }) => !isFinished))
        await rest.checks.update({ ...result, check_run_id: left.id, output });
      // Annotations can only be added to, so a finished run is reused only if it has these very ones.
      const isReusable =
        run?.isFinished &&
        run.id >= (runs[0]?.id ?? 0) &&
        run.externalId.split(":").at(-1) === externalId.split(":").at(-1);
      isNew ||= !isReusable;
      const full = { ...result, output: isReusable ? output : { ...output, annotations: first } };
      const isUpdate = run && (isReusable || !run.isFinished);
      const written = isUpdate
        ? rest.checks.update({ ...full, check_run_id: run.id })
        : rest.checks.create({ ...full, name: CHECK_NAME, head_sha: this.#commit });
      return (await written).data.id;
    });
    for (const batch of isNew ? more : []) {
      await this.#api.write((rest) =>
        rest.checks.update({ ...name, check_run_id: id, output: { ...output, annotations: batch } }),
      );
    }
  }

  /** Ends what is still in progress on a commit that no longer matters. True if it had been reviewed to the end. */
  async cancel(): Promise<boolean> {
    const output = { title: "Superseded", summary: "The pull request moved on before this review finished." };
    const runs = await this.#ownRuns();
    for (const { id } of runs.filter(({ isFinished }) => !isFinished)) {
      await this.#api.write((rest) =>
        rest.checks.update({
          ...this.#api.name,
          check_run_id: id,
          external_id: "superseded",
          conclusion: "cancelled",
          output,
        }),
      );
    }
    return runs.some(({ isFinished }) => isFinished);
  }
}
