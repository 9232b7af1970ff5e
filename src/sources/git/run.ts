import { devNull } from "node:os";
import { execa } from "execa";
import { InputError } from "../errors.ts";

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

export async function runGit(args: string[], options: GitOptions = {}): Promise<GitResult> {
  // A git hook that runs us sets these for its own repository.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|TRACE.*|CURL_VERBOSE)$/.test(name),
  );
  const result = await execa("git", [...NO_REPOSITORY_CODE, ...args], {
    cwd: options.cwd,
    env: { ...Object.fromEntries(inherited), LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", ...options.env },
    extendEnv: false,
    ...(options.input === undefined ? { stdin: "ignore" } : { input: options.input }),
    encoding: "buffer",
    stripFinalNewline: false,
    maxBuffer: options.maxBytes ?? 2 ** 28,
    timeout: options.timeout,
    cancelSignal: options.signal,
    reject: false,
  });
  options.signal?.throwIfAborted();
  if (result.code === "ENOENT") throw new InputError("git is not installed, or not on PATH");
  const output = Buffer.from(result.stdout.buffer, result.stdout.byteOffset, result.stdout.length);
  return {
    status: result.exitCode,
    output,
    errors: Buffer.from(result.stderr).toString(),
    overflowed: result.isMaxBuffer,
  };
}
