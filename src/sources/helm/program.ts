import { accessSync, constants, statSync } from "node:fs";
import { availableParallelism, devNull } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { execa } from "execa";
import PQueue from "p-queue";
import { type Limits, MIB } from "../../config/operator.ts";
import { code } from "../../text/phrases.ts";
import { ChartError, InputError } from "../errors.ts";

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function findProgram(name: string): string | undefined {
  const folders = name.includes("/") ? [""] : (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(isProgram);
}

const prlimit = findProgram("prlimit") ?? findProgram("/usr/bin/prlimit");
const running = new PQueue({ concurrency: Math.max(2, availableParallelism()) });
const programs = new Map<string, Helm>();

export const canCapMemory: boolean = prlimit !== undefined;

export class Helm {
  readonly path: string;
  #version: Promise<string> | undefined;

  private constructor(path: string) {
    this.path = path;
  }

  /** `required` is what the release's configuration demands; `likely`, what its stored record suggests. */
  static async find(required?: 3 | 4, likely?: 3 | 4): Promise<Helm> {
    const { env } = process;
    const variable = [`HELM${required ?? likely}_BIN`, "HELM_BIN"].find((name) => env[name]);
    const name = (variable && env[variable]) || "helm";
    const path = findProgram(name) ?? (variable ? undefined : findProgram(env.HELM4_BIN ?? env.HELM3_BIN ?? name));
    if (!path) {
      throw new InputError(
        variable
          ? `${variable} names ${code(name)}, which is not a program`
          : "Helm was not found; put it on PATH, or name it in HELM_BIN",
      );
    }
    const helm = programs.get(path) ?? new Helm(path);
    programs.set(path, helm);
    if (required && !(await helm.version()).startsWith(`v${required}.`)) {
      throw new InputError(`the release asks for Helm ${required}; name that program in HELM${required}_BIN`);
    }
    return helm;
  }

  version(): Promise<string> {
    this.#version ??= execa(this.path, ["version", "--short"], {
      env: sealedEnvironment("/nonexistent"),
      extendEnv: false,
      reject: false,
    }).then(({ stdout }) => {
      const version = /v?(\d+\.\d+\.\d+)/.exec(stdout)?.[1];
      if (!version) throw new InputError(`${code(this.path)} does not answer like Helm`);
      return `v${version}`;
    });
    return this.#version;
  }

  /** Runs within the limits. */
  run(
    args: string[],
    folder: string,
    limits: Limits,
    signal?: AbortSignal,
  ): Promise<{ ok: boolean; output: string; errors: string }> {
    const memory = limits.renderMemoryMiB * MIB;
    // The data limit alone does not hold, and Go reserves about 1 GiB of address space that it never uses.
    const caps = [
      `--data=${memory}`,
      `--as=${Math.max(2048 * MIB, 2 * memory)}`,
      "--core=0",
      `--cpu=${Math.ceil(limits.renderSeconds) * 4}`,
    ];
    const [program = "", ...rest] = [...(prlimit ? [prlimit, ...caps, "--"] : []), this.path, ...args];
    const render = async (): Promise<{ ok: boolean; output: string; errors: string }> => {
      signal?.throwIfAborted();
      const result = await execa(program, rest, {
        cwd: folder,
        // Collecting garbage less often makes a render faster, and the second limit keeps that below the cap.
        env: { ...sealedEnvironment(join(folder, "home")), GOGC: "400", GOMEMLIMIT: String(Math.floor(memory / 4)) },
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
      if (
        result.failed &&
        /^(fatal error|runtime): .*(memory|stack|allocate)|pthread_create failed/m.test(result.stderr)
      ) {
        throw new ChartError(
          `it needs more than the limit of ${limits.renderMemoryMiB} MiB of memory (renderMemoryMiB)`,
        );
      }
      if (result.signal || result.exitCode === undefined)
        throw new InputError(`Helm was stopped (${result.signal ?? result.code})`);
      return { ok: !result.failed, output: result.stdout, errors: result.stderr };
    };
    return running.add(render, { throwOnTimeout: true });
  }
}

/** No credential, no plugin and no cluster. */
function sealedEnvironment(home: string): Record<string, string> {
  return { HOME: home, KUBECONFIG: devNull, HELM_PLUGINS: join(home, "plugins"), MALLOC_ARENA_MAX: "2" };
}
