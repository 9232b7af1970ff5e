import { matchesAny } from "../config/glob.ts";
import { PAGE_SIZE } from "./answers.ts";
import { describeFault, type RepositoryApi } from "./api.ts";
import type { GitHubApp } from "./app.ts";
import { Check } from "./check-run.ts";
import { Thread } from "./comments.ts";
import { Conversation } from "./conversation.ts";
import { isBackground, type JobOf, targetOf } from "./jobs.ts";
import type { PullMemory } from "./memory.ts";
import { faultOutcome, type JobContext, reviewPatiently } from "./reviewer.ts";

export interface Pull {
  id: number;
  number: number;
  isOpen: boolean;
  head: string;
  headRef: string;
  baseRef: string;
  author: string;
  isBot: boolean;
  /** Whether someone other than the author and this repository's writers can push to its branch. */
  isOthersFork: boolean;
  updatedAt: string;
}

interface PullAnswer {
  id: number;
  number: number;
  state: string;
  updated_at: string;
  user: { login: string; type: string } | null;
  head: { sha: string; ref: string; repo: { id: number; owner: { login: string } } | null };
  base: { ref: string; repo: { id: number } };
}

function toPull({ id, number, state, updated_at, user, head, base }: PullAnswer): Pull {
  const isOthersFork = head.repo?.id !== base.repo.id && head.repo?.owner.login !== user?.login;
  const author = { author: user?.login ?? "", isBot: user?.type === "Bot" };
  return {
    id,
    number,
    isOpen: state === "open",
    head: head.sha,
    headRef: head.ref,
    baseRef: base.ref,
    ...author,
    isOthersFork,
    updatedAt: updated_at,
  };
}

export async function getPull(api: RepositoryApi, number: number): Promise<Pull> {
  return toPull((await api.rest.pulls.get({ ...api.name, pull_number: number })).data);
}

export async function openPulls(api: RepositoryApi): Promise<Pull[]> {
  return (await api.octokit.paginate(api.rest.pulls.list, { ...api.name, state: "open", per_page: PAGE_SIZE })).map(
    toPull,
  );
}

export async function isTrusted(
  { settings }: JobContext,
  api: RepositoryApi,
  pull: Pull,
  { memory }: Conversation,
): Promise<boolean> {
  if (memory.approved === pull.head) return true;
  if (pull.isOthersFork) return false;
  return pull.isBot ? matchesAny(settings.trustedBots, pull.author) : api.mayWrite(pull.author);
}

const MOST_EARLIER_COMMITS = 10;

/** Newest first. */
async function recentCommits(api: RepositoryApi, { number }: Pull): Promise<string[]> {
  const commits = await api.octokit.paginate(api.rest.pulls.listCommits, {
    ...api.name,
    pull_number: number,
    per_page: PAGE_SIZE,
  });
  return commits
    .slice(-MOST_EARLIER_COMMITS)
    .map(({ sha }) => sha)
    .reverse();
}

export async function conversationOf({ app }: JobContext, api: RepositoryApi, pull: Pull): Promise<Conversation> {
  const conversation = await Conversation.read(new Thread(api, pull.number, await app.login()), app, pull.id);
  const memoryOn = async (commit: string): Promise<PullMemory | undefined> => {
    const check = new Check(api, app, commit, pull);
    return check.recordOf(await check.latest())?.memory;
  };
  conversation.recall(await memoryOn(pull.head));
  // The comment was deleted, and then came a push.
  const isLost = (): boolean => !conversation.memory.head && conversation.unanswered.length > 0;
  for (const commit of isLost() ? await recentCommits(api, pull) : []) {
    if (isLost() && commit !== pull.head) conversation.recall(await memoryOn(commit));
  }
  return conversation;
}

/** A crash can leave a check in progress on a commit that has been pushed over since. */
async function cancelEarlierChecks(
  api: RepositoryApi,
  app: GitHubApp,
  pull: Pull,
  previousHead: string | undefined,
): Promise<void> {
  const recent = await recentCommits(api, pull);
  // After a forced push, only the event still names the commit.
  if (previousHead && !recent.includes(previousHead)) await new Check(api, app, previousHead, pull).cancel();
  for (const commit of recent.filter((sha) => sha !== pull.head)) {
    if (await new Check(api, app, commit, pull).cancel()) return;
  }
}

/** Brings one pull request's comment and check up to date with its newest commit. */
export async function reviewPull(context: JobContext, job: JobOf<"pull">): Promise<void> {
  const { app, signal, jobs } = context;
  const api = await app.repository(job.installation, job);
  // A later sweep finds it again.
  if (isBackground(job) && api.isBudgetLow) return;
  const startedAt = Date.now();
  const pull = await getPull(api, job.number);
  const check = new Check(api, app, pull.head, pull);
  if (!pull.isOpen) return void (await check.cancel());
  const isReviewed = (await check.latest())?.isFinished;
  await check.begin();
  if (!isReviewed) {
    await cancelEarlierChecks(api, app, pull, job.previousHead).catch((error: unknown) =>
      context.log.warn({ fault: describeFault(error) }, "earlier checks could not be ended"),
    );
  }

  const hasMovedOn = async (): Promise<boolean> => {
    const now = await getPull(api, job.number);
    const isCurrent = now.isOpen && now.head === pull.head && now.baseRef === pull.baseRef;
    if (!isCurrent) await check.cancel();
    if (!isCurrent && now.isOpen) await jobs.add({ ...job, previousHead: undefined });
    return !isCurrent;
  };
  try {
    const conversation = await conversationOf(context, api, pull);
    await conversation.obey();
    const outcome = await reviewPatiently(context, api, {
      place: targetOf(job),
      base: `refs/heads/${pull.baseRef}`,

      headCommit: pull.head,
      unapprovedAuthor: conversation.memory.approved === pull.head ? undefined : pull.author,
      isTrusted: await isTrusted(context, api, pull, conversation),
      acknowledgements: conversation.acknowledgementsOn(pull),
      commands: true,
    });
    if (await hasMovedOn()) return;
    // A command that came meanwhile refers to the comment as it is now, so that must not change under it.
    const arrived = (await conversationOf(context, api, pull)).unanswered.filter(
      ({ id }) => id > conversation.memory.lastComment,
    );
    for (const { author } of arrived) if (await api.mayWrite(author)) return await jobs.add(job);
    signal.throwIfAborted();
    await conversation.answerAcknowledgements(outcome);
    const hasFault = await conversation.publish(outcome, pull.head).then(
      () => false,
      (error: unknown) => {
        context.log.warn({ fault: describeFault(error) }, "the comment could not be written");
        return true;
      },
    );
    await check.finish(outcome, { startedAt, memory: conversation.memoryAfter(outcome, pull.head), hasFault });
    context.onConclusion(outcome.conclusion);
  } catch (error) {
    if (!(await hasMovedOn()) && !signal.aborted) await check.finish(faultOutcome(error), { startedAt });
    throw error;
  }
}
