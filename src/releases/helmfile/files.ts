// Finds the files that a state names.

import { posix } from "node:path";
import type { Maybe } from "../../kube/json.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { InputError } from "../../sources/errors.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { isKnownPath, isPlainReference, pathAtLine } from "../../sources/known-path.ts";
import { code } from "../../text/phrases.ts";
import { mayHoldSecrets } from "../../values/files.ts";
import { Refused } from "./refusal.ts";

export const skipsMissing = (missingFileHandler: Maybe): boolean => (missingFileHandler ?? "Error") !== "Error";

export class StateFiles {
  readonly folder: string;
  /** The texts of the state file and its bases. */
  readonly texts = new Map<string, string>();
  readonly #tree: Tree;
  readonly #statePath: string;

  constructor(tree: Tree, statePath: string) {
    this.#tree = tree;
    this.#statePath = statePath;
    this.folder = cleanPath(statePath, "..");
  }

  /** Whether it is a path on the machine that deploys, which may or may not be there. */
  liesOnHost(entry: string): boolean {
    const isOutside = posix.isAbsolute(entry) || this.#tree.find(cleanPath(this.folder, entry)) === "outside";
    return isOutside && isKnownPath(this.#tree, this.folder, entry);
  }

  /** The state file or the base that has this text. */
  holderOf(entry: string): { file: string; line?: number } {
    const [start = ""] = entry.trim().split("\n", 1);
    for (const [file, text] of this.texts) {
      const index = text.split("\n").findIndex((line) => line.includes(start));
      if (index >= 0) return { file, line: index + 1 };
    }
    return { file: this.#statePath };
  }

  #placeOf(entry: string): string {
    const { file, line } = this.holderOf(entry);
    return line ? `${pathAtLine(this.texts.get(file) ?? "", entry)} of ${code(file)}` : "a path that it computes";
  }

  /** The paths that an entry names, which may be a glob. A plain path need not exist. */
  named(entry: string, mayBeMissing = false): string[] {
    const tree = this.#tree;
    const path = cleanPath(this.folder, entry);
    if (/^([\w+-]+:\/\/|git::)/.test(entry)) throw new InputError("it names a URL, which is never fetched");
    if (!isKnownPath(tree, this.folder, entry) && !(hasStandIn(entry) && isPlainReference(entry))) {
      const matches = /^[\w./*-]{1,500}$/.test(entry) ? tree.glob(path) : [];
      if (mayBeMissing || matches.length > 0) return matches;
      throw new InputError(`${this.#placeOf(entry)} names no file`);
    }
    if (posix.isAbsolute(entry) || tree.find(path) === "outside") {
      if (mayBeMissing) return [];
      throw new InputError(`${code(entry)} leads outside the repository`);
    }
    return path.includes("*") ? tree.glob(path) : [path];
  }

  /** Those that exist. helmfile stops where there is none, unless it `mayBeMissing`. */
  existing(entry: string, mayBeMissing = false): string[] {
    const found = this.named(entry, mayBeMissing).filter((path) => this.#tree.find(path));
    if (found.length > 0 || mayBeMissing) return found;
    const path = cleanPath(this.folder, entry);
    const cause = this.#tree.whyMissing(path);
    if (hasStandIn(path)) throw new InputError(cause);
    const unless = mayHoldSecrets(path) ? "the deploy job writes it" : undefined;
    throw new Refused({ ...this.holderOf(entry), cause, unless, isOfEnvironment: true });
  }
}
