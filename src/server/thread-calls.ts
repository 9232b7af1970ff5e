// What the main thread and the reviewing thread may ask of each other.
import type { OperatorSettings } from "../config/operator.ts";
import type { JobTarget } from "../github/jobs.ts";
import type { AuditOutcome, Outcome } from "../github/outcome.ts";
import type { AuditTask, ReviewTask, StalenessTask } from "../github/reviewer.ts";
import type { Remote } from "../sources/git/remote.ts";

export interface WorkerData {
  settings: OperatorSettings;
  sealKey: string;
}

export interface MainCalls {
  foreignRemote(place: JobTarget, repository: string): Promise<Remote | { refusal: string; isTransient: boolean }>;
}

/** `id` names a call, so that it can be cancelled. */
export interface WorkerCalls {
  review(id: number, task: ReviewTask): Promise<Outcome>;
  audit(id: number, task: AuditTask): Promise<AuditOutcome>;
  isStale(id: number, task: StalenessTask): Promise<boolean>;
  cancel(id: number): void;
}
