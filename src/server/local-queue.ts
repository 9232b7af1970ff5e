import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { OperatorSettings } from "../config/operator.ts";
import { isBackground, isSweep, type Job, type JobOptions, keyOf, repositoryOf } from "../github/jobs.ts";
import { ATTEMPTS, type Handler, type JobQueue } from "./queue.ts";

interface Waiting {
  job: Job;
  isDue: boolean;
  attempt: number;
}

/** The default queue. It needs nothing, and what a crash loses the next sweep finds again. */
export class LocalQueue implements JobQueue {
  readonly #settings: OperatorSettings["queue"];
  readonly #waiting = new Map<string, Waiting>();
  readonly #running = new Map<string, { job: Job; stop: AbortController }>();
  readonly #lastTurn = new LRUCache<string, number>({ max: 10_000 });
  readonly #claims = new LRUCache<string, true>({ max: 100_000 });
  #turns = 0;
  #handler: Handler | undefined;

  constructor(settings: OperatorSettings["queue"]) {
    this.#settings = settings;
  }

  start(handler: Handler): void {
    this.#handler = handler;
    this.#dispatch();
  }

  async add(job: Job, { delaySeconds = 0, ifRunning }: JobOptions = {}): Promise<void> {
    const running = this.#running.get(keyOf(job));
    if (running && ifRunning === "skip") return;
    if (ifRunning === "cancel") running?.stop.abort();
    this.#wait(job, delaySeconds, 1);
  }

  async claim(name: string, seconds: number): Promise<boolean> {
    if (this.#claims.has(name)) return false;
    this.#claims.set(name, true, { ttl: Math.ceil(seconds * 1000) });
    return true;
  }

  async release(name: string): Promise<void> {
    this.#claims.delete(name);
  }

  async depth(): Promise<number> {
    return this.#waiting.size + this.#running.size;
  }

  isReady(): boolean {
    return this.#handler !== undefined;
  }

  async drain(seconds: number): Promise<void> {
    const deadline = Date.now() + seconds * 1000;
    while (this.#running.size > 0 && Date.now() < deadline) await sleep(50);
    this.#handler = undefined;
    for (const { stop } of this.#running.values()) stop.abort();
  }

  #wait(job: Job, delaySeconds: number, attempt: number): void {
    const key = keyOf(job);
    const entry = this.#waiting.get(key) ?? { job, isDue: false, attempt };
    if (isBackground(entry.job)) entry.job = job;
    this.#waiting.set(key, entry);
    const release = (): void => {
      entry.isDue = true;
      this.#dispatch();
    };
    // The first delay counts, so a steady stream of pushes cannot put a job off for ever.
    if (delaySeconds > 0) setTimeout(release, delaySeconds * 1000).unref();
    else release();
  }

  /** Neither one repository nor the background takes the last free place, and sweeps take one between them. */
  #hasRoomFor(job: Job): boolean {
    const running = [...this.#running.values()].map((it) => it.job);
    const most = Math.max(1, this.#settings.concurrency - 1);
    if (isSweep(job) && running.some(isSweep)) return false;
    if (isBackground(job) && running.filter(isBackground).length >= most) return false;
    return (
      isSweep(job) ||
      running.filter((other) => !isSweep(other) && repositoryOf(other) === repositoryOf(job)).length < most
    );
  }

  /** What an event asked for goes first, and then the repository that has waited longest for a turn. */
  #next(): [string, Waiting] | undefined {
    const rankOf = ([, { job }]: [string, Waiting]): number =>
      (this.#lastTurn.peek(repositoryOf(job)) ?? 0) + (isBackground(job) ? this.#turns + 1 : 0);
    return [...this.#waiting]
      .filter(([key, { job, isDue }]) => isDue && !this.#running.has(key) && this.#hasRoomFor(job))
      .reduce<[string, Waiting] | undefined>(
        (best, entry) => (best && rankOf(best) <= rankOf(entry) ? best : entry),
        undefined,
      );
  }

  #dispatch(): void {
    while (this.#handler && this.#running.size < this.#settings.concurrency) {
      const next = this.#next();
      if (!next) return;
      const [key, { job, attempt }] = next;
      const stop = new AbortController();
      this.#waiting.delete(key);
      this.#running.set(key, { job, stop });
      this.#lastTurn.set(repositoryOf(job), ++this.#turns);
      this.#handler(job, stop.signal)
        .catch(() => {
          if (!stop.signal.aborted && attempt < ATTEMPTS)
            this.#wait(job, this.#settings.retrySeconds * 5 * attempt, attempt + 1);
        })
        .finally(() => {
          this.#running.delete(key);
          this.#dispatch();
        });
    }
  }
}
