import pMap from "p-map";
import { RULE_NAMES } from "../config/repository.ts";
import type { Release } from "../model/release.ts";
import { releaseKey, releaseTitle } from "../model/release.ts";
import { placementOf } from "../pipeline/placement.ts";
import { applyPolicy, withoutRepeats } from "../pipeline/policy.ts";
import { problemFrom, scopeOf } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { RELEASES_AT_ONCE, selectedReleases } from "../pipeline/run.ts";
import type { Catalog } from "../releases/catalog.ts";
import { catalogAt } from "../releases/catalog.ts";
import type { AuditReport, Finding, NotChecked, Problem } from "../report/report.ts";
import { conclude, emptyReport } from "../report/report.ts";
import { AUDIT_ONLY } from "../rules/audit-only.ts";
import type { Write } from "../sources/audit-log.ts";
import { usersBehind } from "../sources/audit-log.ts";
import { InputError } from "../sources/errors.ts";
import { code, count, listed } from "../text/phrases.ts";
import { causesOf } from "./causes.ts";
import type { Decisions } from "./plan.ts";
import { planOf } from "./plan.ts";
import type { ReleaseAudit } from "./release-audit.ts";
import { auditRelease } from "./release-audit.ts";
import { AUDIT_RULE_NAMES } from "./rules.ts";
import { unmanagedWorkloads } from "./unmanaged.ts";
import type { LocatedDrift } from "./ways-out.ts";

export interface AuditRequest {
  commit: string;
  auditLog?: string;
  plan?: Decisions;
  /** A cluster's name is a context of the reader's own kubeconfig, so commands can name it. */
  namesContexts?: boolean;
}

/** Adds to each difference the users whom the API server's audit log shows behind it. */
async function nameUsers(path: string, audits: ReleaseAudit[]): Promise<NotChecked[]> {
  const writes = new Map<LocatedDrift, Write>();
  for (const { drift } of audits.flatMap(({ items }) => items)) {
    if (drift?.writer?.time)
      writes.set(drift, { object: drift.object, manager: drift.writer.name, time: drift.writer.time });
  }
  const { users, skippedLines } = await usersBehind(path, [...writes.values()]);
  for (const [drift, write] of writes) drift.users = [...(users.get(write) ?? [])];
  if (skippedLines === 0) return [];
  return [{ what: `${count(skippedLines, "line")} of the audit log`, reason: "not valid audit events" }];
}

/** Leaves out the releases that go to another cluster than `--kube-context` names, unless that leaves none. */
async function releasesToAudit(run: Run, catalog: Catalog): Promise<{ releases: Release[]; notes: string[] }> {
  const selected = selectedReleases(run, catalog);
  const placements = await Promise.all(selected.map((release) => placementOf(run, release, catalog)));
  const elsewhere = selected.filter((_, index) => placements[index]?.goes === "elsewhere");
  if (elsewhere.length === 0 || elsewhere.length === selected.length) return { releases: selected, notes: [] };
  const titles = listed(elsewhere.map(({ id }) => code(releaseTitle(id))));
  const releases = selected.filter((release) => !elsewhere.includes(release));
  return { releases, notes: [`Left out, as deployed to another cluster: ${titles}.`] };
}

async function auditAll(
  run: Run,
  catalog: Catalog,
  releases: Release[],
  request: AuditRequest,
): Promise<{ audits: ReleaseAudit[]; errors: Problem[] }> {
  const errors: Problem[] = [];
  const auditOne = async (release: Release): Promise<ReleaseAudit[]> => {
    run.progress?.(`Auditing ${releaseTitle(release.id)}`);
    try {
      return [await auditRelease(run, catalog, release, request)];
    } catch (error) {
      errors.push(problemFrom(error, release));
      return [];
    }
  };
  const audits = (await pMap(releases, auditOne, { concurrency: RELEASES_AT_ONCE })).flat();
  if (errors.length === 0 && !audits.some(({ summary }) => summary)) {
    const reason = audits[0]?.unchecked[0]?.reason ?? "none was found";
    errors.push(problemFrom(new InputError(`no release could be audited: ${reason}`)));
  }
  return { audits, errors };
}

function policedFindings(
  audits: ReleaseAudit[],
  { config, releases }: Catalog,
): { findings: Finding[]; notes: string[] } {
  const audited = new Set(audits.flatMap(({ target, summary }) => (summary ? releaseKey(target.release) : [])));
  const found = audits.flatMap(({ items }) => items.map(({ finding }) => finding));
  const { findings, notes } = applyPolicy(found, config, {
    skipped: [...releases.values()].filter((release) => !audited.has(releaseKey(release))),
    idleRules: RULE_NAMES.filter((name) => !AUDIT_ONLY.some((rule) => rule.name === name)),
  });
  const rank = ({ rule }: Finding): number => AUDIT_RULE_NAMES.indexOf(rule);
  return { findings: findings.sort((a, b) => rank(a) - rank(b)), notes };
}

/** Compares the chart at one commit, the stored release and the live objects. One unreadable release hides no other. */
export async function audit(run: Run, request: AuditRequest): Promise<AuditReport> {
  const catalog = await catalogAt(run, request.commit);
  if (catalog.fault) throw catalog.fault;
  const chosen = await releasesToAudit(run, catalog);
  const { audits, errors } = await auditAll(run, catalog, chosen.releases, request);
  const logFaults = request.auditLog ? await nameUsers(request.auditLog, audits) : [];
  const unmanaged = await unmanagedWorkloads(audits);
  const { findings, notes } = policedFindings(audits, catalog);

  const ranks = new Map(findings.map(({ id }, index) => [id, index]));
  const rankOf = (id = ""): number => ranks.get(id) ?? 0;
  const reported = audits.map((it) => {
    const items = it.items.filter(({ finding }) => ranks.has(finding.id));
    return { ...it, items: items.sort((a, b) => rankOf(a.finding.id) - rankOf(b.finding.id)) };
  });
  const causes = reported.flatMap(causesOf).sort((a, b) => rankOf(a.findings[0]) - rankOf(b.findings[0]));
  const unchecked = audits.flatMap(({ target, unchecked }) =>
    unchecked.map((entry) => ({ ...scopeOf(target.release), ...entry })),
  );
  const report: AuditReport = {
    ...emptyReport("audit"),
    commits: { base: request.commit },
    findings,
    errors,
    notChecked: withoutRepeats([...unchecked, ...logFaults, ...unmanaged.notChecked]),
    notes: [...chosen.notes, ...notes],
    releases: audits.flatMap(({ summary }) => summary ?? []),
    causes,
    unmanaged: unmanaged.names,
    plan: request.plan && planOf(request.plan, reported, causes),
  };
  return { ...report, conclusion: conclude(report) };
}
