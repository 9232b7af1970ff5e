#!/usr/bin/env node
// Runs the command on a thread, so that this one can always end it: on Ctrl-C, and past its time or its memory.
// It loads next to nothing, since it stands ahead of every command.

import { Worker } from "node:worker_threads";
import { endGroup } from "../sources/process-groups.ts";
import { removeFolder } from "../sources/scratch.ts";
import type { Budget, Overrun, ThreadData, ThreadMessage } from "./thread.ts";

const COMMAND = new URL("./command.js", import.meta.url);
const SIGNAL_STATUSES = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129 };
/** Node's status for a thread whose work can never finish. */
const NOTHING_LEFT_TO_WAIT_FOR = 13;
const MILLISECONDS_BETWEEN_LOOKS = 50;

/** Memory counts from the start of the run, and includes buffers, which a cap on the heap would miss. */
function watch(budget: Budget, stop: (overrun: Overrun) => void): NodeJS.Timeout {
  const deadline = performance.now() + budget.reviewSeconds * 1000;
  const mostBytes = process.memoryUsage.rss() + budget.reviewMemoryMiB * 2 ** 20;
  return setInterval(() => {
    if (performance.now() > deadline) stop({ limit: "reviewSeconds", amount: budget.reviewSeconds });
    else if (process.memoryUsage.rss() > mostBytes) stop({ limit: "reviewMemoryMiB", amount: budget.reviewMemoryMiB });
  }, MILLISECONDS_BETWEEN_LOOKS);
}

/** Resolves with the command's exit status, or with the limit for which it was ended. */
async function runThread(workerData: ThreadData): Promise<number | Overrun> {
  const worker = new Worker(COMMAND, { argv: process.argv.slice(2), workerData, stdout: true });
  let groups: number[] = [];
  let scratch: string | undefined;
  let watcher: NodeJS.Timeout | undefined;
  let outcome: number | Overrun | undefined;
  const stop = (cause: number | Overrun): void => {
    clearInterval(watcher);
    outcome = cause;
    void worker.terminate();
  };
  for (const [signal, status] of Object.entries(SIGNAL_STATUSES)) process.once(signal, () => stop(status));
  worker.stdout.on("data", (chunk: Buffer) => outcome === undefined && process.stdout.write(chunk));
  worker.on("message", (message: ThreadMessage) => {
    if (message.kind === "groups") groups = message.ids;
    else if (message.kind === "scratch") scratch = message.folder;
    else if (message.kind === "started" && outcome === undefined) watcher = watch(message.budget, stop);
    else clearInterval(watcher);
  });
  worker.on("error", (error: NodeJS.ErrnoException) => {
    if (process.env.CHART_DRIFT_DEBUG) console.error(error);
    process.stderr.write(`chart-drift: the command's thread crashed (${error.code ?? error.name})\n`);
    outcome = 2;
  });
  const status = await new Promise<number>((resolve) => worker.on("exit", resolve));
  clearInterval(watcher);
  groups.forEach(endGroup);
  if (scratch) removeFolder(scratch);
  if (status !== NOTHING_LEFT_TO_WAIT_FOR) return outcome ?? status;
  process.stderr.write("chart-drift: an internal error (the command's thread ended without a result)\n");
  return 2;
}

async function superviseCommand(): Promise<void> {
  let outcome = await runThread({});
  // Each command reports a failed run in its own way, so it starts once more, and is told that its run has failed.
  if (typeof outcome !== "number") outcome = await runThread({ overrun: outcome });
  process.exitCode ??= typeof outcome === "number" ? outcome : 2;
}

// A reader such as `head` may close the pipe; the exit status still stands.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") process.exitCode = 2;
});

// The App gives each review a thread of its own, and takes signals itself.
await (process.argv[2] === "serve" ? import(COMMAND.href) : superviseCommand());
