import type { RuleName } from "../config/repository.ts";
import type { KubeObject, ObjectRef } from "../kube/object.ts";
import type { Path } from "../kube/path.ts";
import type { Change, Fleet } from "./support/change.ts";
import type { Drift } from "./support/drift.ts";
import type { Scenario } from "./support/scenario.ts";

export type Severity = "error" | "warning" | "notice";

export interface FileLine {
  path: string;
  line?: number;
}

/** What a rule saw. Whether the pull request is to blame is worked out elsewhere. */
export interface Observation {
  severity: Severity;
  object?: ObjectRef & Pick<KubeObject, "source">;
  path?: Path;
  key?: string;
  writer?: string;
  message: string;
  remedy: string;
  /** Tells apart two observations of one rule about one place. */
  variant?: string;
  /** A different one on head than on base makes the finding introduced, and ends an acknowledgement. Never printed. */
  fingerprint?: string;
  /** Like `fingerprint`, but only a larger one counts. */
  measure?: number;
  file?: FileLine;
  /** Rows of literal text, the first being the header. */
  table?: string[][];
}

/** What a rule could not judge. */
export interface Unchecked {
  what: string;
  reason: string;
}

export type Results = Iterable<Observation | Unchecked>;

export interface Rule {
  name: RuleName;
  finds: string;
  severity: string;
  example: string;
  remedy: string;
  /** Judges one predicted upgrade. It runs for base and for head, and the two results give the origin. */
  check?(scenario: Scenario): Results;
  /** Judges the pull request's change to one release. What it finds is introduced. */
  review?(change: Change): Results;
  /** Judges the change across the environments of one application. */
  compare?(fleet: Fleet): Iterable<Observation & { releaseKey: string }>;
  /** Words one difference that the audit put in this rule's class. */
  describe?(drift: Drift): string;
}
