import { LRUCache } from "lru-cache";
import { ConfigError } from "../config/document.ts";
import { type ConfigFile, loadConfig } from "../config/extends.ts";
import { CONFIG_FILES, type RepositoryConfig } from "../config/repository.ts";
import { InputError } from "../sources/errors.ts";
import { tipsOf } from "../sources/git/ask.ts";
import { PAGE_SIZE } from "./answers.ts";
import { orMissing, type RepositoryApi } from "./api.ts";
import { hasMarker } from "./comments.ts";
import { type JobOf, type JobTarget, targetOf } from "./jobs.ts";
import { auditMemorySchema, readMemory, writeMemory } from "./memory.ts";
import { auditOutcomeOf } from "./outcome.ts";
import { withinInstallation } from "./remotes.ts";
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

async function configFileOf(api: RepositoryApi): Promise<ConfigFile | undefined> {
  for (const path of CONFIG_FILES) {
    const file = (await orMissing(api.rest.repos.getContent({ ...api.name, path })))?.data;
    if (file && "content" in file) return { name: path, text: Buffer.from(file.content, "base64").toString() };
  }
  return undefined;
}

interface AuditSettings {
  audit?: RepositoryConfig["audit"];
  /** They hang on another repository too. */
  isExtending: boolean;
}

/** From the default branch. An invalid file is reported on pull requests, and schedules nothing. */
async function auditSettings({ app }: JobContext, api: RepositoryApi, place: JobTarget): Promise<AuditSettings> {
  const file = await configFileOf(api);
  let isExtending = false;
  const readExtended = async (repository: string): Promise<ConfigFile | Error> => {
    isExtending = true;
    return (await configFileOf(await withinInstallation(app, place, repository))) ?? new InputError("it has none");
  };
  try {
    const loaded = file && (await loadConfig(file, readExtended));
    return { audit: loaded?.config.audit, isExtending };
  } catch (error) {
    if (error instanceof ConfigError || error instanceof InputError) return { isExtending };
    throw error;
  }
}

const settingsByCommit = new LRUCache<string, AuditSettings>({ max: 50_000 });
/** Longer than a sweep's wait, since a new token and a missing file are charged for. */
const EXTENDED_SETTINGS_HOURS = 6;

/** GitHub charges for each "no such file", so the settings are read again only when the default branch has moved. */
async function knownAuditSettings(context: JobContext, api: RepositoryApi, place: JobTarget): Promise<AuditSettings> {
  const tip = (await tipsOf(context.app.remote(api), ["HEAD"], context.signal)).get("HEAD");
  const key = `${api.fullName} ${tip}`;
  const known = settingsByCommit.get(key);
  if (known) return known;
  const read = await auditSettings(context, api, place);
  settingsByCommit.set(key, read, { ttl: read.isExtending ? EXTENDED_SETTINGS_HOURS * HOUR * 1000 : 0 });
  return read;
}

const claimOf = ({ owner, repo }: JobTarget): string => `audit ${owner}/${repo}`;

/** Queues the audit if it is switched on and its time has come. */
export async function scheduleAudit(context: JobContext, api: RepositoryApi, place: JobTarget): Promise<void> {
  const { app, jobs, settings } = context;
  if (!(await jobs.claim(`audit-settings ${api.fullName}`, Math.min(HOUR, settings.queue.sweepSeconds * 6)))) return;
  const { enabled, everyHours = 0 } = (await knownAuditSettings(context, api, place)).audit ?? {};
  if (!enabled) return;
  const memory = readMemory((await findAuditIssue(context, api))?.body, auditMemorySchema, app.sealKey, "audit");
  const isDue = Date.now() - (memory?.ranAt ?? 0) >= everyHours * HOUR * 1000;
  if (isDue && (await jobs.claim(claimOf(place), everyHours * HOUR)))
    await jobs.add({ ...place, type: "audit" }, { ifRunning: "skip" });
}

/** Keeps the repository's one audit issue up to date, and closed while there is nothing to report. */
async function updateAuditIssue(context: JobContext, job: JobOf<"audit">): Promise<void> {
  const { app, reviewer, signal, log } = context;
  const api = await app.repository(job.installation, job);
  const { data: repository } = await api.rest.repos.get({ ...api.name });
  const settings = (await auditSettings(context, api, job)).audit;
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

/** An audit that left no trace gives its claim back, so that a later sweep tries again. */
export async function runAudit(context: JobContext, job: JobOf<"audit">): Promise<void> {
  try {
    await updateAuditIssue(context, job);
  } catch (error) {
    await context.jobs.release(claimOf(job));
    throw error;
  }
}
