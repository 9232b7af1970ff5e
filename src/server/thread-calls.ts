import type { OperatorSettings } from "../config/operator.ts";
import type { AuditOutcome, Outcome } from "../github/outcome.ts";
import type { AuditTask, MergeTask, ReviewTask, StalenessTask, Task } from "../github/reviewer.ts";
import type { DeployResult } from "../model/awaited-deploy.ts";
import type { Membership } from "../review/acknowledgements.ts";
import type { Remote } from "../sources/git/ask.ts";

// What the main thread and a reviewing thread may ask of each other.

export interface WorkerData {
  settings: OperatorSettings;
  sealKey: string;
  scratch: string;
}

export interface MainCalls {
  foreignRemote(task: Task, repository: string): Promise<Remote | { refusal: string; isTransient: boolean }>;
  membershipOf(place: Task["place"], team: string, login: string): Promise<Membership | { fault: string }>;
  /** Resolves when the run of a program may start. */
  awaitTurn(id: number): Promise<void>;
  endTurn(id: number): void;
  /** The process groups to end if the thread dies. */
  setGroups(ids: number[]): void;
}

/** A thread does one of these at a time. */
export interface WorkerCalls {
  review(task: ReviewTask): Promise<Outcome>;
  audit(task: AuditTask): Promise<AuditOutcome>;
  isStale(task: StalenessTask): Promise<boolean>;
  verifyMerge(task: MergeTask): Promise<(DeployResult | undefined)[]>;
  cancel(): void;
}
