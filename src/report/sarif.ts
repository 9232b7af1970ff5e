import type { Log, ReportingDescriptor, Result } from "sarif";
import { CONFIG_FILES } from "../config/repository.ts";
import type { FileLine } from "../model/file-line.ts";
import { releaseTitle } from "../model/release.ts";
import { RULES } from "../rules/registry.ts";
import { oneLine, sentences } from "../text/phrases.ts";
import type { Finding, Report } from "./report.ts";
import { exitStatus } from "./report.ts";

const LEVELS = { error: "error", warning: "warning", notice: "note" } as const;

/** In SARIF's messages, brackets make links and braces placeholders. */
const plain = (text: string): string =>
  oneLine(text)
    .replace(/[\\[\]]/g, "\\$&")
    .replace(/[{}]/g, "$&$&");

/** Code scanning drops a result that has no place, so one without a file stands at the configuration. */
function locationsOf({ path, line = 1 }: FileLine = { path: CONFIG_FILES[0] }): Result["locations"] {
  const uri = path.split("/").map(encodeURIComponent).join("/");
  return [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: line } } }];
}

function resultOf(finding: Finding, kind: Report["kind"]): Result {
  const { id, rule, severity, origin, release, environment, message, remedy, needsNoFix, file, acknowledged } = finding;
  const scope = release && `${releaseTitle({ name: release, environment })}:`;
  const isOwn = kind === "audit" || origin === "introduced";
  return {
    ruleId: rule,
    // An error fails code scanning's own check, and what is already pending must block nothing.
    level: isOwn ? LEVELS[severity] : "note",
    message: { text: plain(sentences(scope, message, !needsNoFix && remedy)) },
    locations: locationsOf(file),
    partialFingerprints: { "chartDrift/v1": id },
    baselineState: kind === "audit" ? undefined : isOwn ? "new" : "unchanged",
    suppressions: acknowledged ? [{ kind: "external", justification: acknowledged.reason }] : [],
    properties: { release, environment, origin, severity },
  };
}

const GAP_RULES: ReportingDescriptor[] = [
  { id: "could-not-check", shortDescription: { text: "An input that could not be read." } },
  { id: "not-checked", shortDescription: { text: "Something that may alter a deploy, and was not judged." } },
];

/** Few readers show a run's notifications, so what rules out success is a result too. */
function gapResults(report: Report): Result[] {
  const gap = (ruleId: string, level: Result.level, text: string, file?: FileLine): Result => ({
    ruleId,
    level,
    message: { text: plain(text) },
    locations: locationsOf(file),
    suppressions: [],
  });
  const unjudged = [...report.waiting, ...report.notChecked.filter(({ rulesOutSuccess }) => rulesOutSuccess)];
  return [
    ...report.errors.map(({ message, file }) => gap("could-not-check", "error", `Could not check: ${message}.`, file)),
    ...(report.kind === "review" ? report.unread : []).map(({ path, reason }) =>
      gap("not-checked", "warning", `Not read: ${reason}.`, { path }),
    ),
    ...unjudged.map(({ what, reason }) => gap("not-checked", "warning", `Not checked: ${what}: ${reason}.`)),
  ];
}

export function sarifOf(report: Report, version: string): Log {
  const rules = RULES.map(({ name, finds, remedy }) => ({
    id: name,
    shortDescription: { text: plain(finds) },
    help: { text: plain(remedy) },
  }));
  const open = report.findings.filter(({ origin }) => origin !== "resolved");
  const notifications = report.notChecked.map(({ what, reason }) => ({
    level: "note" as const,
    message: { text: plain(`Not checked: ${what}: ${reason}.`) },
  }));
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "Chart Drift", version, rules: [...rules, ...GAP_RULES] } },
        invocations: [{ executionSuccessful: exitStatus(report) !== 2, toolExecutionNotifications: notifications }],
        results: [...open.map((finding) => resultOf(finding, report.kind)), ...gapResults(report)],
        properties: { conclusion: report.conclusion },
      },
    ],
  };
}
