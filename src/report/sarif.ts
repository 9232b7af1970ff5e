import type { Log, ReportingDescriptor, Result } from "sarif";
import { CONFIG_FILES } from "../config/repository.ts";
import type { FileLine } from "../model/file-line.ts";
import { releaseTitle } from "../model/release.ts";
import { RULES } from "../rules/registry.ts";
import type { RuleDescription } from "../rules/rule.ts";
import { oneLine, sentences } from "../text/phrases.ts";
import type { Finding, Report, Scope } from "./report.ts";
import { isChecked } from "./report.ts";
import { shortHash } from "./rows.ts";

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

/** Code scanning reads only the first. Without it, the results at one line would be one alert, or none would last. */
const fingerprintsOf = (id: string): Result["partialFingerprints"] => ({
  primaryLocationLineHash: `${id}:1`,
  "chartDrift/v1": id,
});

const withScope = ({ release, environment }: Scope, text: string): string =>
  sentences(release && `${releaseTitle({ name: release, environment })}:`, text);

function resultOf(finding: Finding, kind: Report["kind"]): Result {
  const { id, rule, severity, origin, release, environment, message, remedy, needsNoFix, file, acknowledged } = finding;
  const isOwn = kind === "audit" || origin === "introduced";
  return {
    ruleId: rule,
    // An error fails code scanning's own check, and what is already pending must block nothing.
    level: isOwn ? LEVELS[severity] : "note",
    message: { text: plain(withScope(finding, sentences(message, !needsNoFix && remedy))) },
    locations: locationsOf(file),
    partialFingerprints: fingerprintsOf(id),
    baselineState: kind === "audit" ? undefined : isOwn ? "new" : "unchanged",
    suppressions: acknowledged ? [{ kind: "external", justification: acknowledged.reason }] : [],
    properties: { release, environment, origin, severity },
  };
}

type Description = Omit<RuleDescription, "name"> & { name: string };

const GAP_RULES: Description[] = [
  {
    name: "could-not-check",
    finds: "An input that could not be read.",
    severity: "Error.",
    example: "A chart repository does not answer.",
    remedy: "Correct what the message names, or run the check again.",
  },
  {
    name: "not-checked",
    finds: "Something that may alter a deploy, and was not judged.",
    severity: "Warning.",
    example: "A changed values file is encrypted.",
    remedy: "Review it by hand, or name it in the configuration.",
  },
];

function descriptorOf({ name, finds, severity, example, remedy }: Description): ReportingDescriptor {
  return {
    id: name,
    shortDescription: { text: plain(finds) },
    fullDescription: { text: plain(`${finds} Severity: ${severity}`) },
    help: { text: plain(`${remedy} Example: ${example}`) },
  };
}

function gapResult(ruleId: string, level: Result.level, text: string, place: Scope & { file?: FileLine }): Result {
  const message = withScope(place, text);
  return {
    ruleId,
    level,
    message: { text: plain(message) },
    locations: locationsOf(place.file),
    partialFingerprints: fingerprintsOf(shortHash(JSON.stringify([message, place.releaseNamespace, place.file?.path]))),
    suppressions: [],
  };
}

/** Few readers show a run's notifications, so what rules out success is a result too. */
function gapResults(report: Report): Result[] {
  const unread = report.kind === "review" ? report.unread : [];
  const unjudged = [...report.waiting, ...report.notChecked.filter(({ rulesOutSuccess }) => rulesOutSuccess)];
  return [
    ...report.errors.map((error) => gapResult("could-not-check", "error", `Could not check: ${error.message}.`, error)),
    ...unread.map(({ path, reason }) =>
      gapResult("not-checked", "warning", `Not read: ${reason}.`, { file: { path } }),
    ),
    ...unjudged.map((gap) => gapResult("not-checked", "warning", `Not checked: ${gap.what}: ${gap.reason}.`, gap)),
  ];
}

export function sarifOf(report: Report, version: string): Log {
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
        tool: { driver: { name: "Chart Drift", version, rules: [...RULES, ...GAP_RULES].map(descriptorOf) } },
        invocations: [{ executionSuccessful: isChecked(report), toolExecutionNotifications: notifications }],
        results: [...open.map((finding) => resultOf(finding, report.kind)), ...gapResults(report)],
        properties: { conclusion: report.conclusion },
      },
    ],
  };
}
