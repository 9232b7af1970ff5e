import { groupBy } from "../kube/json.ts";
import { releaseKey } from "../model/release.ts";
import { scopeOf } from "../pipeline/problems.ts";
import type { Cause } from "../report/report.ts";
import { shortHash } from "../report/rows.ts";
import type { AuditItem, ReleaseAudit } from "./release-audit.ts";
import type { Ways } from "./ways-out.ts";
import { waysOut } from "./ways-out.ts";
import { causeInOwnWords } from "./wording.ts";

/** Findings with the same key are settled by one decision. */
function causeKeys(items: AuditItem[]): (item: AuditItem) => string {
  const wrongNow = items.filter(({ isCleared }) => isCleared !== undefined);
  const findingMadeBy = new Map(wrongNow.map(({ drift, finding }) => [drift, finding.id]));
  return ({ finding, drift, isCleared }) => {
    if (!drift) return [finding.rule, finding.object?.name, finding.severity, isCleared].join();
    const { writer, writerKind, source, nextDeploy, isConflict } = drift;
    const cause = drift.lost ? "values" : drift.cause;
    // An entry that makes a shadow is settled with that shadow.
    return (
      findingMadeBy.get(drift) ?? [finding.rule, cause, writer?.name, writerKind, source, nextDeploy, isConflict].join()
    );
  };
}

/** The ways out of a shadow or a collision. `ways` are those of the difference that makes it, if one does. */
function waysOutOfWrongNow({ finding, isCleared }: AuditItem, ways: Ways | undefined): Ways {
  const inChart = isCleared
    ? "The next deploy does it."
    : "The chart has it too, so only an edit of the chart ends it.";
  return {
    ...ways,
    byController: false,
    nextDeploy: isCleared ? "ends it." : "leaves it as it is.",
    chartWins: ways?.chartWins ?? { text: inChart, commands: [] },
    clusterWins: { text: finding.remedy, commands: [] },
    recommended: isCleared ? "chart" : "cluster",
    why: isCleared ? "The fix is already merged." : "The pods keep the value that they have now.",
  };
}

export function causesOf({ items, target }: ReleaseAudit): Cause[] {
  return [...groupBy(items, causeKeys(items))].map(([key, group]) => {
    const [lead] = group;
    const [first, ...others] = new Set(group.flatMap(({ drift }) => drift ?? []));
    const ways = first && waysOut([first, ...others], target);
    return causeInOwnWords(target.release, {
      id: shortHash(`${releaseKey(target.release)} ${key}`),
      ...scopeOf(target.release),
      findings: group.map(({ finding }) => finding.id),
      ...(ways && lead.isCleared === undefined ? ways : waysOutOfWrongNow(lead, ways)),
    });
  });
}
