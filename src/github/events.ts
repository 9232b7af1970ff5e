// Webhooks become jobs. Nothing here waits for anything but the queue.
import type { OperatorSettings } from "../config/operator.ts";
import type { GitHubApp } from "./app.ts";
import { CHECK_NAME, parseExternalId } from "./check-run.ts";
import { mayHoldCommand } from "./commands.ts";
import type { Jobs, JobTarget } from "./jobs.ts";

interface Delivery {
  id: string;
  payload: { installation?: { id: number }; repository?: { name: string; owner: { login: string } | null } };
}

function targetIn({ id, payload: { installation, repository } }: Delivery): JobTarget {
  if (!installation || !repository?.owner) throw new TypeError("the event names no installation");
  return {
    version: 1,
    delivery: id,
    installation: installation.id,
    owner: repository.owner.login,
    repo: repository.name,
  };
}

export function listen({ probot, id: appId }: GitHubApp, jobs: Jobs, { queue }: OperatorSettings): void {
  const debounced = { delaySeconds: queue.debounceSeconds };

  probot.on(
    ["pull_request.opened", "pull_request.reopened", "pull_request.synchronize", "pull_request.edited"],
    async (event) => {
      const { payload } = event;
      if (payload.action === "edited" && !payload.changes.base) return;
      const previousHead = payload.action === "synchronize" ? payload.before : undefined;
      const isNewer = payload.action === "synchronize" || payload.action === "edited";
      await jobs.add(
        { ...targetIn(event), type: "pull", number: payload.pull_request.number, previousHead },
        { ifRunning: isNewer ? "cancel" : undefined },
      );
    },
  );

  // Another pull request with the same commit may have been red for this one's sake.
  probot.on("pull_request.closed", async (event) => {
    await jobs.add({ ...targetIn(event), type: "commit", headSha: event.payload.pull_request.head.sha });
  });

  probot.on("check_run.rerequested", async (event) => {
    const { name, external_id, head_sha, check_suite } = event.payload.check_run;
    const { number, baseSha } = name === CHECK_NAME ? parseExternalId(external_id) : {};
    if (number) await jobs.add({ ...targetIn(event), type: "pull", number });
    else if (baseSha)
      await jobs.add({
        ...targetIn(event),
        type: "merge-group",
        headRef: check_suite.head_branch ?? "",
        headSha: head_sha,
        baseSha,
      });
  });

  probot.on("check_suite.rerequested", async (event) => {
    const { app, head_sha } = event.payload.check_suite;
    if (app.id === appId) await jobs.add({ ...targetIn(event), type: "commit", headSha: head_sha });
  });

  probot.on("merge_group.checks_requested", async (event) => {
    const { head_ref, head_sha, base_sha } = event.payload.merge_group;
    await jobs.add({
      ...targetIn(event),
      type: "merge-group",
      headRef: head_ref,
      headSha: head_sha,
      baseSha: base_sha,
    });
  });

  probot.on("issue_comment.created", async (event) => {
    const { comment, issue } = event.payload;
    if (comment.user?.type !== "User" || !mayHoldCommand(comment.body)) return;
    const command = {
      number: issue.number,
      comment: comment.id,
      author: comment.user.login,
      isPull: issue.pull_request !== undefined,
    };
    await jobs.add({ ...targetIn(event), type: "command", ...command });
  });

  probot.on("push", async (event) => {
    const branch = /^refs\/(?:heads|tags)\/(?!gh-readonly-queue\/)(.+)/.exec(event.payload.ref)?.[1];
    if (branch && !event.payload.deleted) await jobs.add({ ...targetIn(event), type: "push", branch }, debounced);
  });

  probot.on("deployment_status.created", async (event) => {
    const { state, environment } = event.payload.deployment_status;
    // One that fails may have left a failed revision, or half of its objects.
    if (!["success", "failure", "error"].includes(state)) return;
    await jobs.add({ ...targetIn(event), type: "deployment", environment }, debounced);
    await jobs.add({ ...targetIn(event), type: "merged" }, debounced);
  });
}
