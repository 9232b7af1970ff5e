// A report in the forms and sizes that GitHub takes.

import { deflateRawSync } from "node:zlib";
import type { AwaitedDeploy } from "../model/awaited-deploy.ts";
import { isClean, layoutAudit } from "../report/audit-layout.ts";
import type { Block } from "../report/blocks.ts";
import { fittedMarkdown, markdownOf } from "../report/markdown.ts";
import type { AuditReport, Conclusion, Report, ReviewReport } from "../report/report.ts";
import { hasSomethingToSay, layoutReview } from "../report/review-layout.ts";
import { rowsOf } from "../report/rows.ts";
import type { Room } from "../report/sections.ts";
import { verdictOf } from "../report/verdict.ts";
import { code, count, oneLine } from "../text/phrases.ts";
import type { CheckRecord, PullMemory } from "./memory.ts";

/** GitHub's limit is 65,536; the rest is room for the memory. */
const COMMENT_BYTES = 36_000;
const CHECK_BYTES = 65_000;
/** The check's text holds its record too. */
const RECEIPT_BYTES = 32_000;
const MOST_ANNOTATIONS = 150;
export const MOST_SEALS = 500;
/** Of the memory, once it is packed. */
const DEPLOYS_BYTES = 1500;
const IN_THE_CLI = "`chart-drift check --format json`";

export interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: "failure" | "warning" | "notice";
  title: string;
  message: string;
}

/** An acknowledgement that the policy does not allow. */
export interface Refusal {
  id: string;
  by: string;
  text: string;
}

export interface Outcome
  extends Pick<PullMemory, "shown" | "rows" | "deploys">,
    Pick<CheckRecord, "refs" | "readsCluster" | "hasWaited"> {
  conclusion: Conclusion;
  title: string;
  /** With nothing to say, this only replaces an earlier comment. */
  comment: string;
  isWorthAComment: boolean;
  summary: string;
  receipts: string;
  annotations: Annotation[];
  refusals: Refusal[];
  base?: string;
  /** Trying again may give another result. */
  hasTransientFault: boolean;
  /** The fault is that git does not have the commit yet. */
  isEarly?: boolean;
}

export function annotationsOf({ findings, errors }: Report): Annotation[] {
  const open = findings.filter(({ origin, acknowledged }) => origin === "introduced" && !acknowledged);
  const all = [
    ...errors.map((error) => ({ ...error, rule: "configuration", severity: "error" as const, remedy: "" })),
    ...open,
  ];
  const annotations = all.flatMap(({ file, rule, severity, message, remedy }): Annotation[] => {
    if (!file) return [];
    const line = file.line ?? 1;
    const level = severity === "error" ? "failure" : severity;
    return [
      {
        path: file.path,
        start_line: line,
        end_line: line,
        annotation_level: level,
        title: rule,
        message: oneLine(`${message} ${remedy}`).trim(),
      },
    ];
  });
  return [...new Map(annotations.map((annotation) => [JSON.stringify(annotation), annotation])).values()];
}

function receiptBlocks({ releases, commits }: Report, { rows, elsewhere }: Room): Block[] {
  const receipts = releases.flatMap(({ name, environment, receipt }) =>
    receipt ? { release: name, environment, ...receipt } : [],
  );
  const lines = JSON.stringify({ commits, releases: receipts.slice(0, rows) }, null, 1).split("\n");
  const left: Block[] =
    receipts.length > rows
      ? [{ type: "text", text: `${count(receipts.length - rows, "receipt")} left out; see ${elsewhere}.` }]
      : [];
  return [{ type: "heading", text: "Receipt" }, { type: "code", language: "json", lines }, ...left];
}

export function commentOf(report: ReviewReport, commands: boolean): string {
  if (hasSomethingToSay(report)) {
    return fittedMarkdown(
      (room) => layoutReview(report, { room, now: Date.now(), commands }),
      COMMENT_BYTES,
      commands ? `the check run, or ${IN_THE_CLI}` : "the job's log",
    );
  }
  return markdownOf([
    { type: "heading", text: "Chart Drift · Resolved", tone: "good" },
    { type: "text", text: `Nothing is left to report as of ${code(report.commits?.head?.slice(0, 7) ?? "now")}.` },
  ]);
}

