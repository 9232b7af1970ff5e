import PQueue from "p-queue";
import { releaseKey, releaseTitle } from "../config/release.ts";
import type { RuleName } from "../config/repository.ts";
import { at, groupBy } from "../kube/json.ts";
import { annotation, type KubeObject, titleOf } from "../kube/object.ts";
import { podOf } from "../kube/workload.ts";
import { type Cause, conclude, emptyReport, type Report, type WayOut } from "../report/report.ts";
import { shortHash } from "../report/rows.ts";
import { planFor, waysOut } from "../report/ways-out.ts";
import { RULES } from "../rules/registry.ts";
import { usersBehind, type Write } from "../sources/audit-log.ts";
import { InputError } from "../sources/errors.ts";
import { code, count, listed } from "../text/phrases.ts";
import { RELEASE_NAME } from "../upgrade/helm-marks.ts";
import type { Run } from "./engine.ts";
import { applyPolicy, withoutRepeats } from "./policy.ts";
import { problemFrom, scopeOf } from "./problems.ts";
import { type AuditItem, auditRelease, type ReleaseAudit } from "./release-audit.ts";
import { RELEASES_AT_ONCE } from "./review.ts";
import { isSelected, openSide } from "./side.ts";

export interface AuditRequest {
  commit: string;
  auditLog?: string;
  plan?: { keep: string[]; revert: string[] };
  /** A cluster's name is a context of the reader's own kubeconfig, so commands can name it. */
  namesContexts?: boolean;
}

const ORDER: RuleName[] = ["env-collision", "env-shadow", "pending-deletion", "cluster-only", "chart-only", "differs"];
const WORKLOADS = [
  ["apps/v1", "Deployment"],
  ["apps/v1", "StatefulSet"],
  ["apps/v1", "DaemonSet"],
  ["batch/v1", "CronJob"],
] as const;

function causesOf({ items, target }: ReleaseAudit): Cause[] {
  const wrongNow = new Map(
    items.filter(({ isCleared }) => isCleared !== undefined).map((item) => [item.drift, item.finding.id]),
  );
  const keyOf = ({ finding, drift, isCleared }: AuditItem): string => {
    if (!drift) return [finding.rule, finding.object?.name, finding.severity, isCleared].join();
    // An entry that makes a shadow is settled with that shadow.
    return (
      wrongNow.get(drift) ??
      [
        finding.rule,
        drift.cause,
        drift.writer?.name,
        drift.writerKind,
        drift.source,
        drift.nextDeploy,
        drift.isConflict,
      ].join()
    );
  };
  return [...groupBy(items, keyOf)].map(([key, group]): Cause => {
    const [{ finding, isCleared }] = group;
    const [first, ...others] = new Set(group.flatMap(({ drift }) => drift ?? []));
    const identity = {
      id: shortHash(`${releaseKey(target.release)} ${key}`),
      ...scopeOf(target.release),
      findings: group.map((item) => item.finding.id),
    };
    if (first && isCleared === undefined) return { ...identity, ...waysOut([first, ...others], target) };
    const ways = first && waysOut([first, ...others], target);
    const clusterWins: WayOut = { text: finding.remedy, commands: [] };
    const chartWins = ways?.chartWins ?? {
      text: isCleared ? "The next deploy does it." : "The chart has it too, so only an edit of the chart ends it.",
      commands: [],
    };
    const why = isCleared ? "The fix is already merged." : "The pods keep the value that they have now.";
    const nextDeploy = isCleared ? "ends it." : "leaves it as it is.";
    return {
      ...identity,
      ...ways,
      byController: false,
      nextDeploy,
      chartWins,
      clusterWins,
      recommended: isCleared ? "chart" : "cluster",
      why,
    };
  });
}

async function nameUsers(path: string, audits: ReleaseAudit[], report: Report): Promise<void> {
  const writes = new Map(
    audits
      .flatMap(({ items }) => items)
      .flatMap(({ drift }) =>
        drift?.writer?.time
          ? [
              [
                drift,
                { object: drift.object, manager: drift.writer.name, time: drift.writer.time } satisfies Write,
              ] as const,
            ]
          : [],
      ),
  );
  const { users, skippedLines } = await usersBehind(path, [...writes.values()]);
  for (const [drift, write] of writes) drift.users = [...(users.get(write) ?? [])];
  if (skippedLines > 0)
    report.notChecked.push({
      what: `${count(skippedLines, "line")} of the audit log`,
      reason: "not valid audit events",
    });
}

async function unmanagedWorkloads(audits: ReleaseAudit[], report: Report): Promise<string[]> {
  const managed = new Set(audits.flatMap(({ storedIds = [] }) => storedIds));
  const workloadsNear = async ({
    cluster,
    liveFile,
    summary,
    target: { release },
  }: ReleaseAudit): Promise<KubeObject[]> => {
    const skip = (reason: string): [] => {
      report.notChecked.push({ what: `other workloads in ${code(release.namespace)}`, reason });
      return [];
    };
    if (!cluster) return liveFile?.filter(podOf) ?? (summary ? skip("a snapshot holds only its own release") : []);
    const lists = WORKLOADS.map(([apiVersion, kind]) =>
      cluster.list(apiVersion, kind, release.namespace).catch((error: unknown) => skip(problemFrom(error).message)),
    );
    return (await Promise.all(lists)).flat();
  };
  const strays = (await Promise.all(audits.map(workloadsNear)))
    .flat()
    .filter(
      (object) =>
        !managed.has(object.id) &&
        !annotation(object, RELEASE_NAME) &&
        !annotation(object, "helm.sh/hook") &&
        !at(object.body, "metadata", "ownerReferences"),
    );
  return [...new Set(strays.map((object) => `${object.namespace}/${titleOf(object)}`))].sort();
}

