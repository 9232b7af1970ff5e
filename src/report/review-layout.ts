import { CHANGE_CLASSES, type ChangeClass } from "../config/repository.ts";
import { titleOf } from "../kube/object.ts";
import { withNamedStandIns } from "../model/stand-in.ts";
import { code, listed } from "../text/phrases.ts";
import { alsoShipsFold } from "./also-ships-layout.ts";
import { type Block, fold, type Item } from "./blocks.ts";
import { bumpFolds, consequenceLines, versionLines } from "./bump-layout.ts";
import { diffFold } from "./diff-layout.ts";
import { effectItems, standingRestartItems } from "./effects-layout.ts";
import { filesFold, guessLine, unreadItems } from "./files-layout.ts";
import { policyChangeBlocks, unreadBlockItems } from "./policy-layout.ts";
import type { NotChecked, ReviewReport } from "./report.ts";
import { blocks, type Finding, isAbout, isIncomplete } from "./report.ts";
import { type Row, rowsOf } from "./rows.ts";
import {
  approverLines,
  caveats,
  footer,
  type LayoutOptions,
  limitedList,
  problemItems,
  type Room,
  scopeLabel,
  uncheckedItems,
} from "./sections.ts";
import { isOpen, troublesOf, verdictOf } from "./verdict.ts";

const PROOFS: Record<ChangeClass, string> = {
  admission: "a request that should be let in, and one that should be turned away",
  "data-availability": "a read and a write of existing data after the deploy, and the way back",
  "resource-protection": "a run at peak load that stays within the new limits",
  "process-lifecycle": "a start, a drain and a restart",
  observability: "the metric, log line or alert arriving where people look",
  capacity: "the expected load, and room for it on the nodes",
};

const isFirstOfItsText = ([, text]: [string, string], index: number, all: [string, string][]): boolean =>
  all.findIndex((line) => line[1] === text) === index;