/** `sealOf` gives the seal of a finding or an error by its id. */
export function outcomeOf(report: ReviewReport, sealOf: (id: string) => string, commands = true): Outcome {
  const open = report.findings.filter(({ origin, acknowledged }) => origin === "introduced" && !acknowledged);
  const items = [...report.errors, ...(report.unreadBlock ? [report.unreadBlock] : []), ...open];
  const ids = items.flatMap(({ id }) => id || []).slice(0, MOST_SEALS);
  const shown = new Map(ids.map((id) => [id, sealOf(id)]));
  const rows = rowsOf(open).flatMap(({ id, findings }) => {
    const members = findings.flatMap((finding) => (shown.has(finding.id) ? finding.id : []));
    return findings.length > 1 && members.length > 0 ? [[id, members] as const] : [];
  });
  const annotations = annotationsOf(report);
  const notes =
    annotations.length > MOST_ANNOTATIONS
      ? [...report.notes, `Only the first ${MOST_ANNOTATIONS} of ${annotations.length} findings are annotated.`]
      : report.notes;
  return {
    conclusion: report.conclusion,
    title: verdictOf(report).text,
    comment: commentOf(report, commands),
    isWorthAComment: hasSomethingToSay(report),
    summary: fittedMarkdown(
      (room) => layoutReview({ ...report, notes }, { room, now: Date.now(), commands, listsFiles: true }),
      CHECK_BYTES,
      IN_THE_CLI,
    ),
    receipts: fittedMarkdown((room) => receiptBlocks(report, room), RECEIPT_BYTES, IN_THE_CLI),
    annotations: annotations.slice(0, MOST_ANNOTATIONS),
    shown: Object.fromEntries(shown),
    rows: Object.fromEntries(rows),
    refusals: items.flatMap(({ id, approvers, refused = [] }) =>
      refused.map(({ by, why }) => ({ id, by, text: `${why}. It may be accepted by ${approvers}` })),
    ),
    base: report.commits?.base,
    refs: [],
    hasWaited: report.waiting.length > 0,
    readsCluster: report.releases.some(({ stored }) => stored.source === "cluster"),
    hasTransientFault: report.errors.some(({ passing, acknowledged }) => passing && !acknowledged),
  };
}

/** As many of the first as the memory has room for. */
export function fittedDeploys(deploys: AwaitedDeploy[]): AwaitedDeploy[] | undefined {
  if (deploys.length === 0) return undefined;
  const fits = deflateRawSync(JSON.stringify(deploys)).length <= DEPLOYS_BYTES;
  return fits ? deploys : fittedDeploys(deploys.slice(0, Math.floor(deploys.length * 0.75)));
}

export interface AuditOutcome {
  body: string;
  isClean: boolean;
  /** A few words on each finding, by id, for the next run to compare with. */
  findings: Record<string, string>;
}

export function auditOutcomeOf(report: AuditReport, previous: Record<string, string> | undefined): AuditOutcome {
  const folded = new Set(report.causes.flatMap((cause) => (cause.byController ? cause.findings : [])));
  const titles = report.findings
    .filter(({ id }) => !folded.has(id))
    .map(({ id, rule, object, key, path }, index) => {
      const subject = [object && `${object.kind}/${object.name}`, key ?? path].filter(Boolean).join(" ");
      return [id, index < 100 ? `${rule}: ${code(subject.slice(0, 100))}` : rule] as const;
    });
  // What could not be read this time has not cleared.
  const carried = report.errors.length > 0 || report.conclusion === "neutral" ? Object.entries(previous ?? {}) : [];
  return {
    body: fittedMarkdown(
      (room) => layoutAudit(report, { room, now: Date.now(), commands: true, previous }),
      COMMENT_BYTES,
      "`chart-drift audit`",
    ),
    isClean: isClean(report),
    findings: Object.fromEntries([...new Map([...titles, ...carried])].slice(0, 1000)),
  };
}
