import { createHash } from "node:crypto";
import { groupBy } from "../kube/json.ts";
import type { Finding } from "./report.ts";

/** Findings with one cause. Its id acknowledges them all. */
export interface Row {
  id: string;
  findings: [Finding, ...Finding[]];
}

export const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 8);

/** What is said, less the names that it is said of. */
const statementOf = ({ rule, severity, origin, statement, acknowledged }: Finding): string =>
  [rule, severity, origin, statement, acknowledged?.by, acknowledged?.reason].join("\n");

const subjectOf = ({ key, path, object, file }: Finding): string =>
  key ?? (path?.replace(/\[[^\]"]*\]/g, "") || (object && "a whole object") || `${file?.path}:${file?.line}`);

/** A row names only its first few objects, so these go ahead of their accessories. */
const servesUsers = ({ object }: Finding): boolean =>
  /^(Deployment|StatefulSet|DaemonSet|CronJob|Service|Ingress)$/.test(object?.kind ?? "");

/** The id that a row has in a comment which joins several releases. The gate sees one of them, and can still tell it. */
export function sharedIdOf(findings: Row["findings"]): string {
  const subjects = findings.map((finding) => [finding.object?.kind, finding.object?.name, subjectOf(finding)].join());
  return shortHash([statementOf(findings[0]), ...[...new Set(subjects)].sort()].join("\n"));
}

function idOfRow(findings: Row["findings"]): string {
  if (findings.length === 1) return findings[0].id;
  const releases = new Set(findings.map(({ release, environment }) => `${release} ${environment}`));
  if (releases.size > 1) return sharedIdOf(findings);
  const ids = findings.map(({ id }) => id);
  return shortHash(ids.sort().join());
}

/** One row for the same statement about one key in many objects, or about many keys in the same objects. */
export function rowsOf(findings: Finding[]): Row[] {
  const bySubject = groupBy(
    findings,
    (finding) => `${statementOf(finding)}\n${subjectOf(finding)}\n${finding.table ? finding.id : ""}`,
  );
  const byObjects = groupBy(bySubject.values(), (group) => {
    const [first] = group;
    const places = group.map(({ release, environment, object }) =>
      [release, environment, object?.kind, object?.name].join(),
    );
    const standsAlone = !first.key || !first.object || first.table;
    return standsAlone ? first.id : `${statementOf(first)}\n${places.join()}`;
  });
  return [...byObjects.values()].map(([first, ...others]) => {
    const all: Row["findings"] = [...first, ...others.flat()];
    all.sort((a, b) => Number(servesUsers(b)) - Number(servesUsers(a)));
    return { id: idOfRow(all), findings: all };
  });
}
