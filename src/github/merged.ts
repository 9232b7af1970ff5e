// Tells each merged pull request how its deploy went. What is still awaited is kept in that pull request's comment.

import { LRUCache } from "lru-cache";
import { accessFor } from "../config/operator.ts";
import type { AwaitedDeploy, DeployResult } from "../model/awaited-deploy.ts";
import { isAwaited } from "../model/awaited-deploy.ts";
import { code } from "../text/phrases.ts";
import { PAGE_SIZE } from "./answers.ts";
import type { RepositoryApi } from "./api.ts";
import { Thread } from "./comments.ts";
import { Conversation } from "./conversation.ts";
import type { Deployment } from "./deployments.ts";
import { goesTo, recentDeployments, troubleOf } from "./deployments.ts";
import type { JobOf, JobTarget } from "./jobs.ts";
import { targetOf } from "./jobs.ts";
import type { JobContext } from "./reviewer.ts";
import { faultMessage } from "./reviewer.ts";

/** A merge that is not deployed by then gets no line. */
const AWAITED_FOR = 14 * 86_400_000;

interface MergedPull {
  id: number;
  number: number;
  baseRef: string;
  commit: string;
  mergedAt: string;
  conversation: Conversation;
}

/** The ids of those that await nothing, and never will again. */
const settled = new LRUCache<number, true>({ max: 100_000 });

export async function awaitingPulls({ app, settings }: JobContext, api: RepositoryApi): Promise<MergedPull[]> {
  const isGranted = Object.keys(settings.clusters).some((cluster) => accessFor(settings, cluster, api.fullName));
  if (!isGranted) return [];
  const newestFirst = { state: "closed", sort: "updated", direction: "desc", per_page: PAGE_SIZE } as const;
  const { data: closed } = await api.rest.pulls.list({ ...api.name, ...newestFirst });
  const awaiting: MergedPull[] = [];
  for (const { id, number, base, head, merge_commit_sha: commit, merged_at: mergedAt } of closed) {
    if (!commit || !mergedAt || Date.now() - Date.parse(mergedAt) > AWAITED_FOR || settled.has(id)) continue;
    if (api.isBudgetLow) break;
    const conversation = await Conversation.read(new Thread(api, number, await app.login()), app, id);
    const { deploys = [], head: reviewed } = conversation.memory;
    if (reviewed !== head.sha || !deploys.some(isAwaited)) settled.set(id, true);
    else awaiting.push({ id, number, baseRef: base.ref, commit, mergedAt, conversation });
  }
  return awaiting;
}

/** A deploy job can fail before it reaches the cluster, or after the deployer is done. So its word comes first. */
async function byDeployment(
  api: RepositoryApi,
  deployments: Deployment[],
  { commit, mergedAt }: MergedPull,
  { environment }: AwaitedDeploy,
): Promise<DeployResult | "running" | undefined> {
  const newest = deployments.find((deployment) => goesTo(deployment, environment));
  if (!newest || Date.parse(newest.updated_at) < Date.parse(mergedAt)) return undefined;
  const trouble = await troubleOf(api, newest, commit);
  if (trouble !== "failed") return trouble;
  return {
    state: "failed",
    text: `See the deployment of ${code(newest.sha.slice(0, 7))} to ${code(newest.environment)}.`,
  };
}

async function reportDeploysOf(
  { app, reviewer, signal }: JobContext,
  api: RepositoryApi,
  { place, deployments }: { place: JobTarget; deployments: Deployment[] },
  pull: MergedPull,
): Promise<void> {
  const { conversation, commit, mergedAt, baseRef } = pull;
  const { deploys = [] } = conversation.memory;
  const results = new Map<AwaitedDeploy, DeployResult | undefined>();
  const inCluster: AwaitedDeploy[] = [];
  for (const deploy of deploys.filter(isAwaited)) {
    const told = await byDeployment(api, deployments, pull, deploy);
    if (!told) inCluster.push(deploy);
    else if (told !== "running") results.set(deploy, told);
  }
  const task = { remote: app.remote(api), place, base: `refs/heads/${baseRef}`, commit, mergedAt, deploys: inCluster };
  const verified = inCluster.length > 0 ? await reviewer.verifyMerge(task, signal) : [];
  for (const [index, deploy] of inCluster.entries()) results.set(deploy, verified[index]);
  const updated = deploys.map((deploy) => ({ ...deploy, result: results.get(deploy) ?? deploy.result }));
  if (JSON.stringify(updated) !== JSON.stringify(deploys)) await conversation.publishDeploys(updated);
}

export async function reportDeploys(context: JobContext, job: JobOf<"merged">): Promise<void> {
  const { app, signal, log } = context;
  const api = await app.repository(job.installation, job);
  const pulls = await awaitingPulls(context, api);
  if (pulls.length === 0) return;
  const shared = { place: targetOf(job), deployments: await recentDeployments(api) };
  for (const pull of pulls) {
    // The next sweep tries again.
    await reportDeploysOf(context, api, shared, pull).catch((error: unknown) => {
      signal.throwIfAborted();
      log.warn({ fault: faultMessage(error), pull: pull.number }, "a deploy could not be reported");
    });
  }
}
