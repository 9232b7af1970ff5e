// Runs a program on a pull request's files: within the limits, and with nothing of our environment.

import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import PQueue from "p-queue";
import which from "which";
import type { Limits } from "../config/operator.ts";
import { MIB } from "../config/operator.ts";
import { ChartError, InputError } from "./errors.ts";

export function findProgram(name: string): string | undefined {
  const path = which.sync(name, { nothrow: true });
  return path ? resolve(path) : undefined;
}

const prlimit = findProgram("prlimit") ?? findProgram("/usr/bin/prlimit");
const running = new PQueue({ concurrency: Math.max(2, availableParallelism()) });
const OUT_OF_MEMORY = /^(fatal error|runtime): .*(memory|stack|allocate)|pthread_create failed/m;

export const canCapMemory: boolean = prlimit !== undefined;

export interface SealedRun {
  /** Names the program in errors. */
  title: string;
  path: string;
  args: string[];
  folder: string;
  env: Record<string, string>;
  limits: Limits;
  signal?: AbortSignal;
}

export interface ProgramResult {
  ok: boolean;
  output: string;
  errors: string;
}

function withinCaps({ path, args, limits }: SealedRun): string[] {
  if (!prlimit) return [path, ...args];
  const memory = limits.renderMemoryMiB * MIB;
  // The data limit alone does not hold, and Go reserves about 1 GiB of address space that it never uses.
  const caps = [
    `--data=${memory}`,
    `--as=${Math.max(2048 * MIB, 2 * memory)}`,
    "--core=0",
    `--cpu=${Math.ceil(limits.renderSeconds) * 4}`,
  ];
  return [prlimit, ...caps, "--", path, ...args];
}

async function runNow(run: SealedRun): Promise<ProgramResult> {
  const { title, folder, limits, signal } = run;
  const [program = "", ...args] = withinCaps(run);
  signal?.throwIfAborted();
  const result = await execa(program, args, {
    cwd: folder,
    env: {
      HOME: join(folder, "home"),
      MALLOC_ARENA_MAX: "2",
      // Collecting garbage less often makes a run faster, and the second limit keeps that below the cap.
      GOGC: "400",
      GOMEMLIMIT: String(Math.floor((limits.renderMemoryMiB * MIB) / 4)),
      ...run.env,
    },
    extendEnv: false,
    stdin: "ignore",
    stripFinalNewline: false,
    maxBuffer: limits.outputMiB * MIB,
    timeout: limits.renderSeconds * 1000,
    cancelSignal: signal,
    // Helm ignores SIGTERM, and then exits 0.
    killSignal: "SIGKILL",
    reject: false,
  });
  signal?.throwIfAborted();
  if (result.timedOut)
    throw new ChartError(`it takes longer than the limit of ${limits.renderSeconds} s (renderSeconds)`);
  if (result.isMaxBuffer)
    throw new ChartError(`its output is larger than the limit of ${limits.outputMiB} MiB (outputMiB)`);
  if (result.failed && OUT_OF_MEMORY.test(result.stderr)) {
    throw new ChartError(`it needs more than the limit of ${limits.renderMemoryMiB} MiB of memory (renderMemoryMiB)`);
  }
  if (result.signal || result.exitCode === undefined) {
    throw new InputError(`${title} was stopped (${result.signal ?? result.code})`);
  }
  return { ok: !result.failed, output: result.stdout, errors: result.stderr };
}

export function runSealed(run: SealedRun): Promise<ProgramResult> {
  return running.add(() => runNow(run), { throwOnTimeout: true });
}
