import type { StaleCause } from "../review/freshness.ts";
import { Check, parseExternalId } from "./check-run.ts";
import { type JobOf, targetOf } from "./jobs.ts";
import { openPulls, type Pull } from "./pull-request.ts";
import type { JobContext } from "./reviewer.ts";

/** After a push or a deployment, queues a review of each open pull request whose verdict may have changed. */
export async function refreshVerdicts(
  { app, reviewer, jobs, signal }: JobContext,
  job: JobOf<"push" | "deployment">,
): Promise<void> {
  const api = await app.repository(job.installation, job);
  const pulls = await openPulls(api);
  const place = targetOf(job);
  // Most pushes are to branches that no release is deployed from, which one look at each base branch shows.
  const answers = new Map<string, Promise<boolean>>();
  const isWatched = (baseRef: string, watches: string): Promise<boolean> => {
    const base = `refs/heads/${baseRef}`;
    const answer =
      answers.get(base) ??
      reviewer.isStale({ remote: app.remote(api), place, base, head: base, cause: { watches } }, signal);
    answers.set(base, answer);
    return answer;
  };
  const causeFor = async (pull: Pull): Promise<StaleCause | "unreviewed" | undefined> => {
    if (job.type === "deployment") return { environment: job.environment };
    if (job.branch !== pull.baseRef)
      return (await isWatched(pull.baseRef, job.branch)) ? { branch: job.branch } : undefined;
    const { baseSha } = parseExternalId((await new Check(api, app, pull.head, pull).latest())?.externalId);
    return baseSha ? { reviewedBase: baseSha } : "unreviewed";
  };
  for (const pull of pulls) {
    signal.throwIfAborted();
    const cause = await causeFor(pull);
    if (!cause) continue;
    const refs = { base: `refs/heads/${pull.baseRef}`, head: pull.head };
    // When in doubt, review: that run reports its own faults.
    const isStale =
      cause === "unreviewed" ||
      (await reviewer.isStale({ remote: app.remote(api), place, ...refs, cause }, signal).catch(() => true));
    if (isStale) await jobs.add({ ...place, type: "pull", number: pull.number });
  }
}
