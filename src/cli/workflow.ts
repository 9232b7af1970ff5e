// The review as a step of GitHub Actions. It fetches for itself, so the job needs no checkout.

import { randomUUID } from "node:crypto";
import { appendFile, writeFile } from "node:fs/promises";
import * as z from "zod";
import { commentPoster, MayNotComment } from "../github/token-comment.ts";
import type { Release } from "../model/release.ts";
import { failedReport } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { EVERY_RELEASE } from "../pipeline/run.ts";
import type { Block } from "../report/blocks.ts";
import { fittedMarkdown } from "../report/markdown.ts";
import type { ReviewReport } from "../report/report.ts";
import { exitStatus } from "../report/report.ts";
import { layoutReview } from "../report/review-layout.ts";
import type { Room } from "../report/sections.ts";
import { ALL } from "../report/sections.ts";
import { review } from "../review/review.ts";
import { InputError } from "../sources/errors.ts";
import { listedRemote, parseGitAddress } from "../sources/git/address.ts";
import type { Remote } from "../sources/git/ask.ts";
import { HostedGit } from "../sources/git/hosted.ts";
import { readOperatorSettings } from "../sources/settings.ts";
import { readTextFile } from "../sources/text.ts";
import { code } from "../text/phrases.ts";
import { annotationCommands, runnerCommand } from "./annotations.ts";
import { withOwnRun } from "./local-run.ts";
import { print, sarifText } from "./output.ts";

interface WorkflowFlags {
  settings?: string;
  comment: boolean;
  sarif?: string;
}

const SUMMARY_BYTES = 1_000_000;

const jobSchema = z.object({
  GITHUB_TOKEN: z.string().min(1),
  GITHUB_REPOSITORY: z.string().regex(/^[^/]+\/[^/]+$/),
  GITHUB_SERVER_URL: z.url(),
  GITHUB_EVENT_NAME: z.string(),
  GITHUB_EVENT_PATH: z.string(),
  GITHUB_STEP_SUMMARY: z.string(),
  GITHUB_OUTPUT: z.string(),
});
type WorkflowJob = z.infer<typeof jobSchema>;

const sideSchema = z.object({ ref: z.string(), repo: z.object({ id: z.number() }).nullable() });
const eventSchema = z.object({
  pull_request: z
    .object({ number: z.number(), base: sideSchema, head: sideSchema.extend({ sha: z.string() }) })
    .optional(),
  merge_group: z.object({ base_ref: z.string(), head_sha: z.string() }).optional(),
});

interface Proposal {
  base: string;
  head: string;
  number?: number;
  isFork: boolean;
}

async function proposalOf(job: WorkflowJob): Promise<Proposal> {
  const event = eventSchema.safeParse(JSON.parse(await readTextFile(job.GITHUB_EVENT_PATH))).data;
  if (event?.merge_group) return { base: event.merge_group.base_ref, head: event.merge_group.head_sha, isFork: false };
  if (!event?.pull_request)
    throw new InputError(
      `the action runs on \`pull_request\` and \`merge_group\`, not on ${code(job.GITHUB_EVENT_NAME)}`,
    );
  const { number, base, head } = event.pull_request;
  return { base: `refs/heads/${base.ref}`, head: head.sha, number, isFork: head.repo?.id !== base.repo?.id };
}

/** A fork's job has no credentials for a cluster. One that has the repository's secrets must not use them at all. */
function withoutPrivateState(release: Release, isBesideSecrets: boolean): Release {
  if (!isBesideSecrets && release.policy.stored?.kind !== "cluster") return release;
  return { ...release, policy: { ...release.policy, stored: undefined } };
}

async function reviewProposal(
  job: WorkflowJob,
  { base, head, isFork }: Proposal,
  flags: WorkflowFlags,
): Promise<ReviewReport> {
  const settings = await readOperatorSettings(flags.settings);
  const remoteOf = (fullName: string): Remote => ({
    url: `${job.GITHUB_SERVER_URL}/${fullName}.git`,
    token: job.GITHUB_TOKEN,
  });
  const foreign = async (repository: string): Promise<Remote> => {
    const { host, fullName } = parseGitAddress(repository);
    if (!/[:@]/.test(repository))
      return listedRemote(settings.gitRepositories, remoteOf(repository).url) ?? remoteOf(repository);
    const isOnGitHub = host === parseGitAddress(remoteOf("").url).host;
    const remote = listedRemote(settings.gitRepositories, repository) ?? (isOnGitHub ? remoteOf(fullName) : undefined);
    if (!remote) throw new InputError("it is not among the `gitRepositories` of the settings");
    return remote;
  };
  // With `pull_request_target`, a fork's change runs beside the repository's secrets.
  const isBesideSecrets = isFork && job.GITHUB_EVENT_NAME !== "pull_request";
  const particulars = (signal: AbortSignal): Partial<Run> & { git: HostedGit } => ({
    git: new HostedGit(remoteOf(job.GITHUB_REPOSITORY), base, foreign, signal),
    mayUseNewRepositories: !isBesideSecrets,
    mayReadState: !isBesideSecrets,
    selection: isFork
      ? { only: {}, adjust: (release) => withoutPrivateState(release, isBesideSecrets) }
      : EVERY_RELEASE,
    progress: undefined,
  });
  const { report } = await withOwnRun(settings, particulars, async (run) =>
    review(run, await run.git.fetchToMerge(base, head)),
  );
  const isBlind = isFork && report.releases.some(({ stored }) => stored.source === "base");
  return isBlind ? { ...report, notes: [...report.notes, "A fork's job reads no private state."] } : report;
}

export async function workflowCommand(flags: WorkflowFlags): Promise<void> {
  const { data: job, error } = jobSchema.safeParse(process.env);
  if (error) throw new InputError(`this runs in GitHub Actions, and needs a valid ${String(error.issues[0]?.path[0])}`);
  const proposal = await proposalOf(job);
  const report = await reviewProposal(job, proposal, flags).catch((fault: unknown) => failedReport("review", fault));
  process.exitCode = exitStatus(report);

  const layout = (room: Room): Block[] => layoutReview(report, { room, now: Date.now(), listsFiles: true });
  const fence = randomUUID();
  process.stdout.write(runnerCommand("stop-commands", fence));
  await print("text", report, () => layout(ALL));
  process.stdout.write(runnerCommand(fence, ""));
  process.stdout.write(annotationCommands(report).join(""));
  await appendFile(job.GITHUB_STEP_SUMMARY, fittedMarkdown(layout, SUMMARY_BYTES, "the job's log"));
  await appendFile(job.GITHUB_OUTPUT, `conclusion=${report.conclusion}\nrisk=${report.risk}\n`);
  if (flags.sarif) await writeFile(flags.sarif, sarifText(report));

  if (!flags.comment || proposal.number === undefined) return;
  const post = await commentPoster(String(proposal.number));
  await post(report).catch((fault: unknown) => {
    if (!(fault instanceof MayNotComment)) throw fault;
    const why = proposal.isFork ? "A fork's token cannot comment" : "The token lacks `pull-requests: write`";
    process.stdout.write(
      runnerCommand("notice", `${why}; the review is in the job's summary.`, { title: "Chart Drift" }),
    );
  });
}
