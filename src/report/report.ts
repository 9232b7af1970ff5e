import type { ChangeClass, RuleName } from "../config/repository.ts";
import type { Risk } from "../config/risk.ts";
import type { FileLine } from "../model/file-line.ts";
import type { Unchecked } from "../model/unchecked.ts";
import type { FileFate, Unread } from "../model/unread.ts";
import type { Observation, Severity } from "../rules/rule.ts";
import type { Assessment, Bump, ChartVersions } from "./bump.ts";

export type Origin = "introduced" | "existing" | "resolved";
export type Conclusion = "failure" | "action_required" | "neutral" | "success";

export interface Acknowledgement {
  by: string;
  reason: string;
}

export interface Acknowledgeable {
  id: string;
  acknowledged?: Acknowledgement;
  /** Who may acknowledge it, where the policy says. */
  approvers?: string;
  refused?: { by: string; why: string }[];
}

export interface Scope {
  release?: string;
  releaseNamespace?: string;
  environment?: string;
}

/** Where a value would make the chart render a hand edit. `path` is as `--set` spells it. */
export interface Adoption {
  file: string;
  path: string;
}

export interface Finding extends Scope, Acknowledgeable {
  rule: RuleName;
  severity: Severity;
  origin: Origin;
  object?: { kind: string; namespace: string; name: string };
  path?: string;
  key?: string;
  writer?: string;
  /** Findings of one rule with the same statement differ only in what they name. */
  statement: string;
  message: string;
  remedy: string;
  needsNoFix?: true;
  atDeploy?: AtDeploy;
  file?: FileLine;
  table?: string[][];
  adopt?: Adoption;
}

/** An input that could not be read. It fails the check unless a maintainer acknowledges it. */
export interface Problem extends Scope, Acknowledgeable {
  message: string;
  file?: FileLine;
  /** Trying again may help. */
  passing?: boolean;
}

export interface NotChecked extends Scope, Unchecked {}

export interface Receipt {
  /** This and `helm` are unset for a release without a chart. */
  chart?: { name: string; version: string };
  valuesFiles: { path: string; gitId?: string }[];
  helm?: { version: string; arguments: string[]; setPaths: string[]; apiVersions: number };
  renderHash: string;
  images: string[];
  serviceAccounts: string[];
  secrets: string[];
  workloads: Record<string, string>;
}

/** What a finding means for the next deploy, whoever caused it. */
export type AtDeploy = NonNullable<Observation["atDeploy"]>;

export interface ImageChange {
  container: string;
  isInit: boolean;
  from: string;
  to: string;
  isMajor: boolean;
}

export interface Restart {
  workload: string;
  /** False where it hangs on a value that is not known. */
  certain: boolean;
  /** It may do so on every deploy, whatever the change. */
  onEveryDeploy?: true;
  images: ImageChange[];
  /** The parts of the pod template that change. */
  causes: string[];
  hasVolume: boolean;
}

/** What the next deploy does. Objects are given as `Kind/name`. One that fails lists nothing else. */
export interface Effects {
  fails: boolean;
  restarts: Restart[];
  /** Scaled to zero. */
  stopped: string[];
  created: string[];
  changed: string[];
  deleted: string[];
  /** Deleted and made anew. They are among `changed` too. Absent where there are none. */
  recreated?: string[];
  hooks: string[];
}

/** One change of the diff, and the objects in which it is made; none where it is a whole object. */
export interface DiffChange {
  objects: string[];
  lines: string[];
}

/** What is merged and not yet deployed. */
export interface AlsoShips {
  /** Newest first. Empty where the recent history does not tell. */
  commits: { commit: string; subject: string; pull?: number }[];
  /** Of deploying base as it is. */
  effects: Effects;
}

