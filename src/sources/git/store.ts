import { mkdirSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { code } from "../../text/phrases.ts";
import { InputError } from "../errors.ts";
import { removeFolder, scratchFolder, writeFiles } from "../scratch.ts";
import { BlobReader } from "./blob-reader.ts";
import { type GitOptions, type GitResult, runGit, startGit } from "./run.ts";

const blobs = new LRUCache<string, Buffer>({ maxSize: 24 * 2 ** 20, sizeCalculation: (blob) => blob.length + 200 });

const LARGEST_COMMIT = 2 ** 16;
const FIRST_PARENT = /^tree \w+\nparent (\w+)\n/;

export interface Commit {
  commit: string;
  /** In seconds. */
  time: number;
  subject: string;
}

export interface HistoryQuery {
  commit: string;
  paths: string[];
  most: number;
  /** Nothing is needed from before the last change ahead of this time, in seconds. */
  since: number;
}

export interface Merge {
  /** The tip of the base branch; after a conflict, the merge base. */
  base: string;
  /** The tree of the pull request merged into `base`. */
  head: string;
  conflicted: boolean;
}

/**
 * A bare repository of our own making. Git reads no configuration but ours in it, so no hook, filter or merge driver
 * can run, and nothing is written to a user's repository.
 */
export class GitStore {
  readonly folder = scratchFolder();
  readonly #reader = new BlobReader((args) => startGit(args, this.#inStore({})));
  #lastRead: Promise<void> = Promise.resolve();
  readonly #merges = new LRUCache<string, Merge>({ max: 256 });

  /** `files` go into the git folder, such as the list of alternates. */
  constructor(files: Record<string, string | Buffer> = {}, objectFormat = "sha1") {
    const config = `[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = ${objectFormat}\n`;
    writeFiles(
      this.folder,
      Object.entries({ HEAD: "ref: refs/heads/none\n", config, "objects/info/alternates": "", ...files }),
    );
    mkdirSync(join(this.folder, "refs"));
  }

  #inStore(options: GitOptions): GitOptions {
    const env = { GIT_DIR: this.folder, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1", ...options.env };
    return { cwd: this.folder, ...options, env };
  }

  attempt(args: string[], options: GitOptions = {}): Promise<GitResult> {
    return runGit(args, this.#inStore(options));
  }

  /** `accepted` lists the exit statuses, beside 0, that are answers. */
  async run(args: string[], options: GitOptions = {}, accepted: number[] = []): Promise<string> {
    return (await this.runForBytes(args, options, accepted)).toString();
  }

  async runForBytes(args: string[], options: GitOptions = {}, accepted: number[] = []): Promise<Buffer> {
    const { status, output, errors } = await this.attempt(args, options);
    if (status === 0 || (status !== undefined && accepted.includes(status))) return output;
    throw new InputError(`git ${args[0]} failed: ${code(errors.trim().split("\n").at(-1) ?? "")}`);
  }

  /** For a caller that has to wait anyway, and will then read. */
  expectReads(): void {
    this.#reader.getReady();
  }

  /** Undefined if the blobs come to more than `maxBytes`. */
  read(ids: string[], maxBytes: number): Promise<Map<string, Buffer> | undefined> {
    // Base and head mostly ask for the same blobs at the same time, so the second waits and finds them cached.
    return this.#inTurn(() => this.#read(ids, maxBytes));
  }

  /** In bytes, by id. A blob that git lacks has none. */
  async sizesOf(ids: string[]): Promise<Map<string, number | undefined>> {
    const sizes = new Map(ids.map((id) => [id, blobs.get(id)?.length]));
    const unknown = ids.filter((id) => sizes.get(id) === undefined);
    const input = `${unknown.join("\n")}\n`;
    const listing = unknown.length > 0 ? await this.run(["cat-file", "--batch-check"], { input }) : "";
    for (const [, id = "", size] of listing.matchAll(/^(\w+) blob (\d+)$/gm)) sizes.set(id, Number(size));
    return sizes;
  }

  #inTurn<Result>(read: () => Promise<Result>): Promise<Result> {
    const reading = this.#lastRead.then(read);
    this.#lastRead = reading.then(
      () => undefined,
      () => undefined,
    );
    return reading;
  }

  async #read(ids: string[], maxBytes: number): Promise<Map<string, Buffer> | undefined> {
    const found = new Map<string, Buffer>();
    const wanted = [...new Set(ids)].filter((id) => {
      const blob = blobs.get(id);
      if (blob) found.set(id, blob);
      return !blob;
    });
    if (wanted.length === 0) return found;
    const read = await this.#reader.read(wanted, maxBytes);
    if (!read) return undefined;
    for (const [id, blob] of read) {
      found.set(id, blob);
      blobs.set(id, blob);
    }
    return found;
  }

  /** Whether head's parent is the base, or is known to hold it. That spares most pushes a walk through history. */
  async buildsOn(baseTip: string, headCommit: string): Promise<boolean> {
    const reading = this.#inTurn(() => this.#reader.read([headCommit], LARGEST_COMMIT, "commit"));
    // The walk will say what is wrong.
    const commits = await reading.catch(() => undefined);
    const parent = FIRST_PARENT.exec(commits?.get(headCommit)?.toString() ?? "")?.[1];
    if (!parent) return false;
    const known = this.#merges.get(`${baseTip} ${parent}`);
    return parent === baseTip || (known?.head === parent && !known.conflicted);
  }

  /** Merges first, so that a branch that is behind is not blamed for deleting what others added since. */
  async merge(baseTip: string, headCommit: string, holdsBase = baseTip === headCommit): Promise<Merge> {
    const key = `${baseTip} ${headCommit}`;
    const asItIs = holdsBase ? { base: baseTip, head: headCommit, conflicted: false } : undefined;
    const merge = asItIs ?? this.#merges.get(key) ?? (await this.#merge(baseTip, headCommit));
    this.#merges.set(key, merge);
    return merge;
  }

  async #merge(baseTip: string, headCommit: string): Promise<Merge> {
    if (await this.buildsOn(baseTip, headCommit)) return { base: baseTip, head: headCommit, conflicted: false };
    const mergeBase = (await this.run(["merge-base", baseTip, headCommit], {}, [1])).trim();
    if (!mergeBase) throw new InputError("base and head share no history; in a shallow clone, fetch all of it");
    if (mergeBase === baseTip) return { base: baseTip, head: headCommit, conflicted: false };
    const { status, output } = await this.attempt(["merge-tree", "--write-tree", "--no-messages", baseTip, headCommit]);
    if (status === 1) return { base: mergeBase, head: headCommit, conflicted: true };
    if (status !== 0) throw new InputError("git could not merge head into base; it needs git 2.38 or later");
    return { base: baseTip, head: output.toString().trim(), conflicted: false };
  }

  /** The short id and date of the commit that last changed a line. */
  async lastCommit(commit: string, path: string, line: number): Promise<string | undefined> {
    const blame = await this.run(["blame", "--porcelain", "-L", `${line},${line}`, commit, "--", path], {}, [128]);
    const time = Number(/^committer-time (\d+)/m.exec(blame)?.[1]);
    return time ? `${blame.slice(0, 7)} ${new Date(time * 1000).toISOString().slice(0, 10)}` : undefined;
  }

  /** The newest commits that changed any of the paths on this branch. */
  async changesTo(commit: string, paths: string[], most: number): Promise<Commit[]> {
    const args = ["--literal-pathspecs", "log", "--first-parent", `-${most}`, "--format=%H %ct %s", commit, "--"];
    const log = await this.run([...args, ...paths.map((path) => path || ".")], {}, [128]);
    return log.split("\n").flatMap((line) => {
      const [, id, time, subject = ""] = /^(\w+) (\d+) (.*)$/s.exec(line) ?? [];
      return id ? { commit: id, time: Number(time), subject } : [];
    });
  }

  remove(): void {
    this.#reader.close();
    removeFolder(this.folder);
  }
}
