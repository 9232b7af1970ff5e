import * as z from "zod";
import { PAGE_SIZE } from "./answers.ts";
import type { RepositoryApi } from "./api.ts";
import { Check, passes } from "./check-run.ts";
import { type JobOf, targetOf } from "./jobs.ts";
import { conversationOf, getPull, isTrusted } from "./pull-request.ts";
import type { ReviewTask } from "./reviewer.ts";
import { faultOutcome, type JobContext, reviewPatiently } from "./reviewer.ts";

export interface QueueBranch {
  headRef: string;
  headSha: string;
  number: number;
  baseSha: string;
}

const QUEUE_BRANCH = /gh-readonly-queue\/(.+)\/pr-(\d+)-([\da-f]+)$/;

export async function queueBranches(api: RepositoryApi): Promise<QueueBranch[]> {
  const { data } = await api.rest.git.listMatchingRefs({ ...api.name, ref: "heads/gh-readonly-queue/" });
  return data.flatMap(({ ref, object }) => {
    const [, , number, baseSha] = QUEUE_BRANCH.exec(ref) ?? [];
    return baseSha ? { headRef: ref, headSha: object.sha, number: Number(number), baseSha } : [];
  });
}

/** Octokit's types take a comparison for a list that it unwraps, but it leaves each page whole. */
const comparisonSchema = z.object({ commits: z.array(z.object({ sha: z.string() })) });

function commitsBetween(api: RepositoryApi, base: string, head: string): Promise<{ sha: string }[]> {
  const query = { ...api.name, basehead: `${base}...${head}`, per_page: PAGE_SIZE };
  return api.octokit.paginate(
    api.rest.repos.compareCommitsWithBasehead,
    query,
    ({ data }) => comparisonSchema.parse(data).commits,
  );
}

/** The group's own pull request, and those of the entries ahead, whose commits it carries. */
async function pullsIn(api: RepositoryApi, branches: QueueBranch[], job: JobOf<"merge-group">): Promise<number[]> {
  const others = new Map(branches.filter(({ headSha }) => headSha !== job.headSha).map((it) => [it.headSha, it]));
  const carried: QueueBranch[] = [];
  let start = job.baseSha;
  for (let ahead = others.get(start); ahead; ahead = others.get(start)) {
    others.delete(start);
    carried.push(ahead);
    start = ahead.baseSha;
  }
  // One group may also hold several entries.
  const commits = others.size > 0 ? await commitsBetween(api, start, job.headSha) : [];
  carried.push(...commits.flatMap(({ sha }) => others.get(sha) ?? []));
  return [Number(QUEUE_BRANCH.exec(job.headRef)?.[2]), ...carried.map(({ number }) => number)].filter(Boolean);
}

/** What a queue entry takes over from one of its pull requests. */
async function inherit(
  context: JobContext,
  api: RepositoryApi,
  number: number,
  isAhead: boolean,
): Promise<Pick<ReviewTask, "isTrusted" | "acknowledgements">> {
  const pull = await getPull(api, number);
  const conversation = await conversationOf(context, api, pull);
  // An outsider's change that passed without approval touches nothing that would need it.
  const check = new Check(api, context.app, pull.head, pull);
  const run = isAhead ? await check.latest() : undefined;
  const isHarmless = passes(run) && !check.recordOf(run)?.hasWaited;
  return {
    isTrusted: isHarmless || (await isTrusted(context, api, pull, conversation)),
    acknowledgements: conversation.acknowledgementsOn(pull),
  };
}

/**
 * Reviews a merge queue's commit against the base branch: a passing entry can carry a failing one in with it. It takes
 * its pull requests' acknowledgements and approvals, and writes no comment.
 */
export async function reviewMergeGroup(context: JobContext, queued: JobOf<"merge-group">): Promise<void> {
  const { app } = context;
  const startedAt = Date.now();
  const api = await app.repository(queued.installation, queued);
  const check = new Check(api, app, queued.headSha, { baseSha: queued.baseSha });
  await check.begin();
  try {
    const branches = await queueBranches(api);
    const job = {
      ...queued,
      headRef: branches.find(({ headSha }) => headSha === queued.headSha)?.headRef ?? queued.headRef,
    };
    const baseBranch = QUEUE_BRANCH.exec(job.headRef)?.[1];
    const numbers = await pullsIn(api, branches, job);
    const pulls = await Promise.all(numbers.map((number, index) => inherit(context, api, number, index > 0)));
    const outcome = await reviewPatiently(context, api, {
      place: targetOf(job),
      base: baseBranch ? `refs/heads/${baseBranch}` : job.baseSha,
      headCommit: job.headSha,
      isTrusted: pulls.length > 0 && pulls.every((pull) => pull.isTrusted),
      acknowledgements: pulls.flatMap((pull) => pull.acknowledgements),
      commands: false,
    });
    await check.finish(outcome, { startedAt });
    context.onConclusion(outcome.conclusion);
  } catch (error) {
    if (!context.signal.aborted) await check.finish(faultOutcome(error, false), { startedAt });
    throw error;
  }
}
