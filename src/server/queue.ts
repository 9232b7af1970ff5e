import type { Job, Jobs } from "../github/jobs.ts";

export type Handler = (job: Job, signal: AbortSignal) => Promise<void>;

export const ATTEMPTS = 3;

/** Jobs with one key are merged while they wait, and never run at once. No repository can starve another. */
export interface JobQueue extends Jobs {
  start(handler: Handler): void;
  depth(): Promise<number>;
  isReady(): boolean;
  /** Finishes what it can within the time, and aborts the rest. */
  drain(seconds: number): Promise<void>;
}
