import { CHANGE_CLASSES, type ChangeClass } from "../config/repository.ts";
import { groupBy } from "../kube/json.ts";
import { releaseTitle } from "../model/release.ts";
import { code, count, listed } from "../text/phrases.ts";
import { type Block, fold, type Item, type Tone } from "./blocks.ts";
import type { NotChecked, ReviewReport } from "./report.ts";
import { blocks, type Finding, isIncomplete } from "./report.ts";
import { type Row, rowsOf } from "./rows.ts";
import {
  caveats,
  footer,
  type LayoutOptions,
  limitedList,
  problemItems,
  type Room,
  scopeLabel,
  uncheckedItems,
} from "./sections.ts";

const PROOFS: Record<ChangeClass, string> = {
  admission: "a request that should be let in, and one that should be turned away",
  "data-availability": "a read and a write of existing data after the deploy, and the way back",
  "resource-protection": "a run at peak load that stays within the new limits",
  "process-lifecycle": "a start, a drain and a restart",
  observability: "the metric, log line or alert arriving where people look",
  capacity: "the expected load, and room for it on the nodes",
};

const isOpen = ({ origin, acknowledged }: Finding): boolean => origin === "introduced" && !acknowledged;

export function verdictOf(report: ReviewReport): { text: string; tone: Tone } {
  const rows = rowsOf(report.findings.filter(isOpen));
  const counts = (["error", "warning", "notice"] as const).flatMap((severity) => {
    const amount = rows.filter(({ findings }) => findings[0].severity === severity).length;
    return amount > 0 ? count(amount, severity) : [];
  });
  const accepted =
    rowsOf(report.findings.filter(({ acknowledged }) => acknowledged)).length +
    report.errors.filter(({ acknowledged }) => acknowledged).length;
  const pending = rowsOf(
    report.findings.filter(({ origin, severity }) => origin === "existing" && severity === "error"),
  ).length;
  const tally = [
    ...counts,
    accepted > 0 && `${accepted} accepted`,
    pending > 0 && `${count(pending, "error")} already pending`,
  ]
    .filter(Boolean)
    .join(", ");
  const verdict = (lead: string, tone: Tone): { text: string; tone: Tone } => ({
    text: tally ? `${lead}: ${tally}` : lead,
    tone,
  });
  if (report.errors.some(({ acknowledged }) => !acknowledged)) return verdict("Could not check everything", "error");
  if (report.conclusion === "failure") return verdict("Blocked", "error");
  if (report.conclusion === "action_required") return verdict("Waiting for a maintainer", "waiting");
  const hasWarnings = rows.some(({ findings }) => findings[0].severity === "warning");
  if (isIncomplete(report))
    return verdict("Nothing blocks, but not everything was checked", hasWarnings ? "warning" : "waiting");
  if (report.conclusion === "neutral")
    return verdict("Nothing blocks, but no release was consulted", hasWarnings ? "warning" : "waiting");
  if (report.releases.length === 0 && !tally) return verdict("No release is touched", "good");
  return verdict("Nothing blocks", hasWarnings || pending > 0 ? "warning" : "good");
}

function rowItem({ id, findings }: Row, report: ReviewReport, { commands }: LayoutOptions): Item {
  const [first] = findings;
  const { acknowledged, table, origin } = first;
  const others = findings.flatMap(({ key, object }) =>
    [key, object && `${object.kind}/${object.name}`].flatMap((name) => (name ? code(name) : [])),
  );
  const more = others.filter((name) => !first.message.includes(name) && name !== code(first.key ?? ""));
  const text = findings.length > 1 && more.length > 0 ? `${first.message} Likewise ${listed(more, 8)}.` : first.message;
  const accept = commands && blocks(first) ? ` To accept it: ${code(`/drift ack ${id} REASON`)}` : "";
  const lines: Item["lines"] = [];
  if (acknowledged) lines.push(["Accepted by", `${code(acknowledged.by)}: ${code(acknowledged.reason)}`]);
  else if (origin !== "resolved" && !first.needsNoFix) lines.push(["Fix:", first.remedy + accept]);
  const tone = acknowledged || origin === "resolved" ? "good" : first.severity;
  return {
    tone,
    label: scopeLabel(findings, report),
    text,
    lines,
    blocks: table ? [{ type: "table", rows: table.slice(0, 13) }] : [],
  };
}

/** One row for each reason. */
function unreadItems({ unread }: ReviewReport): Item[] {
  return [...groupBy(unread, ({ reason }) => reason)].map(([reason, files]) => ({
    tone: "waiting",
    label: "Not read",
    text: `${listed(files.map(({ path }) => code(path)))}: ${reason}.`,
    lines: [["To settle it:", code(files[0].settleWith)]],
  }));
}

const MOST_GAPS_ON_TOP = 5;

