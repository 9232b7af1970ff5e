import type { Acknowledgement, ReviewReport } from "../report/report.ts";
import { blocks } from "../report/report.ts";
import { rowsOf, sharedIdOf } from "../report/rows.ts";
import { code } from "../text/phrases.ts";

const BY_FLAG: Acknowledgement = { by: "--accept", reason: "the deploy job names its id" };

/** An id names a finding, an error or, as in the comment, a row of findings. */
export function accept(ids: string[], report: ReviewReport): ReviewReport {
  const rows = rowsOf(report.findings).flatMap((row) => [row, { ...row, id: sharedIdOf(row.findings) }]);
  const inRows = rows.flatMap(({ id, findings }) => (ids.includes(id) ? findings : []));
  const accepted = new Set([...ids, ...inRows.map(({ id }) => id)]);
  const marked = <Item extends { id: string }>(item: Item): Item =>
    accepted.has(item.id) ? { ...item, acknowledged: BY_FLAG } : item;
  const known = new Set([...rows, ...report.findings, ...report.errors].map(({ id }) => id));
  const idle = ids.filter((id) => !known.has(id)).map((id) => `${code(`--accept ${id}`)} matches no finding.`);
  return {
    ...report,
    findings: report.findings.map(marked),
    errors: report.errors.map(marked),
    notes: [...report.notes, ...idle],
  };
}

/** For people: each row that blocks says how to let it through. */
export function withAcceptHints(report: ReviewReport): ReviewReport {
  const rowIds = new Map(rowsOf(report.findings).flatMap(({ id, findings }) => findings.map((it) => [it, id])));
  const findings = report.findings.map((finding) => {
    if (!blocks(finding)) return finding;
    return { ...finding, remedy: `${finding.remedy} To deploy anyway: ${code(`--accept ${rowIds.get(finding)}`)}` };
  });
  return { ...report, findings };
}
