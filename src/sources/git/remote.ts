import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { code } from "../../text/phrases.ts";
import { InputError } from "../errors.ts";
import { removeFolder } from "../scratch.ts";
import { isFullCommitId } from "./access.ts";
import type { Remote } from "./ask.ts";
import { askRemote } from "./ask.ts";
import type { Commit, HistoryQuery } from "./store.ts";
import { GitStore } from "./store.ts";

const KEPT_CLONES = 64;
/** Each fetch adds files, and git gets slower with every pack. A fresh clone has one. */
const MOST_FILES = 2000;
const STAT_BLOCK_BYTES = 512;
/** How much history is fetched, in turn, until it holds what is looked for. The last is git's way to say all. */
const DEPTHS = [2, 8, 64, 512, 4096, 2 ** 31 - 1];
/** A fetch may start this deep where an earlier one had to, since the store has most of that already. */
const DEEPEST_START = 64;
const LEFTOVER = /\.lock$|\.keep$|(^|\/)(tmp_|incoming-|shallow_)/;

/**
 * Our copy of a repository on GitHub, kept between reviews so that a second push fetches little. It is shallow, and
 * each fetch moves the cut, so whatever walks history does so in the same turn as its fetch.
 */
export class Clone {
  readonly store = new GitStore();
  readonly #turns = new PQueue({ concurrency: 1 });
  #firstDepth = 0;
  users = 0;
  /** What it took on disk after its last fetch. */
  size = { bytes: 0, files: 0 };

  async tags(remote: Remote, signal?: AbortSignal): Promise<string[]> {
    const listing = await askRemote(this.store, remote, ["ls-remote", "--tags", "--refs", "--", remote.url], signal);
    return listing.match(/(?<=\trefs\/tags\/).+/g) ?? [];
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#turns.add(work, { throwOnTimeout: true });
  }

  #files(): string[] {
    return readdirSync(this.store.folder, { recursive: true, encoding: "utf8" });
  }

  /** A fetch that was killed leaves locks, which would stop every later one, and half a pack. */
  #clearLeftovers(): void {
    for (const name of this.#files().filter((it) => LEFTOVER.test(it))) removeFolder(join(this.store.folder, name));
  }

  #measure(): void {
    const blocks = this.#files().map(
      (name) => statSync(join(this.store.folder, name), { throwIfNoEntry: false })?.blocks ?? 0,
    );
    this.size = { bytes: blocks.reduce((sum, count) => sum + count, 0) * STAT_BLOCK_BYTES, files: blocks.length };
  }

  async #fetch(remote: Remote, refs: string[], depth: number, signal?: AbortSignal): Promise<string[]> {
    const invalid = refs.find((ref) => /[\s:*^~?[\\]/.test(ref));
    if (invalid) throw new InputError(`${code(invalid)} is not a git ref`);
    // Each ref keeps its own name, so that the next fetch can say what it has.
    const local = refs.map((ref, index) => `refs/fetched/${index}-${isFullCommitId(ref) ? "" : hexOf(ref)}`);
    const specs = refs.map((ref, index) => `+${ref}:${local[index]}`);
    const args = ["fetch", "--quiet", "--no-tags", `--depth=${depth}`, "--", remote.url, ...specs];
    await askRemote(this.store, remote, args, signal).catch((error: unknown) => {
      this.#clearLeftovers();
      throw error;
    });
    this.#measure();
    // Only a tag needs git to tell its commit.
    if (refs.every((ref) => isFullCommitId(ref) || ref.startsWith("refs/heads/")))
      return local.map((ref) => readFileSync(join(this.store.folder, ref), "utf8").trim());
    return (await this.store.run(["rev-parse", ...local.map((ref) => `${ref}^{commit}`)])).trim().split("\n");
  }

  /** The commits whose parents have not been fetched. */
  #cut(): Set<string> {
    const path = join(this.store.folder, "shallow");
    return new Set(existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : []);
  }

  /** Fetches refs or commit ids without their history, and gives their commits in the same order. */
  fetch(remote: Remote, refs: string[], signal?: AbortSignal): Promise<string[]> {
    return this.#inTurn(() => this.#fetch(remote, refs, 1, signal));
  }

  /** Fetches both, back to where they parted. The store then knows their merge. */
  fetchToMerge(remote: Remote, base: string, head: string, signal?: AbortSignal): Promise<string[]> {
    return this.#inTurn(async () => {
      // Once the fetch is under way.
      setImmediate(() => this.store.expectReads());
      let [baseTip, headCommit] = [base, head];
      let unshared: string[] = [];
      for (const depth of DEPTHS.filter((it) => it >= this.#firstDepth)) {
        [baseTip = "", headCommit = ""] = await this.#fetch(remote, [baseTip, headCommit], depth, signal);
        this.#firstDepth = Math.min(depth, DEEPEST_START);
        if (await this.store.buildsOn(baseTip, headCommit)) break;
        const cut = this.#cut();
        unshared = (await this.store.run(["rev-list", "--left-right", `${baseTip}...${headCommit}`])).split("\n");
        if (!unshared.some((line) => cut.has(line.slice(1)))) break;
      }
      const isBehind = unshared.some((line) => line.startsWith("<"));
      await this.store.merge(baseTip, headCommit, !isBehind);
      return [baseTip, headCommit];
    });
  }

  /** Like the store's, with as much history as it takes to reach the time `since`. */
  changesTo(remote: Remote, query: HistoryQuery, signal?: AbortSignal): Promise<Commit[]> {
    return this.#inTurn(async () => {
      const { commit, paths, most, since } = query;
      for (const depth of DEPTHS.slice(1)) {
        await this.#fetch(remote, [commit], depth, signal);
        const changes = await this.store.changesTo(commit, paths, most);
        const oldest = changes.at(-1);
        // The commit at the cut seems to add every file, and so stands for all before it.
        if (!oldest || !this.#cut().has(oldest.commit) || oldest.time < since) return changes;
      }
      return this.store.changesTo(commit, paths, most);
    });
  }
}

const hexOf = (ref: string): string => createHash("sha256").update(ref).digest("hex").slice(0, 16);

const clones = new LRUCache<string, Clone>({
  max: KEPT_CLONES,
  dispose: (clone) => release(clone),
});

function release(clone: Clone): void {
  if (--clone.users === 0) clone.store.remove();
}

/**
 * Keeps the clones that were used last, as far as they fit. Nothing is ever deleted from inside a clone: one that has
 * outgrown its room stays whole for those who hold it, and the next lease starts afresh.
 */
export function trimClones(maxBytes: number): void {
  let room = maxBytes;
  for (const [url, { size }] of [...clones.entries()]) {
    if (size.bytes > room || size.files > MOST_FILES) clones.delete(url);
    else room -= size.bytes;
  }
}

export interface Lease {
  clone: Clone;
  end(): void;
}

/** The cache counts as one user, so a clone is removed once it is both evicted and idle. */
export function leaseClone(url: string): Lease {
  const clone = clones.get(url) ?? Object.assign(new Clone(), { users: 1 });
  clones.set(url, clone);
  clone.users++;
  return { clone, end: () => release(clone) };
}
