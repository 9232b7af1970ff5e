import { devNull } from "node:os";
import { InputError } from "../errors.ts";
import { type RunningProcess, runProcess, startProcess } from "../process.ts";

export interface GitOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
  maxBytes?: number;
  timeout?: number;
  signal?: AbortSignal;
}

export interface GitResult {
  status: number | undefined;
  output: Buffer;
  errors: string;
  overflowed: boolean;
}

const NO_REPOSITORY_CODE = [
  "-c",
  `core.hooksPath=${devNull}`,
  "-c",
  "core.fsmonitor=false",
  "-c",
  "gc.auto=0",
  "-c",
  "maintenance.auto=false",
];

function environmentOf({ env }: GitOptions): NodeJS.ProcessEnv {
  // A git hook that runs us sets these for its own repository.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|TRACE.*|CURL_VERBOSE)$/.test(name),
  );
  return { ...Object.fromEntries(inherited), LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", ...env };
}

export function startGit(args: string[], options: GitOptions): RunningProcess {
  return startProcess("git", [...NO_REPOSITORY_CODE, ...args], { ...options, env: environmentOf(options) });
}

export async function runGit(args: string[], options: GitOptions = {}): Promise<GitResult> {
  const env = environmentOf(options);
  const { stoppedBy, ...result } = await runProcess("git", [...NO_REPOSITORY_CODE, ...args], { ...options, env });
  if (stoppedBy === "ENOENT") throw new InputError("git is not installed, or not on PATH");
  return { ...result, overflowed: stoppedBy === "overflow" };
}

/** Refuses a git that cannot merge without a working tree. */
export async function gitVersion(): Promise<string> {
  const [, major = "0", minor = "0"] = /(\d+)\.(\d+)/.exec((await runGit(["--version"])).output.toString()) ?? [];
  if (Number(major) * 1000 + Number(minor) < 2038) throw new InputError("git 2.38 or later is needed");
  return `${major}.${minor}`;
}
