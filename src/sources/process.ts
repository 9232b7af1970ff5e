import { execa, type Result, type ResultPromise } from "execa";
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

/** In a group of its own, and with only the environment that it is given. */
const ISOLATED = { detached: true, extendEnv: false, killSignal: "SIGKILL", reject: false } as const;

export type RunningProcess = ResultPromise<{ buffer: false; reject: false }>;

/** For a program that is talked to while it runs. A failure shows in what it answers. */
export function startProcess(
  program: string,
  args: string[],
  { cwd, env }: Pick<ProcessOptions, "cwd" | "env">,
): RunningProcess {
  const child = execa(program, args, { ...ISOLATED, cwd, env, buffer: false });
  trackGroup(child);
  return child;
}

function causeOfStop(result: Pick<Result, "isMaxBuffer" | "timedOut" | "code" | "signal">): string | undefined {
  if (result.isMaxBuffer) return "overflow";
  if (result.timedOut) return "timeout";
  return result.code ?? result.signal;
}

const asBuffer = (bytes: Uint8Array = new Uint8Array()): Buffer =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export async function runProcess(program: string, args: string[], options: ProcessOptions): Promise<ProcessResult> {
  const { cwd, env, input = "", maxBytes = 2 ** 28, timeout, signal } = options;
  signal?.throwIfAborted();
  if (args.some((argument) => argument.includes("\0")))
    throw new InputError("a name or a `--set` holds a NUL character");
  const child = execa(program, args, {
    ...ISOLATED,
    cwd,
    env,
    input,
    timeout,
    cancelSignal: signal,
    maxBuffer: maxBytes,
    encoding: "buffer",
    stripFinalNewline: false,
  });
  trackGroup(child);
  // Past `maxBuffer`, execa only closes the pipe, which a program may ignore.
  for (const pipe of [child.stdout, child.stderr]) {
    pipe.on("close", () => {
      if (child.pid && !pipe.readableEnded) child.kill();
    });
  }

  const result = await child;
  signal?.throwIfAborted();
  if (result.code === "E2BIG")
    throw new InputError("a name or a `--set` is longer than the system's limit for an argument (128 KiB on Linux)");
  const stoppedBy = causeOfStop(result);
  return {
    status: stoppedBy ? undefined : result.exitCode,
    output: asBuffer(result.stdout),
    errors: asBuffer(result.stderr).toString(),
    stoppedBy,
  };
}
