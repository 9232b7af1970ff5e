import type { Pair } from "../../releases/pairing.ts";
import type { Side } from "../../releases/unapplied.ts";

export interface Guess extends Pair {
  /** The unread files that its review accounts for. What something else is seen to deploy stays unread. */
  settles: string[];
  /** Its files may be templates, and are taken as they stand. */
  hasPlaceholders: boolean;
}

export type Sides = [base: Side, head: Side];

export const MOST_GUESSES = 20;
