// What GitHub was told of a repository's deploys.

import { isSameEnvironment } from "../model/environments.ts";
import { orMissing, type RepositoryApi, statusOf } from "./api.ts";

export interface Deployment {
  id: number;
  sha: string;
  environment: string;
  updated_at: string;
  transient_environment?: boolean;
}

/** One that was never ended must not keep a comment waiting. */
const LONGEST_DEPLOY = 3_600_000;

/** Newest first. There are none without the permission. */
export async function recentDeployments(api: RepositoryApi): Promise<Deployment[]> {
  const answer = await api.rest.repos.listDeployments({ ...api.name, per_page: 20 }).catch((error: unknown) => {
    if (statusOf(error) !== 403 && statusOf(error) !== 404) throw error;
  });
  return answer?.data ?? [];
}

/** A release without an environment goes wherever the repository deploys for good. */
export function goesTo({ environment, transient_environment }: Deployment, own: string | undefined): boolean {
  if (own !== undefined) return isSameEnvironment(own, environment);
  return !transient_environment && !/pages|preview|docs/i.test(environment);
}

/** Undefined for a deployment that does not hold the commit, or has ended well. */
export async function troubleOf(
  api: RepositoryApi,
  { id, sha, updated_at }: Deployment,
  commit: string,
): Promise<"failed" | "running" | undefined> {
  const statuses = await orMissing(
    api.rest.repos.listDeploymentStatuses({ ...api.name, deployment_id: id, per_page: 1 }),
  );
  const state = statuses?.data[0]?.state;
  if (state === "in_progress" && Date.now() - Date.parse(updated_at) < LONGEST_DEPLOY) return "running";
  if (state !== "failure" && state !== "error") return undefined;
  if (sha === commit) return "failed";
  const basehead = `${commit}...${sha}`;
  const comparison = await orMissing(api.rest.repos.compareCommitsWithBasehead({ ...api.name, basehead, per_page: 1 }));
  return comparison?.data.status === "ahead" ? "failed" : undefined;
}
