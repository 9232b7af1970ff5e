// GitHub never retries a webhook, a process can die, and a job can fail. The sweep finds whatever was left undone.

import pMap from "p-map";
import { groupBy } from "../kube/json.ts";
import { PAGE_SIZE } from "./answers.ts";
import { describeFault, type RepositoryApi } from "./api.ts";
import { scheduleAudit } from "./audit-issue.ts";
import { Check } from "./check-run.ts";
import { Inspection, isRetryDue } from "./inspection.ts";
import type { JobOf, JobTarget } from "./jobs.ts";
import { targetOf } from "./jobs.ts";
import { queueBranches } from "./merge-group.ts";
import { awaitingPulls } from "./merged.ts";
import { openPulls } from "./pull-request.ts";
import { redeliverFailed } from "./redeliver.ts";
import type { JobContext } from "./reviewer.ts";
import { faultMessage } from "./reviewer.ts";

/** So many share one job, and one token. */
const REPOSITORIES_A_JOB = 50;
const REPOSITORIES_AT_ONCE = 4;

async function sweepInstallation({ app, jobs }: JobContext, installation: number, isFirst: boolean): Promise<void> {
  const api = await app.repository(installation, undefined);
  if (api.isBudgetLow) return;
  const all = await api.octokit.paginate(api.rest.apps.listReposAccessibleToInstallation, { per_page: PAGE_SIZE });
  const active = all.filter(({ archived }) => !archived).sort((a, b) => a.id - b.id);
  for (const [owner, repositories] of groupBy(active, (repository) => repository.owner.login)) {
    while (repositories.length > 0) {
      const [repo = "", ...others] = repositories.splice(0, REPOSITORIES_A_JOB).map(({ name }) => name);
      const job = { version: 1, type: "sweep-repository", installation, owner, repo, others, isFirst } as const;
      await jobs.add(job, { ifRunning: "skip" });
    }
  }
}

export async function sweep(context: JobContext, { isFirst }: JobOf<"sweep">): Promise<void> {
  const { app, log } = context;
  const warn = (what: string) => (error: unknown) => log.warn({ fault: describeFault(error) }, what);
  const installations = await app.call(({ paginate, rest }) =>
    paginate(rest.apps.listInstallations, { per_page: PAGE_SIZE }),
  );
  for (const { id } of installations.filter(({ suspended_at }) => !suspended_at))
    await sweepInstallation(context, id, isFirst).catch(warn("an installation could not be swept"));
  await redeliverFailed(app).catch(warn("failed deliveries could not be redelivered"));
}

async function sweepOne(context: JobContext, api: RepositoryApi, place: JobTarget): Promise<void> {
  const { app, jobs, settings } = context;
  const pulls = await openPulls(api);
  for await (const { number } of new Inspection(context, api, place).outdated(pulls))
    await jobs.add({ ...place, type: "pull", number }, { ifRunning: "skip" });

  for (const { headRef, headSha, baseSha } of pulls.length > 0 ? await queueBranches(api) : []) {
    const check = new Check(api, app, headSha, { baseSha });
    const run = await check.latest();
    const record = check.recordOf(run);
    if (!run?.isFinished || (record && isRetryDue(record, settings.queue.sweepSeconds)))
      await jobs.add({ ...place, type: "merge-group", headRef, headSha, baseSha }, { ifRunning: "skip" });
  }
  if ((await awaitingPulls(context, api)).length > 0)
    await jobs.add({ ...place, type: "merged" }, { ifRunning: "skip" });
  await scheduleAudit(context, api, place);
}

export async function sweepRepository(context: JobContext, job: JobOf<"sweep-repository">): Promise<void> {
  const { app, signal, log } = context;
  const names = [job.repo, ...(job.others ?? [])];
  const look = async (repo: string): Promise<void> => {
    signal.throwIfAborted();
    const place = { ...targetOf(job), repo };
    const api = await app.repository(job.installation, place, names);
    if (api.isBudgetLow) return;
    await sweepOne(context, api, place).catch((error: unknown) => {
      signal.throwIfAborted();
      log.warn({ fault: faultMessage(error), repository: api.fullName }, "a repository could not be swept");
    });
  };
  await pMap(names, look, { concurrency: REPOSITORIES_AT_ONCE });
}
