import type { Cause, WayOut } from "../report/report.ts";
import { InputError } from "../sources/errors.ts";
import { code, listed } from "../text/phrases.ts";
import type { AuditItem, ReleaseAudit } from "./release-audit.ts";
import type { LocatedDrift } from "./ways-out.ts";
import { planFor } from "./ways-out.ts";
import { wayInOwnWords } from "./wording.ts";

/** The ids of findings or causes for which the cluster, or the chart, wins. */
export interface Decisions {
  keep: string[];
  revert: string[];
}

function stepsFor({ items, target }: ReleaseAudit, kept: Set<string>, reverted: Set<string>): WayOut[] {
  const chosen = (ids: Set<string>): AuditItem[] => items.filter(({ finding }) => ids.has(finding.id));
  const driftsOf = (some: AuditItem[]): LocatedDrift[] => [...new Set(some.flatMap(({ drift }) => drift ?? []))];
  const keeping = driftsOf(chosen(kept));
  const reverting = driftsOf(chosen(reverted));
  if (keeping.some((drift) => reverting.includes(drift)))
    throw new InputError("one difference cannot be both kept and reverted");
  const undecided = driftsOf(items).filter((drift) => !keeping.includes(drift) && !reverting.includes(drift));
  const inChart = [...chosen(kept), ...chosen(reverted)]
    .filter(({ drift }) => !drift)
    .map(({ finding }) => ({ text: `${finding.message} ${finding.remedy}`, commands: [] }));
  const steps = [...inChart, ...planFor(keeping, reverting, undecided, target)];
  return steps.map((step) => wayInOwnWords(target.release, step));
}

export function planOf({ keep, revert }: Decisions, audits: ReleaseAudit[], causes: Cause[]): WayOut[] {
  const known = new Set(causes.flatMap(({ id, findings }) => [id, ...findings]));
  const unknown = [...keep, ...revert].filter((id) => !known.has(id));
  if (unknown.length > 0) throw new InputError(`this audit has no finding ${listed(unknown.map(code))}`);
  const findingsOf = (ids: string[]): Set<string> =>
    new Set(ids.flatMap((id) => causes.find((cause) => cause.id === id)?.findings ?? id));
  const steps = audits.flatMap((audit) => stepsFor(audit, findingsOf(keep), findingsOf(revert)));
  return [...steps, { text: "Audit again.", commands: [] }];
}
