import type { KubeObject } from "../../kube/object.ts";
import type { Path } from "../../kube/path.ts";
import type { Observation, Results } from "../rule.ts";
import { field, named } from "./wording.ts";

/** A name that is drawn anew wherever it is written, so that the two sides of a reference never agree. */
export interface RandomName {
  object: KubeObject;
  path: Path;
  /** Completes "it names …". */
  what: string;
  /** Which rule tells of it. */
  harms: "route" | "reference" | "upgrade";
}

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
