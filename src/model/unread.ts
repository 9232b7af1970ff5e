/** A changed file that may alter a deploy, and that no reviewed release accounts for. */
export interface Unread {
  path: string;
  reason: string;
  /** The line of configuration that would settle it; empty where none would. */
  settleWith: string;
  /** The way to a review, where no line of configuration is one. */
  advice?: string;
}

/** What became of a changed file. */
export interface FileFate {
  path: string;
  fate: "read" | "unread" | "unrelated";
  reason: string;
}
