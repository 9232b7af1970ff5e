import { createHash } from "node:crypto";
import { idOf } from "../kube/object.ts";
import { formatPath } from "../kube/path.ts";
import { isOfManifests } from "../model/manifests.ts";
import type { Release } from "../model/release.ts";
import { releaseKey } from "../model/release.ts";
import { withNamedStandIns } from "../model/stand-in.ts";
import type { Unchecked } from "../model/unchecked.ts";
import { fileOf } from "../producers/annotate.ts";
import type { Sources } from "../producers/output.ts";
import type { Finding, Origin } from "../report/report.ts";
import { shortHash } from "../report/rows.ts";
import type { Change } from "../rules/model/change.ts";
import { remedyForUser } from "../rules/model/fetched-chart.ts";
import { withoutChartWords } from "../rules/model/without-chart.ts";
import { RULES } from "../rules/registry.ts";
import type { Observation, Results, Rule, Severity } from "../rules/rule.ts";
import { scopeOf } from "./problems.ts";

/** A finding, with what makes it this one and no worse. The fingerprint can hold hashes of values: never print it. */
export interface Judged {
  finding: Finding;
  fingerprint: string;
  formerFingerprint?: string;
}

export const SEVERITIES: Severity[] = ["error", "warning", "notice"];

const identityOf = (rule: Rule, { object, path = [], key, variant }: Observation): string =>
  JSON.stringify([rule.name, object && idOf(object), formatPath(path), object ? "" : key, variant]);

export function toFinding(
  rule: Rule,
  observation: Observation,
  origin: Origin,
  release: Release,
  sources?: Sources,
): Judged {
  const { object, path = [], key, writer, severity, message, remedy, table, fingerprint, measure } = observation;
  const { statement = [], needsNoFix } = observation;
  const identity = `${releaseKey(release)} ${identityOf(rule, observation)}`;
  const isOfChart = rule.name === "render-fails" || !isOfManifests(release, object?.source);
  const worded = isOfChart ? String : withoutChartWords;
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
    statement: statement.join(),
    message: worded(withNamedStandIns(message)),
    remedy: worded(remedy),
    needsNoFix,
    atDeploy: observation.atDeploy ?? (severity === "error" ? rule.errorsMean : undefined),
    file: observation.file ?? fileOf(observation, sources),
    table,
  };
  const sealed = (text: string | undefined): string =>
    createHash("sha256")
      .update(JSON.stringify([identity, severity, text, measure]))
      .digest("hex");
  const { formerFingerprint } = observation;
  return {
    finding,
    fingerprint: sealed(fingerprint),
    formerFingerprint: formerFingerprint && sealed(formerFingerprint),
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

function remedyFor(observation: Observation, origin: Origin, { release, inputs }: Change, sources?: Sources): string {
  const { object, remedy, severity } = observation;
  const isFetched = object ? sources?.isFetched?.(object) : release.source.chart.kind === "remote";
  if (!isFetched) return remedy;
  // The outermost chart that is fetched is the one whose version the repository states.
  const moved = inputs?.charts.findLast(
    ({ home }) => (object?.source ?? `${home}/`).startsWith(`${home}/`) && sources?.isFetched?.({ source: `${home}/` }),
  );
  const isToBlame = origin === "introduced" && severity !== "notice";
  return remedyForUser(remedy, isToBlame ? moved?.from : undefined, object !== undefined);
}

/** Runs every rule on the upgrades to base and to head, and works out each finding's origin. */
export function judgeChange(change: Change, sources?: Sources): { judged: Judged[]; unchecked: Unchecked[] } {
  const { release, head } = change;
  const judged: Judged[] = [];
  const unchecked: Unchecked[] = [];
  for (const rule of RULES) {
    const onHead = sortResults(rule, head && rule.check?.(head));
    const onBase = sortResults(rule, head?.baseline && rule.check?.(head.baseline));
    const onChange = sortResults(rule, rule.review?.(change));
    const add = (observation: Observation, origin: Origin): void => {
      const remedy = remedyFor(observation, origin, change, sources);
      judged.push(toFinding(rule, { ...observation, remedy }, origin, release, sources));
    };
    for (const [identity, observation] of onHead.seen)
      add(observation, originOf(observation, onBase.seen.get(identity)));
    for (const [identity, observation] of onBase.seen) {
      if (!onHead.seen.has(identity)) add(observation, "resolved");
    }
    for (const observation of onChange.seen.values()) add(observation, "introduced");
    unchecked.push(...onHead.unchecked, ...onChange.unchecked);
  }
  return { judged, unchecked };
}
