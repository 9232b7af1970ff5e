import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import type { Logger } from "pino";
import type { OperatorSettings } from "../config/operator.ts";
import { isBackground, type Job, type JobOptions, jobSchema, keyOf, repositoryOf } from "../github/jobs.ts";
import { errorCode } from "../sources/errors.ts";
import { ATTEMPTS, type Handler, type JobQueue } from "./queue.ts";

const NAME = "chart-drift";
const SUPERSEDED = "superseded";
const POLL = 250;
const LEASE_SECONDS = 15;
const LOWEST_PRIORITY = 2 ** 20;

/** Shares the work among any number of replicas. */
export class RedisQueue implements JobQueue {
  readonly #url: string;
  readonly #settings: OperatorSettings["queue"];
  readonly #redis: Redis;
  readonly #queue: Queue;
  readonly #running = new Set<AbortController>();
  readonly #onError: (error: Error) => void;
  #worker: Worker | undefined;

  constructor(url: string, settings: OperatorSettings["queue"], log: Logger) {
    this.#url = url;
    this.#settings = settings;
    this.#onError = (error) => log.warn({ fault: errorCode(error) }, "Redis is not answering");
    // While Redis is away a webhook must fail at once, so that GitHub can deliver it again.
    this.#redis = new Redis(url, { enableOfflineQueue: false, maxRetriesPerRequest: 0, commandTimeout: 5000 }).on(
      "error",
      () => undefined,
    );
    this.#queue = new Queue(NAME, { connection: this.#redis }).on("error", this.#onError);
  }

  start(handler: Handler): void {
    const options = {
      concurrency: this.#settings.concurrency,
      lockDuration: LEASE_SECONDS * 1000,
      stalledInterval: 5000,
      maxStalledCount: ATTEMPTS,
      runRetryDelay: 1000,
    };
    const connection = new Redis(this.#url, { maxRetriesPerRequest: null }).on("error", () => undefined);
    this.#worker = new Worker(NAME, ({ data }) => this.#run(jobSchema.parse(data), handler), {
      ...options,
      connection,
    }).on("error", this.#onError);
  }

  /** A run goes on only while its mark is in Redis. A newer push overwrites the mark, and a restart may lose it. */
  async #run(job: Job, handler: Handler): Promise<void> {
    const [mark, token] = [`${NAME}:running:${keyOf(job)}`, randomUUID()];
    const stop = new AbortController();
    await this.#redis.set(mark, token, "EX", LEASE_SECONDS);
    const watch = setInterval(async () => {
      const holder = await this.#redis.getex(mark, "EX", LEASE_SECONDS).catch(() => null);
      if (holder !== token) stop.abort(holder === SUPERSEDED ? SUPERSEDED : undefined);
    }, POLL);
    this.#running.add(stop);
    try {
      await handler(job, stop.signal);
    } catch {
      // BullMQ keeps the message in Redis, so it says nothing of the cause. The handler has logged that.
      if (stop.signal.reason !== SUPERSEDED) throw new Error("the job did not finish");
    } finally {
      clearInterval(watch);
      this.#running.delete(stop);
    }
  }

  async add(job: Job, { delaySeconds = 0, ifRunning }: JobOptions = {}): Promise<void> {
    const key = keyOf(job);
    // The more a repository has asked for lately, the further back its next job stands.
    const counter = `${NAME}:recent:${repositoryOf(job)}`;
    const [recent] = await Promise.all([
      this.#redis.incr(counter),
      ifRunning === "cancel" && this.#redis.set(`${NAME}:running:${key}`, SUPERSEDED, "KEEPTTL", "XX"),
    ]);
    if (recent === 1 || (await this.#redis.ttl(counter)) < 0) await this.#redis.expire(counter, 300);
    await this.#queue.add(job.type, job, {
      deduplication: { id: key, keepLastIfActive: ifRunning !== "skip" },
      delay: delaySeconds * 1000,
      priority: Math.min(recent + (isBackground(job) ? LOWEST_PRIORITY / 2 : 0), LOWEST_PRIORITY),
      attempts: ATTEMPTS,
      backoff: { type: "exponential", delay: this.#settings.retrySeconds * 5000 },
      removeOnComplete: true,
      removeOnFail: true,
    });
  }

  async claim(name: string, seconds: number): Promise<boolean> {
    return (await this.#redis.set(`${NAME}:claim:${name}`, "", "PX", Math.ceil(seconds * 1000), "NX")) === "OK";
  }

  async release(name: string): Promise<void> {
    await this.#redis.del(`${NAME}:claim:${name}`);
  }

  depth(): Promise<number> {
    return this.#queue.getJobCountByTypes("waiting", "prioritized", "delayed", "active");
  }

  isReady(): boolean {
    return this.#worker !== undefined && this.#redis.status === "ready";
  }

  async drain(seconds: number): Promise<void> {
    await Promise.race([this.#worker?.close(), sleep(seconds * 1000, undefined, { ref: false })]);
    for (const stop of this.#running) stop.abort();
    this.#redis.disconnect();
  }
}