export interface ReleaseSummary {
  name: string;
  namespace: string;
  environment?: string;
  /** Nothing that was read deploys the release this way. */
  guessed?: boolean;
  /** Every merge deploys it. */
  always?: boolean;
  /** The paths of a release without a chart. */
  manifests?: string[];
  stored: {
    /** `base` means that no release was consulted. */
    source: "cluster" | "snapshot" | "file" | "ref" | "base";
    revision?: number;
    takenAt?: string;
    /** The last revision, where that failed or is pending. */
    unfinished?: { revision: number; status: string };
  };
  live: boolean;
  apply: string;
  /** Lines of the base-to-head diff, masked. */
  diff?: string[];
  /** The same, change by change. */
  changes?: DiffChange[];
  effects?: Effects;
  alsoShips?: AlsoShips;
  /** Each chart and dependency whose version changes. Where there is any, `bump` says more. */
  charts?: ChartVersions[];
  bump?: Bump;
  /** Of the change to its objects alone, findings aside. */
  assessment?: Assessment;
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

interface CommonReport {
  version: 1;
  conclusion: Conclusion;
  findings: Finding[];
  errors: Problem[];
  notChecked: NotChecked[];
  /** What waits for someone with write access. */
  waiting: NotChecked[];
  notes: string[];
  releases: ReleaseSummary[];
  commits?: { base?: string; head?: string };
}

export interface ReviewReport extends CommonReport {
  kind: "review";
  risk: Risk;
  /** Every changed file, once. */
  files: FileFate[];
  unread: Unread[];
  /** Set where `unread: block` makes those files fail the check. */
  unreadBlock?: Acknowledgeable;
  /** Set where what would fail is neutral. */
  mode?: "observe";
  /** What the change to the configuration changes for later pull requests. */
  policyChanges?: string[];
  /** A configuration for the releases that were guessed. */
  suggestedConfig?: string;
}

export interface AuditReport extends CommonReport {
  kind: "audit";
  causes: Cause[];
  /** Workloads in the audited namespaces that belong to no release. */
  unmanaged: string[];
  plan?: WayOut[];
}

export type Report = ReviewReport | AuditReport;
export type ReportOf<Kind extends Report["kind"]> = { review: ReviewReport; audit: AuditReport }[Kind];

export function emptyReport<Kind extends Report["kind"]>(kind: Kind): ReportOf<Kind> {
  const common: CommonReport = {
    version: 1,
    conclusion: "success",
    findings: [],
    errors: [],
    notChecked: [],
    waiting: [],
    notes: [],
    releases: [],
  };
  const reports: { review: ReviewReport; audit: AuditReport } = {
    review: { kind: "review", ...common, risk: "blocked", files: [], unread: [] },
    audit: { kind: "audit", ...common, causes: [], unmanaged: [] },
  };
  return reports[kind];
}

export function isAbout(scope: Scope, { name, namespace, environment }: ReleaseSummary): boolean {
  const isInNamespace = (scope.releaseNamespace ?? namespace) === namespace;
  return scope.release === name && scope.environment === environment && isInNamespace;
}

/** Whether something that may alter a deploy went unjudged. */
export function isIncomplete(report: Report): boolean {
  const hasUnread = report.kind === "review" && report.unread.length > 0;
  return hasUnread || report.errors.length > 0 || report.notChecked.some(({ rulesOutSuccess }) => rulesOutSuccess);
}

export function blocks(finding: Finding, kind: Report["kind"] = "review"): boolean {
  return finding.severity === "error" && !finding.acknowledged && (kind === "audit" || finding.origin === "introduced");
}

/** As if the policy were enforced. */
export function conclude(report: Report): Conclusion {
  if (report.kind === "review" && report.unreadBlock && !report.unreadBlock.acknowledged) return "failure";
  if (
    report.errors.some(({ acknowledged }) => !acknowledged) ||
    report.findings.some((finding) => blocks(finding, report.kind))
  ) {
    return "failure";
  }
  if (report.waiting.length > 0) return "action_required";
  const isUnconsulted = report.releases.some(({ stored }) => stored.source === "base");
  return isUnconsulted || isIncomplete(report) ? "neutral" : "success";
}

/** Whether the run got through, whatever it found and whatever the mode. */
export function isChecked(report: Report): boolean {
  return report.errors.every(({ acknowledged }) => acknowledged) && conclude(report) !== "action_required";
}

export function exitStatus(report: Report): 0 | 1 | 2 {
  if (report.kind === "review" && report.mode === "observe") return 0;
  if (report.errors.some(({ acknowledged }) => !acknowledged) || report.conclusion === "action_required") return 2;
  return report.conclusion === "failure" ? 1 : 0;
}
