import type { KubeObject } from "../../kube/object.ts";
import type { Path } from "../../kube/path.ts";
import type { FileLine } from "../../model/file-line.ts";
import type { ChangedDefinition, LateDefinition } from "../../upgrade/definitions.ts";
import type { Refusal } from "../../upgrade/refusal.ts";

/** A Secret's keys that get a new value on every render. */
export interface Regenerated {
  id: string;
  keys: string[];
}

/** A number of the values that a render holds as other text. */
export interface Mangled {
  object: KubeObject;
  path: Path;
  /** Its path in the values, where that was found. */
  key?: string;
  file?: FileLine;
  how: "exponent" | "format" | "trailing-zero" | "octal";
}

/** A name that is drawn anew wherever it is written, so that the two sides of a reference never agree. */
export interface RandomName {
  object: KubeObject;
  path: Path;
  /** Completes "it names …". */
  what: string;
  /** Which rule tells of it. */
  harms: "route" | "reference" | "upgrade";
}

/** What rendering showed, and the objects alone do not. */
export interface RenderFacts {
  regenerated: Regenerated[];
  mangled: Mangled[];
  randomNames: RandomName[];
  /** Of the chart or the release as a whole. */
  refusals: Refusal[];
  unapplied: LateDefinition[];
  /** Only where the deployer's upgrades look at `crds/`. */
  changedCrds?: ChangedDefinition[];
}

export const NO_RENDER_FACTS: RenderFacts = {
  regenerated: [],
  mangled: [],
  randomNames: [],
  refusals: [],
  unapplied: [],
};
