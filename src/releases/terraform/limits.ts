// A pull request writes these files, so every way in which evaluating one can grow has a limit.

import { limitsOf } from "../scripts/limits.ts";

export const MOST_PARSING_STEPS = 50_000;

const LIMITS = {
  file: [1_000_000, "it is longer than the limit of # characters"],
  parsing: [MOST_PARSING_STEPS, "parsing it takes more than the limit of # steps"],
  levels: [200, "it nests past the limit of # levels"],
  size: [1_000_000, "a value in it grows past the limit of # characters and items"],
  steps: [1_000_000, "it takes more than the limit of # steps to evaluate"],
  blockSteps: [100_000, "it takes more than the limit of # steps to evaluate"],
  allSteps: [10_000_000, "the repository's modules take more than the limit of # steps to evaluate"],
  instances: [2_000, "it makes more than the limit of # instances of modules and resources"],
  modules: [20, "its modules call each other past the limit of # levels"],
} as const;

export const keepWithin = limitsOf(LIMITS);

/** The work on one root module. `total` is shared by all of a commit's. */
export class Budget {
  /** The file that is being evaluated, for the message of a limit. */
  file = "";
  readonly #total: { steps: number };
  #steps = 0;
  #stepsBeforeBlock: number | undefined;
  #depth = 0;
  #instances = 0;

  constructor(total = { steps: 0 }) {
    this.#total = total;
  }

  spend(steps: number): void {
    this.#steps += steps;
    this.#total.steps += steps;
    keepWithin("steps", this.#steps);
    keepWithin("allSteps", this.#total.steps);
    keepWithin("blockSteps", this.#steps - (this.#stepsBeforeBlock ?? this.#steps));
  }

  /** For a block that is no release, and so must not use up what the releases need. */
  sparingly<Result>(work: () => Result): Result {
    this.#stepsBeforeBlock = this.#steps;
    try {
      return work();
    } finally {
      this.#stepsBeforeBlock = undefined;
    }
  }

  addInstances(count: number): void {
    this.#instances += count;
    keepWithin("instances", this.#instances);
  }

  nested<Result>(work: () => Result): Result {
    this.spend(1);
    try {
      keepWithin("levels", ++this.#depth);
      return work();
    } finally {
      this.#depth--;
    }
  }
}
