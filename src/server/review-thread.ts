import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";
import { foreignRemote } from "../github/remotes.ts";
import type { JobContext } from "../github/reviewer.ts";
import { faultMessage } from "../github/reviewer.ts";
import { membershipOf } from "../github/teams.ts";
import { errorCode, InputError, neededTooMuchMemory, tookTooLong } from "../sources/errors.ts";
import { endGroup } from "../sources/process-groups.ts";
import { removeFolder, scratchFolder } from "../sources/scratch.ts";
import { Stopwatch } from "./stopwatch.ts";
import type { MainCalls, WorkerCalls, WorkerData } from "./thread-calls.ts";
import type { Turns } from "./turns.ts";

export type Calls = BirpcReturn<WorkerCalls, MainCalls>;

/** How long a thread may ignore a cancellation before it is taken to be stuck. */
const STUCK_AFTER = 30_000;

/** A worker thread that does one review at a time, so that its crash costs no other. */
export class ReviewThread {
  /** Resolves once it has gone, with all its processes and files. */
  readonly ended: Promise<void>;
  isAlive = true;
  isBusy = false;
  readonly #context: Pick<JobContext, "app" | "settings">;
  readonly #turns: Turns;
  readonly #worker: Worker;
  readonly #calls: Calls;
  readonly #ownTurns = new Map<number, { isRunning: boolean; end(): void }>();
  #groups: number[] = [];
  #current: { repository: string; clock: Stopwatch } | undefined;

  constructor(context: Pick<JobContext, "app" | "settings">, turns: Turns) {
    const { app, settings } = context;
    const workerData: WorkerData = { settings, sealKey: app.sealKey, scratch: scratchFolder() };
    const { reviewMemoryMiB } = settings.limits;
    const resourceLimits = { maxOldGenerationSizeMb: reviewMemoryMiB };
    this.#context = context;
    this.#turns = turns;
    this.#worker = new Worker(new URL("./worker.js", import.meta.url), { workerData, resourceLimits });
    this.#calls = createBirpc<WorkerCalls, MainCalls>(this.#answers(), {
      post: (message) => this.#worker.postMessage(message),
      on: (listener) => this.#worker.on("message", listener),
      timeout: -1,
    });

    let cause = "the reviewing thread was stopped";
    this.#worker.on("error", (error) => {
      cause =
        errorCode(error) === "ERR_WORKER_OUT_OF_MEMORY"
          ? neededTooMuchMemory(reviewMemoryMiB).message
          : `the reviewing thread crashed (${errorCode(error)})`;
    });
    this.ended = new Promise((resolve) => this.#worker.on("exit", resolve)).then(() => {
      this.isAlive = false;
      this.#groups.forEach(endGroup);
      for (const turn of this.#ownTurns.values()) turn.end();
      removeFolder(workerData.scratch);
      this.#calls.$close(new InputError(cause));
    });
  }

  #answers(): MainCalls {
    return {
      foreignRemote: (task, repository) =>
        foreignRemote(this.#context, task, repository).catch((error: unknown) => ({
          refusal: faultMessage(error),
          isTransient: !(error instanceof InputError),
        })),
      membershipOf: (place, team, login) =>
        membershipOf(this.#context.app, place, team, login).catch((error: unknown) => ({ fault: faultMessage(error) })),
      awaitTurn: (id) =>
        new Promise((resolve) => {
          const turn = { isRunning: false, end: (): void => undefined };
          this.#ownTurns.set(id, turn);
          turn.end = this.#turns.request(this.#current?.repository ?? "", () => {
            turn.isRunning = true;
            this.#setClock();
            resolve();
          });
          this.#setClock();
        }),
      endTurn: (id) => {
        const turn = this.#ownTurns.get(id);
        this.#ownTurns.delete(id);
        turn?.end();
        this.#setClock();
      },
      setGroups: (ids) => {
        this.#groups = ids;
      },
    };
  }

  /** The time in which all its runs wait for others' is not the review's own. */
  #setClock(): void {
    const turns = [...this.#ownTurns.values()];
    if (turns.length > 0 && turns.every(({ isRunning }) => !isRunning)) this.#current?.clock.pause();
    else this.#current?.clock.resume();
  }

  async run<Result>(
    repository: string,
    start: (calls: Calls) => Promise<Result>,
    signal: AbortSignal,
  ): Promise<Result> {
    signal.throwIfAborted();
    const { reviewSeconds } = this.#context.settings.limits;
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    const clock = new Stopwatch(reviewSeconds * 1000, abort);
    let stuck: NodeJS.Timeout | undefined;
    signal.addEventListener("abort", abort);
    this.#current = { repository, clock };
    this.isBusy = true;

    // After a cancellation it stays busy until it has really stopped.
    const result = start(this.#calls).finally(() => {
      clock.pause();
      clearTimeout(stuck);
      signal.removeEventListener("abort", abort);
      this.#current = undefined;
      this.isBusy = false;
    });
    const cancelled = once(stop.signal, "abort").then(() => {
      stuck = setTimeout(() => this.close(), STUCK_AFTER).unref();
      this.#calls.cancel().catch(() => undefined);
      signal.throwIfAborted();
      throw tookTooLong(reviewSeconds);
    });
    return Promise.race([result, cancelled]);
  }

  async close(): Promise<void> {
    this.isAlive = false;
    await this.#worker.terminate();
    await this.ended;
  }
}
