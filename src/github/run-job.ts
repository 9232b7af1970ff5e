import { orMissing } from "./api.ts";
import { findAuditIssue, runAudit } from "./audit-issue.ts";
import { parseCommands } from "./commands.ts";
import { Thread } from "./comments.ts";
import { type Job, type JobOf, targetOf } from "./jobs.ts";
import { reviewMergeGroup } from "./merge-group.ts";
import { reportDeploys } from "./merged.ts";
import { openPulls, reviewPull } from "./pull-request.ts";
import { refreshVerdicts } from "./refresh.ts";
import type { JobContext } from "./reviewer.ts";
import { sweep, sweepRepository } from "./sweep.ts";

/** Only decides whether a command may start any work. The review itself reads what was asked. */
async function admitCommand(context: JobContext, job: JobOf<"command">): Promise<void> {
  const { app, jobs } = context;
  const api = await app.repository(job.installation, job);
  const thread = new Thread(api, job.number, await app.login());
  if (!job.isPull && (await findAuditIssue(context, api))?.number !== job.number) return;
  const comment = await orMissing(api.rest.issues.getComment({ ...api.name, comment_id: job.comment }));
  if (parseCommands(comment?.data.body ?? "").length === 0) return;
  if (!(await api.mayWrite(job.author))) return thread.react(job.comment, "-1");
  if (job.isPull) return jobs.add({ ...targetOf(job), type: "pull", number: job.number });
  await thread.react(job.comment, "+1");
  await jobs.add({ ...targetOf(job), type: "audit" });
}

/** "Re-run all checks" names only a commit, and for a fork no pull request. */
async function rerunCommit({ app, jobs }: JobContext, job: JobOf<"commit">): Promise<void> {
  const pulls = await openPulls(await app.repository(job.installation, job));
  for (const { number } of pulls.filter(({ head }) => head === job.headSha))
    await jobs.add({ ...targetOf(job), type: "pull", number });
}

export function runJob(context: JobContext, job: Job): Promise<void> {
  switch (job.type) {
    case "pull":
      return reviewPull(context, job);
    case "command":
      return admitCommand(context, job);
    case "merge-group":
      return reviewMergeGroup(context, job);
    case "commit":
      return rerunCommit(context, job);
    case "push":
    case "deployment":
      return refreshVerdicts(context, job);
    case "merged":
      return reportDeploys(context, job);
    case "audit":
      return runAudit(context, job);
    case "sweep":
      return sweep(context, job);
    case "sweep-repository":
      return sweepRepository(context, job);
  }
}
