import { createHash } from "node:crypto";
import { type Release, releaseKey } from "../config/release.ts";
import { idOf } from "../kube/object.ts";
import { formatPath, stepName } from "../kube/path.ts";
import type { Finding, Origin } from "../report/report.ts";
import { shortHash } from "../report/rows.ts";
import { RULES } from "../rules/registry.ts";
import type { FileLine, Observation, Results, Rule, Severity, Unchecked } from "../rules/rule.ts";
import type { Change } from "../rules/support/change.ts";
import type { Scenario } from "../rules/support/scenario.ts";
import { type Chart, locate } from "../sources/chart/assemble.ts";
import { scopeOf } from "./problems.ts";

/** A finding, with what makes it this one and no worse. The fingerprint can hold hashes of values: never print it. */
export interface Judged {
  finding: Finding;
  fingerprint: string;
}

export const SEVERITIES: Severity[] = ["error", "warning", "notice"];

const identityOf = (rule: Rule, { object, path = [], key, variant }: Observation): string =>
  JSON.stringify([rule.name, object && idOf(object), formatPath(path), object ? "" : key, variant]);

/** The template that an object came from, and the line that names the key or the field. */
export function fileOf(
  { object, path = [], key }: Pick<Observation, "object" | "path" | "key">,
  chart: Chart | undefined,
): FileLine | undefined {
  const file = chart && object?.source ? locate(chart, object.source) : undefined;
  if (!file?.isInRepository) return undefined;
  const lines = file.text.split("\n");
  const start = Math.max(
    0,
    lines.findIndex((line) => line.startsWith(`kind: ${object?.kind}`)),
  );
  const words = [key, ...path.map(stepName).reverse()].filter(Boolean);
  const index = words
    .map((word) => lines.findIndex((line, at) => at >= start && line.split(/[^\w./-]+/).includes(word ?? "")))
    .find((at) => at >= 0);
  return { path: file.path, line: (index ?? start) + 1 };
}

export function toFinding(
  rule: Rule,
  observation: Observation,
  origin: Origin,
  release: Release,
  chart?: Chart,
): Judged {
  const { object, path = [], key, writer, severity, message, remedy, table, fingerprint, measure } = observation;
  const identity = `${releaseKey(release)} ${identityOf(rule, observation)}`;
  const finding: Finding = {
    id: shortHash(identity),
    rule: rule.name,
    severity,
    origin,
    ...scopeOf(release),
    object: object && { kind: object.kind, namespace: object.namespace, name: object.name },
    path: formatPath(path) || undefined,
    key,
    writer,
    message,
    remedy,
    file: observation.file ?? fileOf(observation, chart),
    table,
  };
  return {
    finding,
    fingerprint: createHash("sha256")
      .update(JSON.stringify([identity, severity, fingerprint, measure]))
      .digest("hex"),
  };
}

export function sortResults(
  rule: Rule,
  results: Results = [],
): { seen: Map<string, Observation>; unchecked: Unchecked[] } {
  const seen = new Map<string, Observation>();
  const unchecked: Unchecked[] = [];
  for (const result of results) {
    if ("what" in result) unchecked.push(result);
    else seen.set(identityOf(rule, result), result);
  }
  return { seen, unchecked };
}

function originOf(now: Observation, before: Observation | undefined): Origin {
  if (!before) return "introduced";
  const rise = SEVERITIES.indexOf(before.severity) - SEVERITIES.indexOf(now.severity);
  if (rise !== 0) return rise > 0 ? "introduced" : "existing";
  return now.fingerprint !== before.fingerprint || (now.measure ?? 0) > (before.measure ?? 0)
    ? "introduced"
    : "existing";
}

/** Runs every rule on the upgrades to base and to head, and works out each finding's origin. */
export function judgeChange(change: Change, chart?: Chart): { judged: Judged[]; unchecked: Unchecked[] } {
  const { release, head } = change;
  const judged: Judged[] = [];
  const unchecked: Unchecked[] = [];
  const check = (rule: Rule, scenario: Scenario | undefined): ReturnType<typeof sortResults> =>
    sortResults(rule, scenario && rule.check?.(scenario));
  for (const rule of RULES) {
    const [now, before, own] = [
      check(rule, head),
      check(rule, head?.baseline),
      sortResults(rule, rule.review?.(change)),
    ];
    const add = (observation: Observation, origin: Origin): void =>
      void judged.push(toFinding(rule, observation, origin, release, chart));
    for (const [identity, observation] of now.seen) add(observation, originOf(observation, before.seen.get(identity)));
    for (const [identity, observation] of before.seen) if (!now.seen.has(identity)) add(observation, "resolved");
    for (const observation of own.seen.values()) add(observation, "introduced");
    unchecked.push(...now.unchecked, ...own.unchecked);
  }
  return { judged, unchecked };
}
