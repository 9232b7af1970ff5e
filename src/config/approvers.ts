// Who may acknowledge what.

import { code } from "../text/phrases.ts";
import { matchesAny } from "./glob.ts";
import type { AcknowledgeEntry, RepositoryConfig } from "./repository.ts";

/** What is to be acknowledged. A field is unset where it could be any, as behind an input that was not read. */
export interface Subject {
  rule?: string;
  /** Its environment and its group. */
  environments?: string[];
}

export const isTeam = (approver: string): boolean => approver.includes("/");

export function namesTeams({ acknowledge }: RepositoryConfig): boolean {
  return acknowledge.some(({ by }) => by?.some(isTeam));
}

/** The first entry that matches. Where the subject is partly unknown, each entry that could be the first. */
export function decidingEntries(entries: AcknowledgeEntry[], { rule, environments }: Subject): AcknowledgeEntry[] {
  const deciding: AcknowledgeEntry[] = [];
  for (const entry of entries) {
    if (entry.rules && rule && !matchesAny(entry.rules, rule)) continue;
    if (entry.environments && environments && !matchesAny(entry.environments, ...environments)) continue;
    deciding.push(entry);
    const isSure = (!entry.rules || rule) && (!entry.environments || environments);
    if (isSure) break;
  }
  return deciding;
}

/** Such as "`ada` or a member of `@acme/platform`, but not the pull request's author". */
export function describeApprovers({ by, author }: AcknowledgeEntry): string {
  if (by?.length === 0) return "nobody";
  const names = by?.map((name) => (isTeam(name) ? `a member of ${code(`@${name}`)}` : code(name)));
  const who = names?.join(" or ") ?? "anyone with write access";
  return author ? who : `${who}, but not the pull request's author`;
}
