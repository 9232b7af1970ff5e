import * as z from "zod";
import type { ReviewReport } from "../report/report.ts";
import { hasSomethingToSay } from "../report/review-layout.ts";
import { InputError } from "../sources/errors.ts";
import { describeFault, RepositoryApi, statusOf } from "./api.ts";
import { Thread } from "./comments.ts";
import { commentOf } from "./outcome.ts";

const workflowSchema = z.object({
  GITHUB_TOKEN: z.string().min(1),
  GITHUB_REPOSITORY: z.string().regex(/^[^/]+\/[^/]+$/),
  GITHUB_API_URL: z.url().default("https://api.github.com"),
  GITHUB_REF: z.string().default(""),
});

/** The token is read-only, as a fork's is. */
export class MayNotComment extends InputError {}

/** Checks the job's settings before any work is done, and gives the function that posts the review. */
export async function commentPoster(pullRequest: string | undefined): Promise<(report: ReviewReport) => Promise<void>> {
  const { data: env, error } = workflowSchema.safeParse(process.env);
  if (error) throw new InputError(`--comment needs a valid ${String(error.issues[0]?.path[0])} in the environment`);
  const number = Number(pullRequest ?? /^refs\/pull\/(\d+)\//.exec(env.GITHUB_REF)?.[1]);
  if (!Number.isInteger(number) || number < 1)
    throw new InputError("--comment needs the pull request's number; pass it with --pr");
  const [owner = "", repo = ""] = env.GITHUB_REPOSITORY.split("/");
  const api = new RepositoryApi({ owner, repo }, env.GITHUB_TOKEN, { baseUrl: env.GITHUB_API_URL, retrySeconds: 1 });

  async function post(report: ReviewReport): Promise<void> {
    const login = await api.rest.users
      .getAuthenticated()
      .then(({ data }) => data.login)
      .catch((fault: unknown) => {
        // The token of a workflow or an App is no user, and may not ask.
        if (statusOf(fault) === 403) return undefined;
        throw fault;
      });
    const thread = new Thread(api, number, login);
    if (hasSomethingToSay(report) || thread.own(await thread.comments()).length > 0)
      await thread.put(commentOf(report, false));
  }
  return (report) =>
    post(report).catch((fault: unknown) => {
      const message = `the comment could not be posted: ${describeFault(fault)}`;
      throw statusOf(fault) === 403 ? new MayNotComment(message) : new InputError(message);
    });
}
