import type { ChangeClass, RuleName } from "../config/repository.ts";
import type { FileLine, Severity } from "../rules/rule.ts";

export type Origin = "introduced" | "existing" | "resolved";
export type Conclusion = "failure" | "action_required" | "neutral" | "success";

export interface Acknowledgement {
  by: string;
  reason: string;
}

export interface Scope {
  release?: string;
  environment?: string;
}

export interface Finding extends Scope {
  id: string;
  rule: RuleName;
  severity: Severity;
  origin: Origin;
  object?: { kind: string; namespace: string; name: string };
  path?: string;
  key?: string;
  writer?: string;
  message: string;
  remedy: string;
  file?: FileLine;
  table?: string[][];
  acknowledged?: Acknowledgement;
}

/** An input that could not be read. It fails the check unless a maintainer acknowledges it. */
export interface Problem extends Scope {
  id: string;
  message: string;
  file?: FileLine;
  /** Trying again may help. */
  passing?: boolean;
  acknowledged?: Acknowledgement;
}

export interface NotChecked extends Scope {
  what: string;
  reason: string;
}

export interface Receipt {
  chart: { name: string; version: string };
  valuesFiles: { path: string; gitId?: string }[];
  helm: { version: string; arguments: string[]; setPaths: string[]; apiVersions: number };
  renderHash: string;
  images: string[];
  serviceAccounts: string[];
  secrets: string[];
  workloads: Record<string, string>;
}

export interface ReleaseSummary {
  name: string;
  namespace: string;
  environment?: string;
  /** `base` means that no release was consulted. */
  stored: { source: "cluster" | "snapshot" | "file" | "ref" | "base"; revision?: number; takenAt?: string };
  live: boolean;
  apply: string;
  /** Lines of the base-to-head diff, masked. */
  diff?: string[];
  classes?: Partial<Record<ChangeClass, string[]>>;
  receipt?: Receipt;
  /** In an audit: how many fields were known on both sides. */
  fieldsCompared?: number;
}

export interface WayOut {
  text: string;
  commands: string[];
}

/** Findings of an audit that one decision settles. */
export interface Cause extends Scope {
  id: string;
  findings: string[];
  /** Who wrote it, when, and what is only inferred. */
  author?: string;
  byController: boolean;
  nextDeploy: string;
  chartWins: WayOut;
  clusterWins: WayOut;
  recommended: "chart" | "cluster";
  why: string;
  prevention?: string;
}

export interface Report {
  version: 1;
  kind: "review" | "audit";
  conclusion: Conclusion;
  findings: Finding[];
  errors: Problem[];
  notChecked: NotChecked[];
  /** What waits for someone with write access. */
  waiting: NotChecked[];
  notes: string[];
  releases: ReleaseSummary[];
  commits?: { base?: string; head?: string };
  /** A configuration for the releases that were guessed. */
  suggestedConfig?: string;
  causes?: Cause[];
  /** Workloads in the audited namespaces that belong to no release. */
  unmanaged?: string[];
  plan?: WayOut[];
}

export function emptyReport(kind: Report["kind"]): Report {
  return {
    version: 1,
    kind,
    conclusion: "success",
    findings: [],
    errors: [],
    notChecked: [],
    waiting: [],
    notes: [],
    releases: [],
  };
}

export function blocks(finding: Finding, kind: Report["kind"] = "review"): boolean {
  return finding.severity === "error" && !finding.acknowledged && (kind === "audit" || finding.origin === "introduced");
}

export function conclude(report: Report): Conclusion {
  if (
    report.errors.some(({ acknowledged }) => !acknowledged) ||
    report.findings.some((finding) => blocks(finding, report.kind))
  ) {
    return "failure";
  }
  if (report.waiting.length > 0) return "action_required";
  const isIncomplete =
    report.errors.length > 0 ||
    report.releases.some(({ stored }) => stored.source === "base") ||
    report.notChecked.some(({ what }) => what === WHOLE_RELEASE);
  return isIncomplete ? "neutral" : "success";
}

/** The `what` of a release that was passed over altogether, which rules out `success`. */
export const WHOLE_RELEASE = "the whole release";

export function exitStatus(report: Report): 0 | 1 | 2 {
  if (report.errors.some(({ acknowledged }) => !acknowledged) || report.conclusion === "action_required") return 2;
  return report.conclusion === "failure" ? 1 : 0;
}