function plan({ keep, revert }: NonNullable<AuditRequest["plan"]>, audits: ReleaseAudit[], causes: Cause[]): WayOut[] {
  const known = new Set(causes.flatMap(({ id, findings }) => [id, ...findings]));
  const unknown = [...keep, ...revert].filter((id) => !known.has(id));
  if (unknown.length > 0) throw new InputError(`this audit has no finding ${listed(unknown.map(code))}`);
  const [kept, reverted] = [keep, revert].map(
    (ids) => new Set(ids.flatMap((id) => causes.find((cause) => cause.id === id)?.findings ?? id)),
  );
  const steps = audits.flatMap(({ items, target }) => {
    const chosen = (ids: Set<string> | undefined): AuditItem[] => items.filter(({ finding }) => ids?.has(finding.id));
    const [keeping = [], reverting = []] = [kept, reverted].map((ids) => [
      ...new Set(chosen(ids).flatMap(({ drift }) => drift ?? [])),
    ]);
    if (keeping.some((drift) => reverting.includes(drift)))
      throw new InputError("one difference cannot be both kept and reverted");
    const undecided = items.flatMap(({ drift }) =>
      drift && !keeping.includes(drift) && !reverting.includes(drift) ? drift : [],
    );
    const inChart = [...chosen(kept), ...chosen(reverted)]
      .filter(({ drift }) => !drift)
      .map(({ finding }) => ({ text: `${finding.message} ${finding.remedy}`, commands: [] }));
    return [...inChart, ...planFor(keeping, reverting, undecided, target)];
  });
  return [...steps, { text: "Audit again.", commands: [] }];
}

/** Compares the chart at one commit, the stored release and the live objects. One unreadable release hides no other. */
export async function audit(run: Run, request: AuditRequest): Promise<Report> {
  const report: Report = { ...emptyReport("audit"), commits: { base: request.commit } };
  const side = await openSide(run, request.commit);
  if (side.fault) throw side.fault;
  const all = [...side.releases.values()];
  const releases = all.filter((release) => isSelected(run, release));
  const auditOne = async (release: (typeof all)[number]): Promise<ReleaseAudit[]> => {
    run.progress?.(`Auditing ${releaseTitle(release)}`);
    try {
      return [await auditRelease(run, side, release, request.namesContexts ?? false)];
    } catch (error) {
      report.errors.push(problemFrom(error, release));
      return [];
    }
  };
  const queue = new PQueue({ concurrency: RELEASES_AT_ONCE });
  const audits = (
    await queue.addAll(
      releases.map((release) => () => auditOne(release)),
      { throwOnTimeout: true },
    )
  ).flat();
  report.releases = audits.flatMap(({ summary }) => summary ?? []);
  if (report.releases.length + report.errors.length === 0) {
    report.errors.push(
      problemFrom(
        new InputError(`no release could be audited: ${audits[0]?.unchecked[0]?.reason ?? "none was found"}`),
      ),
    );
  }
  if (request.auditLog) await nameUsers(request.auditLog, audits, report);
  report.unmanaged = await unmanagedWorkloads(audits, report);

  const { findings, notes } = applyPolicy(
    audits.flatMap(({ items }) => items.map(({ finding }) => finding)),
    side.config,
    {
      skipped: all.filter(
        (release) =>
          !audits.some(({ target, summary }) => summary && releaseKey(target.release) === releaseKey(release)),
      ),
      idleRules: RULES.filter((rule) => !rule.describe || rule.check).map(({ name }) => name),
    },
  );
  findings.sort((a, b) => ORDER.indexOf(a.rule) - ORDER.indexOf(b.rule));
  const rank = new Map(findings.map(({ id }, index) => [id, index]));
  const rankOf = (id = ""): number => rank.get(id) ?? 0;
  const reported = audits.map((it) => ({
    ...it,
    items: it.items
      .filter(({ finding }) => rank.has(finding.id))
      .sort((a, b) => rankOf(a.finding.id) - rankOf(b.finding.id)),
  }));
  const causes = reported.flatMap(causesOf).sort((a, b) => rankOf(a.findings[0]) - rankOf(b.findings[0]));
  const unchecked = audits.flatMap(({ target, unchecked: entries }) =>
    entries.map((entry) => ({ ...scopeOf(target.release), ...entry })),
  );
  Object.assign(report, { findings, notes, causes, notChecked: withoutRepeats([...unchecked, ...report.notChecked]) });
  return { ...report, conclusion: conclude(report), plan: request.plan && plan(request.plan, reported, causes) };
}
