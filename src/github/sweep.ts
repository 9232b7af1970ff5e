// GitHub never retries a webhook, and a process can die. The sweep finds whatever was left undone.
import { text } from "node:stream/consumers";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import { allPages, describeFault, type RepositoryApi } from "./api.ts";
import { scheduleAudit } from "./audit-issue.ts";
import { Check } from "./check-run.ts";
import { type JobOf, targetOf } from "./jobs.ts";
import { queueBranches } from "./merge-group.ts";
import { conversationOf, openPulls, type Pull } from "./pull-request.ts";
import type { JobContext } from "./reviewer.ts";

const MOST_DELIVERY_PAGES = 10;
const MOST_DELIVERY_ATTEMPTS = 3;
const deliveriesSchema = z.array(z.object({ id: z.string(), guid: z.string(), status_code: z.number() }));

/** Pull requests that were found in order, and have not changed since. */
const settled = new LRUCache<string, true>({ max: 50_000 });

async function redeliverFailed({ app }: JobContext): Promise<void> {
  const attempts = new Map<string, z.infer<typeof deliveriesSchema>>();
  let cursor: string | undefined;
  for (let page = 0; page < MOST_DELIVERY_PAGES && (page === 0 || cursor); page++) {
    const query = { per_page: 100, cursor, request: { parseSuccessResponseBody: false } };
    const { data, headers } = await app.call((octokit) => octokit.request("GET /app/hook/deliveries", query));
    // The ids are too large for a JavaScript number.
    const body = (await text(z.instanceof(ReadableStream).parse(data))).replace(/("id":\s*)(\d+)/g, '$1"$2"');
    for (const delivery of deliveriesSchema.parse(JSON.parse(body)))
      attempts.set(delivery.guid, [...(attempts.get(delivery.guid) ?? []), delivery]);
    const next = /<([^>]+)>; *rel="next"/.exec(headers.link ?? "")?.[1];
    cursor = (next && new URL(next).searchParams.get("cursor")) || undefined;
  }
  for (const tries of attempts.values()) {
    const neverArrived = tries.every(({ status_code }) => status_code === 0 || status_code >= 500);
    if (neverArrived && tries.length < MOST_DELIVERY_ATTEMPTS)
      await app.call((octokit) => octokit.request(`POST /app/hook/deliveries/${tries[0]?.id}/attempts`));
  }
}

export async function sweep(context: JobContext, { isFirst }: JobOf<"sweep">): Promise<void> {
  const { app, jobs, log } = context;
  const warn = (what: string) => (error: unknown) => log.warn({ fault: describeFault(error) }, what);
  const sweepInstallation = async (installation: number): Promise<void> => {
    const api = await app.repository(installation, undefined);
    const repositories = await api.list(
      async (rest, paging) => (await rest.apps.listReposAccessibleToInstallation({ ...paging })).data.repositories,
    );
    for (const { owner, name } of repositories.filter(({ archived }) => !archived)) {
      await jobs.add(
        { version: 1, type: "sweep-repository", installation, owner: owner.login, repo: name, isFirst },
        { ifRunning: "skip" },
      );
    }
  };
  const installations = await allPages((paging) =>
    app.call(async ({ rest }) => (await rest.apps.listInstallations({ ...paging })).data),
  );
  for (const { id } of installations.filter(({ suspended_at }) => !suspended_at))
    await sweepInstallation(id).catch(warn("an installation could not be swept"));
  await redeliverFailed(context).catch(warn("failed deliveries could not be redelivered"));
}

async function needsReview(context: JobContext, api: RepositoryApi, pull: Pull): Promise<boolean> {
  const run = await new Check(api, context.app.id, pull.head, pull).latest();
  if (!run?.isFinished) return true;
  const conversation = await conversationOf(context, api, pull);
  for (const { author, createdAt } of conversation.unanswered) {
    const isNew = conversation.hasComment || Date.parse(createdAt) > Date.parse(run.completedAt ?? "");
    if (isNew && (await api.mayWrite(author))) return true;
  }
  return false;
}

export async function sweepRepository(context: JobContext, job: JobOf<"sweep-repository">): Promise<void> {
  const { app, jobs, signal, settings } = context;
  const api = await app.repository(job.installation, job);
  const place = targetOf(job);
  const pulls = await openPulls(api);
  for (const pull of pulls) {
    signal.throwIfAborted();
    const state = [pull.id, pull.head, pull.baseRef, pull.updatedAt].join(" ");
    if (settled.has(state)) continue;
    if (await needsReview(context, api, pull))
      await jobs.add({ ...place, type: "pull", number: pull.number }, { ifRunning: "skip" });
    else settled.set(state, true);
  }
  for (const { headRef, headSha, baseSha } of pulls.length > 0 ? await queueBranches(api) : []) {
    const isDone = (await new Check(api, app.id, headSha, { baseSha }).latest())?.isFinished;
    if (!isDone) await jobs.add({ ...place, type: "merge-group", headRef, headSha, baseSha }, { ifRunning: "skip" });
  }
  // A push that was waiting out its debounce died with the last process.
  for (const branch of new Set(job.isFirst ? pulls.map(({ baseRef }) => baseRef) : [])) {
    await jobs.add({ ...place, type: "push", branch }, { delaySeconds: settings.queue.debounceSeconds });
  }
  await scheduleAudit(context, api, place);
}
