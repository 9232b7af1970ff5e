import type { RuleName } from "../config/repository.ts";
import type { KubeObject, ObjectRef } from "../kube/object.ts";
import type { Path } from "../kube/path.ts";
import type { FileLine } from "../model/file-line.ts";
import type { Unchecked } from "../model/unchecked.ts";
import type { Change, Fleet } from "./model/change.ts";
import type { Scenario } from "./model/scenario.ts";

export type Severity = "error" | "warning" | "notice";

/** What a rule saw. Whether the pull request is to blame is worked out elsewhere. */
export interface Observation {
  severity: Severity;
  object?: ObjectRef & Pick<KubeObject, "source">;
  path?: Path;
  key?: string;
  writer?: string;
  /** The facts that decide its words, less the names in them. Findings with the same ones may share a row. */
  statement?: (string | number | boolean | undefined)[];
  message: string;
  remedy: string;
  /** It only informs, so its remedy is not shown. */
  needsNoFix?: true;
  atDeploy?: "fails" | "stalls" | "undoes-edit";
  /** Tells apart two observations of one rule about one place. */
  variant?: string;
  /** A different one on head than on base makes the finding introduced, and ends an acknowledgement. Never printed. */
  fingerprint?: string;
  /** The fingerprint that stored acknowledgements of version 1 were given to, where it is another. */
  formerFingerprint?: string;
  /** Like `fingerprint`, but only a larger one counts. */
  measure?: number;
  file?: FileLine;
  /** Rows of literal text, the first being the header. */
  table?: string[][];
}

export type Results = Iterable<Observation | Unchecked>;

/** How the manual describes a rule. */
export interface RuleDescription {
  name: RuleName;
  finds: string;
  severity: string;
  example: string;
  remedy: string;
}

/** A rule with none of these functions belongs to the audit, which words its findings itself. */
export interface Rule extends RuleDescription {
  /** What each of its errors means for the deploy. */
  errorsMean?: Observation["atDeploy"];
  /** Judges one predicted upgrade. It runs for base and for head, and the two results give the origin. */
  check?(scenario: Scenario): Results;
  /** Judges the pull request's change to one release. What it finds is introduced. */
  review?(change: Change): Results;
  /** Judges the change across the environments of one application. */
  compare?(fleet: Fleet): Iterable<Observation & { releaseKey: string }>;
}
