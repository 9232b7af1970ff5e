// Runs a program on a pull request's files: within the limits, and with nothing of our environment.

import { existsSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import PQueue from "p-queue";
import which from "which";
import type { Limits } from "../config/operator.ts";
import { MIB } from "../config/operator.ts";
import { code } from "../text/phrases.ts";
import { ChartError, InputError } from "./errors.ts";
import { runProcess } from "./process.ts";

export function findProgram(name: string): string | undefined {
  const path = which.sync(name, { nothrow: true });
  return path ? resolve(path) : undefined;
}

const prlimit = findProgram("prlimit") ?? findProgram("/usr/bin/prlimit");
export const RUNS_AT_ONCE = Math.max(2, availableParallelism());
const OUT_OF_MEMORY = /^(fatal error|runtime): .*(memory|stack|allocate)|pthread_create failed/m;

/** Go collects garbage less often, and takes no samples for a heap profile that nobody reads. */
export const FASTER_GO = { GOGC: "400", GODEBUG: "memprofilerate=0" };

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

const OUR_LIMITS = existsSync("/proc/self/limits") ? readFileSync("/proc/self/limits", "utf8") : "";

/** A process cannot raise a limit that `ulimit` has put on us. */
function atMostOurs(name: "data size" | "address space" | "cpu time", wanted: number): number {
  const hard = new RegExp(`^Max ${name} +\\S+ +(\\d+)`, "m").exec(OUR_LIMITS)?.[1];
  return Math.min(Math.ceil(wanted), Number(hard ?? Infinity));
}

function withinCaps({ path, args, limits }: SealedRun): string[] {
  if (!prlimit) return [path, ...args];
  const memory = limits.renderMemoryMiB * MIB;
  // The data limit alone does not hold, and Go reserves about 1 GiB of address space that it never uses.
  const caps = [
    `--data=${atMostOurs("data size", memory)}`,
    `--as=${atMostOurs("address space", Math.max(2048 * MIB, 2 * memory))}`,
    "--core=0",
    `--cpu=${atMostOurs("cpu time", Math.ceil(limits.renderSeconds) * 4)}`,
  ];
  return [prlimit, ...caps, "--", path, ...args];
}

async function runNow(run: SealedRun): Promise<ProgramResult> {
  const { title, folder, limits, signal } = run;
  const [program = "", ...args] = withinCaps(run);
  const { status, output, errors, stoppedBy } = await runProcess(program, args, {
    cwd: folder,
    env: {
      HOME: join(folder, "home"),
      MALLOC_ARENA_MAX: "2",
      ...FASTER_GO,
      // Garbage that is left lying must stay below the cap.
      GOMEMLIMIT: String(Math.floor((limits.renderMemoryMiB * MIB) / 4)),
      ...run.env,
    },
    maxBytes: limits.outputMiB * MIB,
    timeout: limits.renderSeconds * 1000,
    signal,
  });
  if (stoppedBy === "timeout")
    throw new ChartError(`it takes longer than the limit of ${limits.renderSeconds} s (renderSeconds)`);
  if (stoppedBy === "overflow")
    throw new ChartError(`its output is larger than the limit of ${limits.outputMiB} MiB (outputMiB)`);
  if (status !== 0 && OUT_OF_MEMORY.test(errors))
    throw new ChartError(`it needs more than the limit of ${limits.renderMemoryMiB} MiB of memory (renderMemoryMiB)`);
  if (status !== 0 && errors.startsWith("prlimit:"))
    throw new InputError(`${title} could not be started within its limits: ${code(errors.trim())}`);
  if (stoppedBy) throw new InputError(`${title} was stopped (${stoppedBy})`);
  return { ok: status === 0, output: output.toString(), errors };
}

/** Starts a run when its turn has come. */
export type TakeTurn = (run: () => Promise<ProgramResult>) => Promise<ProgramResult>;

const ownLine = new PQueue({ concurrency: RUNS_AT_ONCE });
let takeTurn: TakeTurn = (run) => ownLine.add(run, { throwOnTimeout: true });

/** For a thread that shares the machine with others. */
export function shareTurns(through: TakeTurn): void {
  takeTurn = through;
}

export function runSealed(run: SealedRun): Promise<ProgramResult> {
  return takeTurn(() => runNow(run));
}
