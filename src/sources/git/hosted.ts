import { code } from "../../text/phrases.ts";
import { TransientError } from "../errors.ts";
import type { GitAccess, ReadRef } from "./access.ts";
import { isFullCommitId, openedOnce } from "./access.ts";
import type { Remote } from "./ask.ts";
import { MissingRef } from "./ask.ts";
import type { Lease } from "./remote.ts";
import { type Clone, leaseClone } from "./remote.ts";
import type { Commit, GitStore, HistoryQuery } from "./store.ts";
import { Tree } from "./tree.ts";

/** Gives the way into another repository, or says why there is none. */
export type ForeignRemotes = (repository: string) => Promise<Remote>;

/** A commit that GitHub has told of, and that its git server does not have yet. */
export class LateCommit extends TransientError {
  constructor() {
    super("git does not have the pull request's newest commit yet");
  }
}

/** The way into git for a run that has no clone of its own. The clones that it opens stay until `close`. */
export class HostedGit implements GitAccess {
  readonly store: GitStore;
  readonly sharedAs: string;
  /** The branches and tags that the run has read, besides its base and head. */
  readonly readRefs: ReadRef[] = [];
  readonly #remote: Remote;
  readonly #branch: string;
  readonly #foreignRemotes: ForeignRemotes;
  readonly #signal: AbortSignal;
  readonly #leases: Lease[] = [];

  /** `base` is the ref that the commit under review goes to. */
  constructor(remote: Remote, base: string, foreignRemotes: ForeignRemotes, signal: AbortSignal) {
    this.#remote = remote;
    this.#branch = base.replace(/^refs\/heads\//, "");
    this.#foreignRemotes = foreignRemotes;
    this.#signal = signal;
    this.store = this.#clone(remote).store;
    this.sharedAs = `${this.store.folder} ${this.#branch}`;
  }

  #clone({ url }: Remote): Clone {
    const lease = leaseClone(url);
    this.#leases.push(lease);
    return lease.clone;
  }

  #remoteOf(repository: string | undefined): Promise<Remote> {
    return repository === undefined ? Promise.resolve(this.#remote) : this.#foreignRemotes(repository);
  }

  /** The commits of this repository's refs, in the same order, without their history. */
  fetch(refs: string[]): Promise<string[]> {
    return this.#clone(this.#remote).fetch(this.#remote, refs, this.#signal);
  }

  /** `head` is best a commit: a pull request's ref can lag behind its event. */
  async fetchToMerge(base: string, head: string): Promise<{ baseTip: string; headCommit: string }> {
    const fetching = this.#clone(this.#remote).fetchToMerge(this.#remote, base, head, this.#signal);
    const [baseTip = "", headCommit = ""] = await fetching.catch((error: unknown) => {
      throw error instanceof MissingRef && !error.message.includes(code(base)) ? new LateCommit() : error;
    });
    return { baseTip, headCommit };
  }

  changesTo(query: HistoryQuery): Promise<Commit[]> {
    return this.#clone(this.#remote).changesTo(this.#remote, query, this.#signal);
  }

  async address(): Promise<string> {
    return this.#remote.url;
  }

  async trackedBranches(): Promise<string[]> {
    return [this.#branch];
  }

  async tags(repository?: string): Promise<string[]> {
    const remote = await this.#remoteOf(repository);
    return this.#clone(remote).tags(remote, this.#signal);
  }

  treeAt = openedOnce(async ({ repository, ref }) => {
    const remote = await this.#remoteOf(repository);
    const clone = this.#clone(remote);
    const note = (commit: string): void => {
      if (!isFullCommitId(ref)) this.readRefs.push({ repository, ref, commit });
    };
    const [commit = ""] = await clone.fetch(remote, [ref], this.#signal).catch((error: unknown) => {
      if (error instanceof MissingRef) note("");
      throw error;
    });
    note(commit);
    return Tree.open(clone.store, commit);
  });

  policyTree(repository: string): Promise<Tree> {
    return this.treeAt({ repository, ref: "HEAD" });
  }

  close(): void {
    for (const lease of this.#leases.splice(0)) lease.end();
  }
}
