// Turns the refusals and deferrals that the extractors found into findings. Base's own give the origin.

import type { Deferral, DefinitionRefusal } from "../model/obstacles.ts";
import type { Release } from "../model/release.ts";
import { releaseKey } from "../model/release.ts";
import type { Judged } from "../pipeline/findings.ts";
import { scopeOf } from "../pipeline/problems.ts";
import { isWithin } from "../releases/accounting/unmodelled.ts";
import type { Catalog } from "../releases/catalog.ts";
import type { Pair } from "../releases/pairing.ts";
import type { Origin } from "../report/report.ts";
import { shortHash } from "../report/rows.ts";
import { definitionRefused, observeRefusal } from "../rules/definition-refused.ts";
import { notDeployed, observeDeferral } from "../rules/not-deployed.ts";
import type { Observation, Rule } from "../rules/rule.ts";
import type { Comparison } from "./comparison.ts";

function judged(rule: Rule, observation: Observation, origin: Origin, release?: Release): Judged {
  const { severity, message, remedy, atDeploy, file, statement = [] } = observation;
  const id = shortHash(JSON.stringify([release && releaseKey(release), rule.name, file?.path, message]));
  const scope = release && scopeOf(release);
  return {
    finding: {
      id,
      rule: rule.name,
      severity,
      origin,
      ...scope,
      statement: statement.join(),
      message,
      remedy,
      atDeploy,
      file,
    },
    fingerprint: `${id} ${severity}`,
  };
}

/** Lines move and files are renamed, and it is still the same obstacle. */
function isSame(before: Deferral, now: Deferral, head: Catalog): boolean {
  return before.reason === now.reason && (before.file === now.file || !head.tree.find(before.file));
}

function judgeRefusal(now: DefinitionRefusal, onBase: DefinitionRefusal[], head: Catalog, release?: Release): Judged {
  const wasSo = onBase.some((before) => isSame(before, now, head) && (before.isCertain || !now.isCertain));
  const isCertain = now.isCertain && !release?.source.definition.isGuessed;
  return judged(definitionRefused, observeRefusal({ ...now, isCertain }), wasSo ? "existing" : "introduced", release);
}

const isIntroduced = ({ finding }: Judged): boolean => finding.origin === "introduced";

function ofRelease({ base, head }: Comparison, { head: release, isTouched }: Pair): Judged[] {
  const before = base.releases.get(releaseKey(release))?.source;
  const { refusals = [], deferrals = [] } = release.source;
  const refusedOnBase = [...base.refusals, ...(before?.refusals ?? [])];
  const refused = refusals.map((refusal) => judgeRefusal(refusal, refusedOnBase, head, release));
  const deferred = deferrals.map((deferral) => {
    const isNew = !before?.deferrals?.some((it) => isSame(it, deferral, head));
    return judged(notDeployed, observeDeferral(deferral, isNew), isNew ? "introduced" : "existing", release);
  });
  return [...refused, ...deferred].filter((it) => isTouched || isIntroduced(it));
}

/** An old refusal is told only to a change that it holds up. */
function ofCommit({ base, head }: Comparison, pairs: Pair[]): Judged[] {
  const disproved = new Set(base.refusals.flatMap(({ assumes }) => assumes ?? []));
  const refusals = head.refusals.filter(({ assumes = "" }) => !disproved.has(assumes));
  if (refusals.length === 0) return [];
  const touched = pairs.flatMap((pair) => (pair.isTouched ? pair.head : []));
  const changed = head.tree.changedSince(base.tree);
  const holdsUpChange = ({ file, lineage = [], environment }: DefinitionRefusal): boolean => {
    const isHeld = ({ id, inputs }: Release): boolean =>
      inputs.includes(file) && (environment === undefined || environment === id.environment);
    if (touched.some(isHeld)) return true;
    if (environment !== undefined) return changed.includes(file);
    const held = head.unfollowed.flatMap(({ path, inputs }) => (path === file ? inputs : []));
    return changed.some((path) => isWithin([file, ...lineage.slice(-1), ...held], path));
  };
  return refusals.flatMap((refusal) => {
    const result = judgeRefusal(refusal, base.refusals, head);
    return isIntroduced(result) || holdsUpChange(refusal) ? result : [];
  });
}

/** `pairs` are all that the run selects, touched or not. */
export function judgeObstacles(comparison: Comparison, pairs: Pair[]): Judged[] {
  const current = pairs.filter(({ isFormer }) => !isFormer);
  return [...ofCommit(comparison, current), ...current.flatMap((pair) => ofRelease(comparison, pair))];
}
