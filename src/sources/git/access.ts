import type { Commit, GitStore, HistoryQuery } from "./store.ts";
import type { Tree } from "./tree.ts";

/** A branch, tag or commit, of this repository unless another is named. */
export interface RefName {
  /** An address, or `owner/name`. */
  repository?: string;
  ref: string;
}

/** Where a ref stood when it was read. */
export interface ReadRef extends RefName {
  /** Empty if there was no such ref. */
  commit: string;
}

/** The repository of one run, and the way to other commits. Each front door has its own. */
export interface GitAccess {
  store: GitStore;
  /** Set where the store outlives the run. It tells apart runs that may read one commit differently. */
  sharedAs?: string;
  /** The repository's own address, where it has one. */
  address(): Promise<string | undefined>;
  /** The branches whose next commit is the one under review. */
  trackedBranches(): Promise<string[]>;
  tags(repository?: string): Promise<string[]>;
  changesTo(query: HistoryQuery): Promise<Commit[]>;
  /** Opened once a run. */
  treeAt(name: RefName): Promise<Tree>;
  /** The default branch of the `owner/name` that a configuration extends. */
  policyTree(repository: string): Promise<Tree>;
}

export function openedOnce(open: GitAccess["treeAt"]): GitAccess["treeAt"] {
  const trees = new Map<string, Promise<Tree>>();
  return (name) => {
    const key = `${name.repository} ${name.ref}`;
    const tree = trees.get(key) ?? open(name);
    trees.set(key, tree);
    return tree;
  };
}

export const isFullCommitId = (ref: string): boolean => /^[\da-f]{40}([\da-f]{24})?$/.test(ref);
