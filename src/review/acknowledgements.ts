// Weighs each acknowledgement against the base branch's policy, on every run.

import type { Subject } from "../config/approvers.ts";
import { decidingEntries, describeApprovers, isTeam } from "../config/approvers.ts";
import type { AcknowledgeEntry } from "../config/repository.ts";
import { groupOfRelease } from "../model/release.ts";
import type { Judged } from "../pipeline/findings.ts";
import type { Pair } from "../releases/pairing.ts";
import type { Acknowledgeable, Acknowledgement, ReviewReport, Scope } from "../report/report.ts";
import { shortHash } from "../report/rows.ts";
import type { Comparison } from "./comparison.ts";
import { releaseOnBase } from "./comparison.ts";

export interface Given extends Acknowledgement {
  isByAuthor?: boolean;
}

/** `hidden` means that the App may not see the members of teams. */
export type Membership = "member" | "none" | "hidden";

/** What a front door that takes `/drift ack` knows. */
export interface Acknowledgements {
  /** Where several people gave one, the newest comes first. */
  acknowledgementOf?(id: string, fingerprint: string): Given | Given[] | undefined;
  /** `team` is `organization/slug`. */
  membershipOf?(team: string, login: string): Promise<Membership>;
}

const NEEDS_PERMISSION =
  "the App cannot see who is in a team without the organization permission Members (`members: read`)";
const MEND_FIRST = "nobody, until a pull request that changes nothing else has mended the policy";

/** Undefined where the entry lets them. */
async function objectionTo(
  { by, isByAuthor }: Given,
  entry: AcknowledgeEntry,
  source: Acknowledgements,
): Promise<string | undefined> {
  if (isByAuthor && !entry.author) return "they are the pull request's author";
  if (!entry.by || entry.by.some((name) => name.toLowerCase() === by.toLowerCase())) return undefined;
  const memberships = await Promise.all(entry.by.filter(isTeam).map((team) => source.membershipOf?.(team, by)));
  if (memberships.includes("member")) return undefined;
  return memberships.includes("hidden") ? NEEDS_PERMISSION : "the policy does not name them";
}

type Standing = Omit<Acknowledgeable, "id">;

/** Each deciding entry needs one acknowledgement that it allows. */
async function weigh(given: Given[], entries: AcknowledgeEntry[], source: Acknowledgements): Promise<Standing> {
  const unmet = new Set(entries);
  const refused = new Map<string, string>();
  for (const it of given) {
    const objections = await Promise.all(entries.map((entry) => objectionTo(it, entry, source)));
    const met = entries.filter((_, index) => objections[index] === undefined);
    for (const entry of met) unmet.delete(entry);
    if (unmet.size === 0) return { acknowledged: { by: it.by, reason: it.reason } };
    if (met.length === 0) refused.set(it.by, objections[0] ?? "");
  }
  const approvers = [...new Set([...unmet].map(describeApprovers))].join("; and also ");
  return {
    approvers: approvers || undefined,
    refused: refused.size > 0 ? [...refused].map(([by, why]) => ({ by, why })) : undefined,
  };
}

function refuseAll(given: Given[]): Standing {
  const refused = given.map(({ by }) => ({ by, why: "the policy that says who may cannot be read" }));
  return { approvers: MEND_FIRST, refused };
}

function environmentsOf(scope: Scope, comparison: Comparison, pairs: Pair[]): Subject["environments"] {
  if (scope.release === undefined) return undefined;
  const release = releaseOnBase(scope, comparison, pairs);
  const names = release ? [release.id.environment, groupOfRelease(release)] : [scope.environment];
  return names.map((name) => name ?? "");
}

/** A broken file that cannot have named approvers leaves it to anyone with write access. */
async function areApproversUnknown({ policy }: Comparison): Promise<boolean> {
  const { isConfigRead, configFile = "", tree } = policy;
  if (isConfigRead) return false;
  const { texts } = await tree.textsAtHand([configFile]);
  return /^[^#\n]*\b(acknowledge|extends)\b/m.test(texts.get(configFile) ?? "");
}

/** What `unread: block` makes of the unread files: one thing to acknowledge. */
export function unreadBlockOf({ policy }: Comparison, unread: ReviewReport["unread"]): Acknowledgeable | undefined {
  return policy.config.unread === "block" && unread.length > 0 ? { id: shortHash("unread") } : undefined;
}

function fingerprintsOf(report: ReviewReport, judged: Judged[], { head }: Comparison): Map<string, string> {
  const fingerprints = new Map(judged.map(({ finding, fingerprint }) => [finding.id, fingerprint]));
  for (const { id, message } of report.errors) fingerprints.set(id, message);
  const unread = report.unread.map(({ path }) => [path, head.tree.entry(path)?.id]);
  if (report.unreadBlock) fingerprints.set(report.unreadBlock.id, JSON.stringify(unread));
  return fingerprints;
}

/** Marks what is acknowledged in the report, and gives the fingerprint of all that can be. */
export async function acknowledge(
  report: ReviewReport,
  { judged, comparison, pairs }: { judged: Judged[]; comparison: Comparison; pairs: Pair[] },
  source: Acknowledgements,
): Promise<Map<string, string>> {
  const fingerprints = fingerprintsOf(report, judged, comparison);
  if (!source.acknowledgementOf) return fingerprints;
  const former = new Map(judged.map(({ finding, formerFingerprint }) => [finding.id, formerFingerprint]));
  const isUnknown = await areApproversUnknown(comparison);
  const items: (Acknowledgeable & Scope & { rule?: string })[] = [
    ...report.findings.filter(({ origin }) => origin === "introduced"),
    ...report.errors,
    ...(report.unreadBlock ? [report.unreadBlock] : []),
  ];
  for (const item of items) {
    const accepted = [fingerprints.get(item.id), former.get(item.id)].filter((it) => it !== undefined);
    const given = accepted.flatMap((fingerprint) => source.acknowledgementOf?.(item.id, fingerprint) ?? []);
    const subject = { rule: item.rule, environments: environmentsOf(item, comparison, pairs) };
    const entries = decidingEntries(comparison.policy.config.acknowledge, subject);
    Object.assign(item, isUnknown ? refuseAll(given) : await weigh(given, entries, source));
  }
  return fingerprints;
}