/** What keeps the check from being green stands at the top, as far as there is room. */
function gapItems(report: ReviewReport): { top: Item[]; folded: Item[]; notChecked: NotChecked[] } {
  const decisive =
    report.conclusion === "neutral" ? report.notChecked.filter(({ rulesOutSuccess }) => rulesOutSuccess) : [];
  const unchecked = uncheckedItems(decisive, report).map(
    (item): Item => ({ ...item, tone: "waiting", label: ["Not checked", item.label].filter(Boolean).join(" · ") }),
  );
  const all = [...unreadItems(report), ...unchecked];
  return {
    top: all.slice(0, MOST_GAPS_ON_TOP),
    folded: all.slice(MOST_GAPS_ON_TOP),
    notChecked: report.notChecked.filter((entry) => !decisive.includes(entry)),
  };
}

function proofs(report: ReviewReport): Block[] {
  const items = CHANGE_CLASSES.flatMap((name): Item[] => {
    const fields = report.releases.flatMap(({ classes }) => classes?.[name] ?? []);
    const label = name.replace("-", " ").replace(/^./, (letter) => letter.toUpperCase());
    return fields.length > 0 ? [{ label, text: `${listed(fields.map(code))}. Ask for ${PROOFS[name]}.` }] : [];
  });
  return fold("Proof to ask for", [{ type: "list", items }]);
}

function diffs(report: ReviewReport, room: Room): Block[] {
  const changed = report.releases.filter(({ diff = [] }) => diff.length > 0);
  const shown: Block[] = [];
  let left = room.diffLines;
  let omitted = 0;
  for (const releases of groupBy(changed, ({ diff = [] }) => diff.join("\n")).values()) {
    const [{ diff = [] }] = releases;
    const lines = diff.slice(0, Math.max(0, left));
    left -= lines.length + 2;
    omitted += diff.length - lines.length;
    if (lines.length === 0) continue;
    if (changed.length > 1)
      shown.push({ type: "text", text: listed(releases.map((release) => code(releaseTitle(release)))) });
    shown.push({ type: "code", language: "diff", lines });
  }
  if (omitted > 0)
    shown.push({ type: "text", text: `${count(omitted, "line")} of the diff left out; see ${room.elsewhere}.` });
  return fold("Diff, base to head", shown, true);
}

export function layoutReview(report: ReviewReport, options: LayoutOptions): Block[] {
  const { room } = options;
  const items = (test: (finding: Finding) => boolean): Item[] =>
    rowsOf(report.findings.filter(test)).map((row) => rowItem(row, report, options));
  const folded = (title: string, found: Item[]): Block[] =>
    fold(`${title} (${found.length})`, [limitedList(found, room)]);
  const waiting = uncheckedItems(report.waiting, report).map((item): Item => ({ ...item, tone: "waiting" }));
  const gaps = gapItems(report);
  const top = [
    ...problemItems(report, options),
    ...waiting,
    ...items((finding) => isOpen(finding) && finding.severity !== "notice"),
    ...gaps.top,
    ...items(({ acknowledged }) => acknowledged !== undefined),
  ];
  const { text, tone } = verdictOf(report);
  const config = report.suggestedConfig?.trimEnd().split("\n") ?? [];
  const offer: Block[] = [
    {
      type: "text",
      text: "Save this as `.github/chart-drift.yml`, correct the guesses, and say where each release is deployed.",
    },
    config.length <= room.diffLines
      ? { type: "code", language: "yaml", lines: config }
      : { type: "text", text: "It is too long to show; `chart-drift init` writes it." },
  ];
  return [
    { type: "heading", text: `Chart Drift · ${text}`, tone },
    ...(top.length > 0 ? [limitedList(top, { ...room, rows: Math.max(room.rows, 3) })] : []),
    ...folded("More that was not read or checked", gaps.folded),
    ...folded(
      "Notices",
      items((finding) => isOpen(finding) && finding.severity === "notice"),
    ),
    ...folded(
      "Already pending, with or without this change",
      items(({ origin }) => origin === "existing"),
    ),
    ...folded(
      "Resolved by this change",
      items(({ origin }) => origin === "resolved"),
    ),
    ...proofs(report),
    ...diffs(report, room),
    ...caveats({ ...report, notChecked: gaps.notChecked }, room),
    ...fold("Configuration to paste", config.length > 0 ? offer : [], true),
    ...footer(report, options),
  ];
}

/** A review with nothing to say opens no comment. */
export function hasSomethingToSay(report: ReviewReport): boolean {
  const isWorthSaying = ({ origin, severity }: Finding): boolean => origin !== "existing" || severity === "error";
  return (
    report.waiting.length > 0 ||
    isIncomplete(report) ||
    report.findings.some(isWorthSaying) ||
    report.releases.some(({ diff = [] }) => diff.length > 0)
  );
}
