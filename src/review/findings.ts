import { createHash } from "node:crypto";
import { type Release, releaseKey } from "../config/release.ts";
import { idOf } from "../kube/object.ts";
import { formatPath } from "../kube/path.ts";
import type { Finding, Origin } from "../report/report.ts";
import { shortHash } from "../report/rows.ts";
import { RULES } from "../rules/registry.ts";
import type { Observation, Results, Rule, Severity, Unchecked } from "../rules/rule.ts";
import type { Change } from "../rules/support/change.ts";
import type { Scenario } from "../rules/support/scenario.ts";
import type { TemplateRequest } from "../sources/helm/template.ts";
import { fileOf } from "./annotate.ts";
import { scopeOf } from "./problems.ts";

/** A finding, with what makes it this one and no worse. The fingerprint can hold hashes of values: never print it. */
export interface Judged {
  finding: Finding;
  fingerprint: string;
}

export const SEVERITIES: Severity[] = ["error", "warning", "notice"];

const identityOf = (rule: Rule, { object, path = [], key, variant }: Observation): string =>
  JSON.stringify([rule.name, object && idOf(object), formatPath(path), object ? "" : key, variant]);

export function toFinding(
  rule: Rule,
  observation: Observation,
  origin: Origin,
  release: Release,
  request?: TemplateRequest,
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
    file: observation.file ?? fileOf(observation, request),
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
export function judgeChange(change: Change, request?: TemplateRequest): { judged: Judged[]; unchecked: Unchecked[] } {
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
      void judged.push(toFinding(rule, observation, origin, release, request));
    for (const [identity, observation] of now.seen) add(observation, originOf(observation, before.seen.get(identity)));
    for (const [identity, observation] of before.seen) if (!now.seen.has(identity)) add(observation, "resolved");
    for (const observation of own.seen.values()) add(observation, "introduced");
    unchecked.push(...now.unchecked, ...own.unchecked);
  }
  return { judged, unchecked };
}
