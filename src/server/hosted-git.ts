import type { GitAccess } from "../sources/git/access.ts";
import { openedOnce } from "../sources/git/access.ts";
import type { Lease, Remote } from "../sources/git/remote.ts";
import { type Clone, leaseClone } from "../sources/git/remote.ts";
import type { GitStore } from "../sources/git/store.ts";
import { Tree } from "../sources/git/tree.ts";

/** Gives the way into another repository of the installation, or says why there is none. */
export type ForeignRemotes = (repository: string) => Promise<Remote>;

/** The App's way into git for one run. The clones that it opens stay until `close`. */
export class HostedGit implements GitAccess {
  readonly store: GitStore;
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
  }

  #clone({ url }: Remote): Clone {
    const lease = leaseClone(url);
    this.#leases.push(lease);
    return lease.clone;
  }

  #remoteOf(repository: string | undefined): Promise<Remote> {
    return repository === undefined ? Promise.resolve(this.#remote) : this.#foreignRemotes(repository);
  }

  /** The commits of this repository's refs, in the same order. */
  fetch(refs: string[]): Promise<string[]> {
    return this.#clone(this.#remote).fetch(this.#remote, refs, this.#signal);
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
    const [commit = ""] = await clone.fetch(remote, [ref], this.#signal);
    return Tree.open(clone.store, commit);
  });

  close(): void {
    for (const lease of this.#leases.splice(0)) lease.end();
  }
}
