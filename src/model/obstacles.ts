// What keeps a definition from reaching the cluster.

/** `reason` is a sentence without its full stop. It names the tool and the definition, and quotes no value. */
interface Obstacle {
  file: string;
  line?: number;
  reason: string;
  /** In place of the rule's usual one. */
  remedy?: string;
}

/** The tool will refuse a definition, and so stop deploying what it holds. */
export interface DefinitionRefusal extends Obstacle {
  /** All that decides it was read. Otherwise `reason` says what could make it work. */
  isCertain: boolean;
  /** The version of the tool that it holds for. If that version refuses base too, the deploy must run another. */
  assumes?: string;
  /** Set where it stops this environment alone. */
  environment?: string;
  /** The files and folders that lead to it, from the entry point on. */
  lineage?: string[];
}

/** A change to the release will not reach the cluster yet. */
export type Deferral = Obstacle;
