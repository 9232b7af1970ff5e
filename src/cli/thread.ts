// The command's side of the thread that `main.ts` runs it on.

import { parentPort, workerData } from "node:worker_threads";
import type { Limits } from "../config/operator.ts";
import { neededTooMuchMemory, tookTooLong } from "../sources/errors.ts";
import { watchGroups } from "../sources/process-groups.ts";
import { watchScratch } from "../sources/scratch.ts";

export type Budget = Pick<Limits, "reviewSeconds" | "reviewMemoryMiB">;

export interface Overrun {
  limit: keyof Budget;
  amount: number;
}

export interface ThreadData {
  /** Set where an earlier thread was ended, and this one only reports that. */
  overrun?: Overrun;
}

export type ThreadMessage =
  | { kind: "started"; budget: Budget }
  | { kind: "ended" }
  | { kind: "scratch"; folder: string }
  | { kind: "groups"; ids: number[] };

/** Null for `serve`, which runs on the main thread. */
const data: ThreadData | null = workerData;

const tell = (message: ThreadMessage): void => parentPort?.postMessage(message);

/** A thread that is ended cannot clear up, so the main one is told of its files and processes. */
export function leaveCleanUpToMain(): void {
  watchScratch((folder) => tell({ kind: "scratch", folder }));
  watchGroups((ids) => tell({ kind: "groups", ids }));
}

export function throwIfOverrun(): void {
  if (!data?.overrun) return;
  const { limit, amount } = data.overrun;
  throw limit === "reviewSeconds" ? tookTooLong(amount) : neededTooMuchMemory(amount);
}

export async function withinBudget<Result>(budget: Budget, work: () => Promise<Result>): Promise<Result> {
  throwIfOverrun();
  tell({ kind: "started", budget });
  return work().finally(() => tell({ kind: "ended" }));
}
