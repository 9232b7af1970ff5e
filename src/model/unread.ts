/** A changed file that may alter a deploy, and that no reviewed release accounts for. */
export interface Unread {
  path: string;
  reason: string;
  /** The line of configuration that would settle it. */
  settleWith: string;
}
