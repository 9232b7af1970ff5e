import type { Observation, Results } from "../rule.ts";
import type { RandomName } from "./render-facts.ts";
import { field, named } from "./wording.ts";

function observed({ object, path, what }: RandomName): Observation {
  return {
    object,
    path,
    variant: `random ${what}`,
    severity: "error",
    statement: ["random", what],
    message: `${field(path)} of ${named(object)} names ${what} that will not exist: the name is random, and each side draws its own.`,
    remedy: "Use a fixed name. A helper that calls a random function gives another result at each use.",
  };
}

export function unmatchedNames(names: readonly RandomName[], harms: RandomName["harms"]): Results {
  return names.filter((name) => name.harms === harms).map(observed);
}
