import { code, count, listed } from "../text/phrases.ts";
import { type Block, fold, type Item, type Tone } from "./blocks.ts";
import { unfinishedItems } from "./effects-layout.ts";
import type { AuditReport, Cause, Finding, WayOut } from "./report.ts";
import {
  caveats,
  footer,
  type LayoutOptions,
  limitedList,
  problemItems,
  scopeLabel,
  uncheckedItems,
} from "./sections.ts";

export interface AuditOptions extends LayoutOptions {
  /** Show what controllers wrote among the rest. */
  all?: boolean;
  /** The findings of the last run, by id, with a few words on each. */
  previous?: Record<string, string>;
}

const MOST_LINES_A_CAUSE = 6;

const commandBlocks = ({ commands }: WayOut): Block[] =>
  commands.length > 0 ? [{ type: "code", language: "sh", lines: commands }] : [];

/** Nothing to decide, and nothing unread. */
export function isClean(report: AuditReport): boolean {
  return report.conclusion === "success" && report.causes.every(({ byController }) => byController);
}

function causeItem(cause: Cause, findings: Finding[], report: AuditReport, { previous }: AuditOptions): Item {
  const [first, ...others] = findings;
  const release = report.releases.find((it) => it.name === cause.release && it.environment === cause.environment);
  const sides = { chart: release?.manifests ? "repository" : "chart", cluster: "cluster" };
  const way = (name: Cause["recommended"], { text }: WayOut): [string, string] =>
    cause.recommended === name
      ? [`The ${sides[name]} wins (recommended):`, `${text} ${cause.why}`]
      : [`The ${sides[name]} wins:`, text];
  const isNew = previous && findings.some(({ id }) => !(id in previous));
  const rest = others.map(({ id, message }): Item => ({ text: `${message} ${code(id)}` }));
  const room = { rows: MOST_LINES_A_CAUSE, diffLines: 0, elsewhere: "`chart-drift audit --format json`" };
  const lines: (false | undefined | "" | [string, string])[] = [
    cause.author && ["Written by:", cause.author],
    ["Next deploy:", cause.nextDeploy],
    way("chart", cause.chartWins),
    way("cluster", cause.clusterWins),
    cause.prevention && ["To stop it recurring:", cause.prevention],
  ];
  return {
    tone: first?.severity,
    label: [isNew && "New", scopeLabel([cause], report)].filter(Boolean).join(" · "),
    text: `${first?.message} ${code(first?.id ?? "")}${others.length > 0 ? ` The same cause, ${code(cause.id)}, has ${count(others.length, "more difference")}.` : ""}`,
    lines: lines.filter((line) => Array.isArray(line)),
    blocks: [...(rest.length > 0 ? [limitedList(rest, room)] : []), ...commandBlocks(cause.chartWins)],
  };
}

function verdict(report: AuditReport, open: Cause[]): { text: string; tone: Tone } {
  const causes = open.length > 0 ? `${count(open.length, "cause")} of drift` : "no drift found";
  if (report.errors.length > 0) return { text: `Could not read everything; in the rest, ${causes}`, tone: "error" };
  if (open.length > 0) return { text: causes, tone: report.conclusion === "failure" ? "error" : "warning" };
  return report.conclusion === "success"
    ? { text: "No drift", tone: "good" }
    : { text: "No drift found, but not everything was checked", tone: "waiting" };
}

export function layoutAudit(report: AuditReport, options: AuditOptions): Block[] {
  const { room, all, previous } = options;
  if (report.plan) {
    const items = report.plan.map(
      (step, index): Item => ({ label: `Step ${index + 1}`, text: step.text, blocks: commandBlocks(step) }),
    );
    return [
      { type: "heading", text: "Chart Drift plan" },
      { type: "list", items: [...problemItems(report, options), ...items] },
    ];
  }
  const findings = new Map(report.findings.map((finding) => [finding.id, finding]));
  const { causes } = report;
  const items = (list: Cause[]): Item[] =>
    list.map((cause) =>
      causeItem(
        cause,
        cause.findings.flatMap((id) => findings.get(id) ?? []),
        report,
        options,
      ),
    );
  const open = causes.filter(({ byController }) => all || !byController);
  const folded = causes.filter((cause) => !open.includes(cause));
  const fields = report.releases.reduce((sum, { fieldsCompared = 0 }) => sum + fieldsCompared, 0);
  const unmanaged = report.unmanaged.length
    ? ` Not covered, since they belong to no release: ${listed(report.unmanaged.map(code), 20)}.`
    : "";
  // What could not be read has not cleared.
  const cleared =
    report.errors.length > 0 || report.conclusion === "neutral"
      ? []
      : Object.entries(previous ?? {}).filter(([id]) => !findings.has(id));
  const { text, tone } = verdict(report, open);
  const decisive = report.notChecked.filter(({ rulesOutSuccess }) => rulesOutSuccess);
  const top = [
    ...problemItems(report, { ...options, commands: false }),
    ...unfinishedItems(report),
    ...items(open),
    ...uncheckedItems(decisive, report).map((item): Item => ({ ...item, tone: "waiting" })),
  ];
  return [
    { type: "heading", text: `Chart Drift audit · ${text.replace(/^./, (letter) => letter.toUpperCase())}`, tone },
    ...(top.length > 0 ? [limitedList(top, { ...room, rows: Math.max(room.rows, 1) })] : []),
    {
      type: "text",
      text: `Compared ${count(fields, "field")} in ${count(report.releases.length, "release")}.${unmanaged}`,
    },
    ...fold(`Cleared since the last run (${cleared.length})`, [
      limitedList(
        cleared.map(([, title]) => ({ tone: "good", text: title })),
        room,
      ),
    ]),
    ...fold(`Written by controllers (${folded.length})`, [limitedList(items(folded), room)], true),
    ...caveats({ ...report, notChecked: report.notChecked.filter((it) => !decisive.includes(it)) }, room),
    ...footer(report, options),
  ];
}
