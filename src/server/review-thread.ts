import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";
import type { OperatorSettings } from "../config/operator.ts";
import { describeFault } from "../github/api.ts";
import type { GitHubApp } from "../github/app.ts";
import { foreignRemote, type Reviewer } from "../github/reviewer.ts";
import { errorCode, InputError } from "../sources/errors.ts";
import { sweepScratch } from "../sources/scratch.ts";
import type { MainCalls, WorkerCalls, WorkerData } from "./thread-calls.ts";

type Calls = BirpcReturn<WorkerCalls, MainCalls>;

/** How long a thread may ignore a cancellation before it is taken to be stuck. */
const STUCK_AFTER = 30_000;

/** Runs reviews in a worker thread, and replaces one that crashes or hangs. */
export class ReviewThread implements Reviewer {
  readonly #app: GitHubApp;
  readonly #settings: OperatorSettings;
  #current: { worker: Worker; calls: Calls } | undefined;
  #lastId = 0;

  constructor(app: GitHubApp, settings: OperatorSettings) {
    this.#app = app;
    this.#settings = settings;
    this.#thread();
  }

  review: Reviewer["review"] = (task, signal) => this.#call((calls, id) => calls.review(id, task), signal);
  audit: Reviewer["audit"] = (task, signal) => this.#call((calls, id) => calls.audit(id, task), signal);
  isStale: Reviewer["isStale"] = (task, signal) => this.#call((calls, id) => calls.isStale(id, task), signal);

  async close(): Promise<void> {
    await this.#current?.worker.terminate();
  }

  #thread(): { worker: Worker; calls: Calls } {
    if (this.#current) return this.#current;
    const workerData: WorkerData = { settings: this.#settings, sealKey: this.#app.sealKey };
    const resourceLimits = { maxOldGenerationSizeMb: this.#settings.limits.reviewMemoryMiB };
    const worker = new Worker(new URL("./worker.js", import.meta.url), { workerData, resourceLimits });
    const main: MainCalls = {
      foreignRemote: (place, repository) =>
        foreignRemote(this.#app, place, repository).catch((error: unknown) =>
          error instanceof InputError
            ? { refusal: error.message, isTransient: false }
            : { refusal: describeFault(error), isTransient: true },
        ),
    };
    const calls = createBirpc<WorkerCalls, MainCalls>(main, {
      post: (message) => worker.postMessage(message),
      on: (listener) => worker.on("message", listener),
      timeout: -1,
    });
    let cause = "the reviewing thread was stopped";
    worker.on("error", (error) => {
      const isMemory = errorCode(error) === "ERR_WORKER_OUT_OF_MEMORY";
      cause = isMemory
        ? `reviews needed more than the limit of ${resourceLimits.maxOldGenerationSizeMb} MiB (reviewMemoryMiB)`
        : `the reviewing thread crashed (${errorCode(error)})`;
    });
    worker.on("exit", () => {
      this.#current = undefined;
      sweepScratch();
      calls.$close(new InputError(cause));
    });
    this.#current = { worker, calls };
    return this.#current;
  }

  async #call<Result>(start: (calls: Calls, id: number) => Promise<Result>, signal: AbortSignal): Promise<Result> {
    signal.throwIfAborted();
    const { worker, calls } = this.#thread();
    const id = ++this.#lastId;
    const { reviewSeconds } = this.#settings.limits;
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    const timer = setTimeout(abort, reviewSeconds * 1000);
    signal.addEventListener("abort", abort);
    const cancelled = once(stop.signal, "abort").then(() => {
      const stuck = setTimeout(() => worker.terminate(), STUCK_AFTER).unref();
      const answered = (): void => clearTimeout(stuck);
      calls.cancel(id).then(answered, answered);
      signal.throwIfAborted();
      throw new InputError(`it took longer than the limit of ${reviewSeconds} s (reviewSeconds)`);
    });
    try {
      return await Promise.race([start(calls, id), cancelled]);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    }
  }
}
