// Runs a program in a process group of its own, so that ending it also ends whatever it has started.

import { type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio, spawn } from "node:child_process";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import { errorCode, InputError } from "./errors.ts";

export interface ProcessOptions {
  cwd?: string;
  env: NodeJS.ProcessEnv;
  input?: string;
  /** For each of the two outputs. */
  maxBytes?: number;
  /** In milliseconds. */
  timeout?: number;
  signal?: AbortSignal;
}

export interface ProcessResult {
  /** Undefined unless it exited by itself. */
  status: number | undefined;
  output: Buffer;
  errors: string;
  /** Why it did not: `timeout`, `overflow`, a signal's name, or an error's code such as `ENOENT`. */
  stoppedBy?: string;
}

export function endGroup(id: number): void {
  try {
    // Helm ignores SIGTERM, and then exits 0.
    process.kill(-id, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

const groups = new Set<number>();
let onChange: (running: number[]) => void = () => undefined;

process.once("exit", () => groups.forEach(endGroup));

/** For a thread that may die without a chance to end them. */
export function watchGroups(listener: (running: number[]) => void): void {
  onChange = listener;
}

function spawnDetached(
  program: string,
  args: string[],
  options: SpawnOptionsWithoutStdio,
): ChildProcessWithoutNullStreams {
  if (args.some((argument) => argument.includes("\0")))
    throw new InputError("a name or a `--set` holds a NUL character");
  try {
    return spawn(program, args, { ...options, detached: true });
  } catch (error) {
    if (errorCode(error) !== "E2BIG") throw error;
    throw new InputError("a name or a `--set` is longer than the system's limit for an argument (128 KiB on Linux)");
  }
}

export function startInGroup(
  program: string,
  args: string[],
  { cwd, env }: Pick<ProcessOptions, "cwd" | "env">,
): ChildProcessWithoutNullStreams {
  const child = spawnDetached(program, args, { cwd, env });
  const { pid } = child;
  // Either failure shows in what the program answers.
  child.on("error", () => undefined);
  child.stdin.on("error", () => undefined);
  if (!pid) return child;
  onChange([...groups.add(pid)]);
  child.on("exit", () => {
    // What it leaves running would keep the pipes open.
    endGroup(pid);
    groups.delete(pid);
    onChange([...groups]);
  });
  return child;
}

/** Whether this process waits for the child before it exits. */
export function keepsUsRunning(child: ChildProcessWithoutNullStreams, waits: boolean): void {
  const pipes = child.stdio.filter((pipe) => pipe instanceof Socket);
  for (const handle of [child, ...pipes]) {
    if (waits) handle.ref();
    else handle.unref();
  }
}

function collect(stream: Readable, maxBytes: number, overflow: () => void): Buffer[] {
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size > maxBytes) overflow();
    else chunks.push(chunk);
  });
  return chunks;
}

export async function runProcess(program: string, args: string[], options: ProcessOptions): Promise<ProcessResult> {
  const { input, maxBytes = 2 ** 28, timeout, signal } = options;
  signal?.throwIfAborted();
  const child = startInGroup(program, args, options);
  const { pid } = child;

  let stoppedBy: string | undefined;
  const stop = (cause: string): void => {
    stoppedBy ??= cause;
    if (pid) endGroup(pid);
  };
  const cancel = (): void => stop("cancelled");
  const timer = timeout === undefined ? undefined : setTimeout(stop, timeout, "timeout");
  signal?.addEventListener("abort", cancel);
  child.on("error", (error) => stop(errorCode(error)));
  child.stdin.end(input);
  const output = collect(child.stdout, maxBytes, () => stop("overflow"));
  const errors = collect(child.stderr, maxBytes, () => stop("overflow"));

  await new Promise((resolve) => child.on("close", resolve));
  clearTimeout(timer);
  signal?.removeEventListener("abort", cancel);
  signal?.throwIfAborted();
  stoppedBy ??= child.signalCode ?? undefined;
  const status = stoppedBy === undefined ? (child.exitCode ?? undefined) : undefined;
  return { status, output: Buffer.concat(output), errors: Buffer.concat(errors).toString(), stoppedBy };
}