function rowItem({ id, findings }: Row, report: ReviewReport, { commands }: LayoutOptions): Item {
  const [first] = findings;
  const { acknowledged, table, origin } = first;
  const others = findings.flatMap(({ key, object }) =>
    [key, object && withNamedStandIns(`${object.kind}/${object.name}`)].flatMap((name) => (name ? code(name) : [])),
  );
  const more = others.filter((name) => !first.message.includes(name) && name !== code(first.key ?? ""));
  const text = findings.length > 1 && more.length > 0 ? `${first.message} Likewise ${listed(more, 8)}.` : first.message;
  const accept = commands && blocks(first) ? ` To accept it: ${code(`/drift ack ${id} REASON`)}` : "";
  const lines: Item["lines"] = [];
  if (acknowledged) lines.push(["Accepted by", `${code(acknowledged.by)}: ${code(acknowledged.reason)}`]);
  else if (origin !== "resolved" && !first.needsNoFix) lines.push(["Fix:", first.remedy + accept]);
  if (accept) lines.push(...findings.flatMap(approverLines).filter(isFirstOfItsText));
  const adoptions = findings.flatMap(({ adopt }) => (adopt ? `${code(adopt.path)} in ${code(adopt.file)}` : []));
  if (adoptions.length > 0) lines.push(["To keep it:", `Set ${listed(adoptions)}.`]);
  const tone = acknowledged || origin === "resolved" ? "good" : first.severity;
  return {
    tone,
    label: scopeLabel(findings, report),
    text,
    lines,
    blocks: table ? [{ type: "table", rows: table.slice(0, 13) }] : [],
  };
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

/** Proof is asked only for what no row speaks of, and only of a change that can be deployed. */
function proofs(report: ReviewReport): Block[] {
  const rows = report.findings.filter(({ origin }) => origin === "introduced");
  const inRows = new Set(
    rows.flatMap(({ key, path = "", object }) => [key, object && titleOf(object), ...path.split(/[.[\]]/)]),
  );
  const updated = report.releases.filter(({ effects }) => !effects?.fails && effects?.changed.length !== 0);
  const items = CHANGE_CLASSES.flatMap((name): Item[] => {
    const fields = updated.flatMap(({ classes }) => classes?.[name] ?? []).filter((field) => !inRows.has(field));
    const label = name.replace("-", " ").replace(/^./, (letter) => letter.toUpperCase());
    return fields.length > 0 ? [{ label, text: `${listed(fields.map(code))}. Ask for ${PROOFS[name]}.` }] : [];
  });
  return fold("Proof to ask for", [{ type: "list", items }]);
}

function configurationOffer({ suggestedConfig }: ReviewReport, room: Room): Block[] {
  if (!suggestedConfig) return [];
  const lines = suggestedConfig.trimEnd().split("\n");
  const text = "Save this as `.github/chart-drift.yml`, check it, and say where each release is deployed.";
  const content: Block =
    lines.length <= room.diffLines
      ? { type: "code", language: "yaml", lines }
      : { type: "text", text: "It is too long to show; `chart-drift init` writes it." };
  return fold("Configuration to paste", [{ type: "text", text }, content], true);
}

/** An error in a release that this very merge deploys, unless that deploy fails first. */
function isShippedByMerge(finding: Finding, { releases }: ReviewReport): boolean {
  return finding.severity === "error" && releases.some((it) => it.always && !it.effects?.fails && isAbout(finding, it));
}

/** So many rows of warnings fit one screen. Errors always stand unfolded. */
const MOST_ROWS_ON_TOP = 6;

export function layoutReview(report: ReviewReport, options: LayoutOptions): Block[] {
  const { room } = options;
  const items = (test: (finding: Finding) => boolean): Item[] =>
    rowsOf(report.findings.filter(test)).map((row) => rowItem(row, report, options));
  const folded = (title: string, found: Item[]): Block[] =>
    fold(`${title} (${found.length})`, [limitedList(found, room)]);

  const troubles = new Set(troublesOf(report));
  const isUrgent = (it: Finding): boolean => isOpen(it) && (it.severity === "error" || troubles.has(it));
  const urgent = items(isUrgent);
  const warnings = items((it) => isOpen(it) && it.severity === "warning" && !isUrgent(it));
  const foldedWarnings = warnings.splice(Math.max(1, MOST_ROWS_ON_TOP - urgent.length));
  const isImminent = (it: Finding): boolean => troubles.has(it) || isShippedByMerge(it, report);
  const pending = items((it) => it.origin === "existing" && isImminent(it)).map(
    (item): Item => ({ ...item, label: ["With or without this change", item.label].filter(Boolean).join(" · ") }),
  );
  const gaps = gapItems(report);
  const effects = effectItems(report);
  const rows = [
    ...problemItems(report, options),
    ...uncheckedItems(report.waiting, report).map((item): Item => ({ ...item, tone: "waiting" })),
    ...urgent,
    ...warnings,
    ...pending,
    ...unreadBlockItems(report, options),
    ...gaps.top,
    ...items(({ acknowledged }) => acknowledged !== undefined),
  ];
  const { text, tone } = verdictOf(report);

  return [
    { type: "heading", text: `Chart Drift · ${text}`, tone },
    ...versionLines(report),
    ...effects.top.map((item): Block => ({ type: "text", ...item })),
    ...consequenceLines(report),
    ...guessLine(report),
    ...(rows.length > 0 ? [limitedList(rows, { ...room, rows: Math.max(room.rows, 3) })] : []),
    ...policyChangeBlocks(report, room),
    ...folded("More warnings", foldedWarnings),
    ...bumpFolds(report, room),
    ...folded("What the other releases do", effects.folded),
    ...alsoShipsFold(report, room),
    ...folded("More that was not read or checked", gaps.folded),
    ...folded(
      "Notices",
      items((it) => isOpen(it) && it.severity === "notice" && !isUrgent(it)),
    ),
    ...folded(
      "Already pending, with or without this change",
      items((it) => it.origin === "existing" && !isImminent(it)),
    ),
    ...folded(
      "Resolved by this change",
      items(({ origin }) => origin === "resolved"),
    ),
    ...folded("On every deploy", standingRestartItems(report)),
    ...(options.listsFiles ? proofs(report) : []),
    ...diffFold(report, room),
    ...caveats({ ...report, notChecked: gaps.notChecked }, room),
    ...(options.listsFiles ? filesFold(report, room) : []),
    ...configurationOffer(report, room),
    ...footer(report, options),
  ];
}

/** A review with nothing to say opens no comment. */
export function hasSomethingToSay(report: ReviewReport): boolean {
  const isWorthSaying = ({ origin, severity }: Finding): boolean => origin !== "existing" || severity === "error";
  return (
    report.waiting.length > 0 ||
    report.policyChanges !== undefined ||
    isIncomplete(report) ||
    report.releases.some(({ stored }) => stored.unfinished) ||
    report.findings.some(isWorthSaying) ||
    troublesOf(report).length > 0 ||
    report.releases.some(({ effects }) => effects?.restarts.some(({ certain }) => certain)) ||
    report.releases.some(({ diff = [], bump }) => diff.length > 0 || (bump !== undefined && report.risk !== "none"))
  );
}
