import type { Readable } from "node:stream";
import { execa, type ResultPromise } from "execa";
import { InputError } from "./errors.ts";
import { trackGroup } from "./process-groups.ts";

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

/**
 * In a group of its own, and with only the environment that it is given. execa must not buffer: it would escape all of a
 * failed program's output into a message, which can take many times the output's limit in memory.
 */
const ISOLATED = {
  detached: true,
  extendEnv: false,
  killSignal: "SIGKILL",
  forceKillAfterDelay: false,
  buffer: false,
  reject: false,
} as const;

export type RunningProcess = ResultPromise<typeof ISOLATED>;

/** For a program that is talked to while it runs. A failure shows in what it answers. */
export function startProcess(program: string, args: string[], options: ProcessOptions): RunningProcess {
  const { cwd, env, timeout, signal } = options;
  if (args.some((argument) => argument.includes("\0")))
    throw new InputError("a name or a `--set` holds a NUL character");
  const child = execa(program, args, { ...ISOLATED, cwd, env, timeout, cancelSignal: signal });
  trackGroup(child);
  return child;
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
  const { input, maxBytes = 2 ** 28, signal } = options;
  signal?.throwIfAborted();
  const child = startProcess(program, args, options);
  let stoppedBy: string | undefined;
  const overflow = (): void => {
    stoppedBy = "overflow";
    child.kill();
  };
  const output = collect(child.stdout, maxBytes, overflow);
  const errors = collect(child.stderr, maxBytes, overflow);
  if (child.pid) child.stdin.end(input);

  const result = await child;
  signal?.throwIfAborted();
  if (result.code === "E2BIG")
    throw new InputError("a name or a `--set` is longer than the system's limit for an argument (128 KiB on Linux)");
  stoppedBy ??= result.timedOut ? "timeout" : (result.code ?? result.signal);
  const status = stoppedBy ? undefined : result.exitCode;
  return { status, output: Buffer.concat(output), errors: Buffer.concat(errors).toString(), stoppedBy };
}
