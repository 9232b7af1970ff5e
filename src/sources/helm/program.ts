import { devNull } from "node:os";
import type { Limits } from "../../config/operator.ts";
import { code } from "../../text/phrases.ts";
import { InputError } from "../errors.ts";
import { runProcess } from "../process.ts";
import type { ProgramResult } from "../sealed-program.ts";
import { FASTER_GO, findProgram, runSealed } from "../sealed-program.ts";

const programs = new Map<string, Helm>();

/**
 * Helm spends a third of its start on loading kubectl's help texts, which it never shows, and the French ones are few.
 * Its own messages have no translation. No system has this locale, so other programs stay with English too.
 */
const LANGUAGE_WITH_LITTLE_TO_LOAD = "fr_FR.none";

/** No plugin and no cluster. */
const SEALED = { KUBECONFIG: devNull, HELM_PLUGINS: "/nonexistent", LANG: LANGUAGE_WITH_LITTLE_TO_LOAD };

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
    const env = { ...SEALED, ...FASTER_GO, HOME: "/nonexistent" };
    this.#version ??= runProcess(this.path, ["version", "--short"], { env }).then(({ output }) => {
      const version = /v?(\d+\.\d+\.\d+)/.exec(output.toString())?.[1];
      if (!version) throw new InputError(`${code(this.path)} does not answer like Helm`);
      return `v${version}`;
    });
    return this.#version;
  }

  run(args: string[], folder: string, limits: Limits, signal?: AbortSignal): Promise<ProgramResult> {
    return runSealed({ title: "Helm", path: this.path, args, folder, env: SEALED, limits, signal });
  }
}
