import type { RepositoryApi } from "./api.ts";
import { Check } from "./check-run.ts";
import { type JobOf, targetOf } from "./jobs.ts";
import { conversationOf, getPull, isTrusted } from "./pull-request.ts";
import { faultOutcome, type JobContext, reviewPatiently } from "./reviewer.ts";

export interface QueueBranch {
  headRef: string;
  headSha: string;
  number: number;
  baseSha: string;
}

const QUEUE_BRANCH = /gh-readonly-queue\/.+\/pr-(\d+)-([\da-f]+)$/;

export async function queueBranches(api: RepositoryApi): Promise<QueueBranch[]> {
  const { data } = await api.call((rest) =>
    rest.git.listMatchingRefs({ ...api.name, ref: "heads/gh-readonly-queue/" }),
  );
  return data.flatMap(({ ref, object }) => {
    const [, number, baseSha] = QUEUE_BRANCH.exec(ref) ?? [];
    return baseSha ? { headRef: ref, headSha: object.sha, number: Number(number), baseSha } : [];
  });
}

/** The group's own pull request, and those of other queue branches whose commits it holds. */
async function pullsIn(api: RepositoryApi, { headRef, headSha, baseSha }: JobOf<"merge-group">): Promise<number[]> {
  const own = Number(QUEUE_BRANCH.exec(headRef)?.[1]);
  const others = (await queueBranches(api)).filter(
    (branch) => branch.headSha !== headSha && branch.headSha !== baseSha,
  );
  const compare = { ...api.name, basehead: `${baseSha}...${headSha}` };
  const commits =
    others.length > 0
      ? await api.list(
          async (rest, paging) => (await rest.repos.compareCommitsWithBasehead({ ...compare, ...paging })).data.commits,
        )
      : [];
  return [
    own,
    ...others.flatMap((branch) => (commits.some(({ sha }) => sha === branch.headSha) ? branch.number : [])),
  ].filter(Boolean);
}

/** Reviews a merge queue's commit with its pull requests' acknowledgements and approvals. It writes no comment. */
export async function reviewMergeGroup(context: JobContext, job: JobOf<"merge-group">): Promise<void> {
  const { app } = context;
  const api = await app.repository(job.installation, job);
  const check = new Check(api, app.id, job.headSha, { baseSha: job.baseSha });
  await check.begin();
  try {
    const inherit = async (number: number) => {
      const pull = await getPull(api, number);
      const conversation = await conversationOf(context, api, pull);
      return {
        isTrusted: await isTrusted(context, api, pull, conversation),
        acknowledgements: conversation.memory.acknowledgements,
      };
    };
    const pulls = await Promise.all((await pullsIn(api, job)).map(inherit));
    const outcome = await reviewPatiently(context, {
      remote: app.remote(api),
      place: targetOf(job),
      base: job.baseSha,
      head: job.headSha,
      headCommit: job.headSha,
      isTrusted: pulls.length > 0 && pulls.every((pull) => pull.isTrusted),
      acknowledgements: pulls.flatMap((pull) => pull.acknowledgements),
      commands: false,
    });
    await check.finish(outcome);
    context.onConclusion(outcome.conclusion);
  } catch (error) {
    if (!context.signal.aborted) await check.finish(faultOutcome(error, false));
    throw error;
  }
}
