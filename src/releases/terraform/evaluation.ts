// One evaluation of a root module: what its modules share, and the record of what each value was made from.

import { posix } from "node:path";
import type { YamlLimits } from "../../kube/yaml.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { digestOf } from "../extractor.ts";
import type { ScriptFiles } from "../scripts/files.ts";
import type { HclParser } from "./hcl/parser.ts";
import type { Value } from "./hcl/value.ts";
import { jsonOf, type Unknown, unknownFrom } from "./hcl/value.ts";
import type { Budget } from "./limits.ts";
import type { Module } from "./module.ts";
import type { Variables } from "./variable-files.ts";

/** Where the repository is checked out. */
export const CHECKOUT = `/${unknownFrom("checkout").standIn}`;

/** What went into a value. */
export class Trace {
  readonly files = new Set<string>();
  /** Files of which it took a module's output or a resource's name. Most of what they say has no part in it. */
  readonly remoteFiles = new Set<string>();
  /** Digests of values that were replaced by an unknown. */
  readonly concealed = new Set<string>();
  /** The file that each text is the content of, is rendered from, or is written in. */
  readonly texts = new Map<string, { path: string; kind: "file" | "evaluated" | "inline" }>();

  get size(): number {
    return this.files.size + this.remoteFiles.size + this.concealed.size + this.texts.size;
  }

  /** Only a text with a colon can be a layer of values. */
  noteWritten(value: Value, path: string): void {
    for (const text of Array.isArray(value) ? value : [value]) {
      const isNew = typeof text === "string" && text.includes(":") && !this.texts.has(text);
      if (isNew) this.texts.set(text, { path, kind: "inline" });
    }
  }

  add(other: Trace, isRemote = false): void {
    for (const path of other.files) (isRemote && /\.(tf|tofu)$/.test(path) ? this.remoteFiles : this.files).add(path);
    for (const path of other.remoteFiles) this.remoteFiles.add(path);
    for (const digest of other.concealed) this.concealed.add(digest);
    for (const [text, origin] of other.texts) this.texts.set(text, origin);
  }
}

export interface Setting {
  root: string;
  modules: Map<string, Module>;
  variables: Variables;
  files: ScriptFiles;
  parser: HclParser;
  limits: YamlLimits;
  budget: Budget;
}

export class Evaluation {
  readonly setting: Setting;
  trace = new Trace();

  constructor(setting: Setting) {
    this.setting = setting;
  }

  /** Notes in `trace`, and only there, what the work reads. */
  tracing<Result>(trace: Trace, work: () => Result): Result {
    const outer = this.trace;
    this.trace = trace;
    try {
      return work();
    } finally {
      this.trace = outer;
    }
  }

  /** An unknown in place of a value that must not, or cannot, be used. Its stand-in tells nothing of that value. */
  conceal(name: string, value: Value): Unknown {
    this.trace.concealed.add(digestOf([name, jsonOf(value)]));
    return unknownFrom("concealed", name);
  }

  /** The path in the repository. Terraform runs in the root module's folder. */
  locate(path: string): string | undefined {
    if (path === CHECKOUT || path.startsWith(`${CHECKOUT}/`)) return cleanPath(`.${path.slice(CHECKOUT.length)}`);
    return posix.isAbsolute(path) || path.startsWith("~") ? undefined : cleanPath(this.setting.root, path);
  }
}
