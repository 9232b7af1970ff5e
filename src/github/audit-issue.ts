import { LRUCache } from "lru-cache";
import { ConfigError } from "../config/document.ts";
import { CONFIG_FILES, parseRepositoryConfig, type RepositoryConfig } from "../config/repository.ts";
import { tipsOf } from "../sources/git/ask.ts";
import { PAGE_SIZE } from "./answers.ts";
import { orMissing, type RepositoryApi } from "./api.ts";
import { hasMarker } from "./comments.ts";
import { type JobOf, type JobTarget, targetOf } from "./jobs.ts";
import { auditMemorySchema, readMemory, writeMemory } from "./memory.ts";
import { auditOutcomeOf } from "./outcome.ts";
import { faultReport, type JobContext } from "./reviewer.ts";

const MARKER = "<!-- chart-drift-audit -->";
const TITLE = "Chart Drift audit";
const HOUR = 3600;

interface Issue {
  number: number;
  body: string;
}

export async function findAuditIssue({ app }: JobContext, api: RepositoryApi): Promise<Issue | undefined> {
  const creator = await app.login();
  const issues = await api.octokit.paginate(api.rest.issues.listForRepo, {
    ...api.name,
    creator,
    state: "all",
    direction: "asc",
    per_page: PAGE_SIZE,
  });
  const issue = issues.find(({ user, body }) => user?.login === creator && hasMarker(body ?? "", MARKER));
  return issue && { number: issue.number, body: issue.body ?? "" };
}

/** From the default branch. An invalid file is reported on pull requests, and schedules nothing. */
async function auditSettings(api: RepositoryApi): Promise<RepositoryConfig["audit"] | undefined> {
  for (const path of CONFIG_FILES) {
    const file = (await orMissing(api.rest.repos.getContent({ ...api.name, path })))?.data;
    try {
      if (file && "content" in file)
        return parseRepositoryConfig(Buffer.from(file.content, "base64").toString(), path).audit;
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
    }
  }
  return undefined;
}

const settingsByCommit = new LRUCache<string, { audit?: RepositoryConfig["audit"] }>({ max: 50_000 });

/** GitHub charges for each "no such file", so the settings are read again only when the default branch has moved. */
async function knownAuditSettings({ app, signal }: JobContext, api: RepositoryApi): ReturnType<typeof auditSettings> {
  const tip = (await tipsOf(app.remote(api), ["HEAD"], signal)).get("HEAD");
  const key = `${api.fullName} ${tip}`;
  const known = settingsByCommit.get(key) ?? { audit: await auditSettings(api) };
  settingsByCommit.set(key, known);
  return known.audit;
}

/** Queues the audit if it is switched on and its time has come. */
export async function scheduleAudit(context: JobContext, api: RepositoryApi, place: JobTarget): Promise<void> {
  const { app, jobs, settings } = context;
  if (!(await jobs.claim(`audit-settings ${api.fullName}`, Math.min(HOUR, settings.queue.sweepSeconds * 6)))) return;
  const { enabled, everyHours = 0 } = (await knownAuditSettings(context, api)) ?? {};
  if (!enabled) return;
  const memory = readMemory((await findAuditIssue(context, api))?.body, auditMemorySchema, app.sealKey, "audit");
  const isDue = Date.now() - (memory?.ranAt ?? 0) >= everyHours * HOUR * 1000;
  if (isDue && (await jobs.claim(`audit ${api.fullName}`, everyHours * HOUR)))
    await jobs.add({ ...place, type: "audit" }, { ifRunning: "skip" });
}

/** Keeps the repository's one audit issue up to date, and closed while there is nothing to report. */
export async function runAudit(context: JobContext, job: JobOf<"audit">): Promise<void> {
  const { app, reviewer, signal, log } = context;
  const api = await app.repository(job.installation, job);
  const { data: repository } = await api.rest.repos.get({ ...api.name });
  const settings = await auditSettings(api);
  if (!repository.private && !settings?.allowPublic)
    return log.warn("the audit is refused: the repository is public, and `audit.allowPublic` is not set");

  const previous = readMemory(
    (await findAuditIssue(context, api))?.body,
    auditMemorySchema,
    app.sealKey,
    "audit",
  )?.findings;
  const task = { remote: app.remote(api), place: targetOf(job), branch: repository.default_branch, previous };
  const outcome = await reviewer.audit(task, signal).catch((error: unknown) => {
    signal.throwIfAborted();
    return auditOutcomeOf(faultReport("audit", error), previous);
  });
  const body = `${MARKER}\n${outcome.body}\n${writeMemory({ version: 1, ranAt: Date.now(), findings: outcome.findings }, app.sealKey, "audit")}`;
  await api.write(async (rest) => {
    const issue = await findAuditIssue(context, api);
    if (issue)
      await rest.issues.update({
        ...api.name,
        issue_number: issue.number,
        body,
        state: outcome.isClean ? "closed" : "open",
      });
    else if (!outcome.isClean) await rest.issues.create({ ...api.name, title: TITLE, body });
  });
}
