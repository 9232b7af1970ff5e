// The thread that fetches, renders and parses, so that the main one is always free to answer a webhook.

import { parentPort, workerData } from "node:worker_threads";
import { createBirpc } from "birpc";
import { audit } from "../audit/audit.ts";
import { accessFor, namesRepository } from "../config/operator.ts";
import { seal } from "../github/memory.ts";
import { type AuditOutcome, auditOutcomeOf, type Outcome, outcomeOf } from "../github/outcome.ts";
import type { AuditTask, ReviewTask, StalenessTask, Task } from "../github/reviewer.ts";
import { Clusters } from "../pipeline/clusters.ts";
import { failedReport } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { EVERY_RELEASE } from "../pipeline/run.ts";
import { Engine } from "../render/engine.ts";
import { isStale } from "../review/freshness.ts";
import { review } from "../review/review.ts";
import { InputError, TransientError } from "../sources/errors.ts";
import { listedRemote, parseGitAddress } from "../sources/git/address.ts";
import type { Remote } from "../sources/git/remote.ts";
import { code } from "../text/phrases.ts";
import { HostedGit } from "./hosted-git.ts";
import type { MainCalls, WorkerCalls, WorkerData } from "./thread-calls.ts";

const { settings, sealKey }: WorkerData = workerData;
const engine = new Engine(settings);
const running = new Map<number, AbortController>();

/** `repository` is `owner/name` for a state file, and an address for a chart or values. */
async function foreignRemote({ place, remote: own }: Task, repository: string): Promise<Remote> {
  const isAddress = /[:@]/.test(repository);
  const allowed = settings.gitRepositories.filter(({ repositories }) =>
    namesRepository(repositories, `${place.owner}/${place.repo}`),
  );
  const listed = isAddress ? listedRemote(allowed, repository) : undefined;
  if (listed) return listed;
  const { host, fullName } = parseGitAddress(repository);
  if (isAddress && host !== parseGitAddress(own.url).host)
    throw new InputError("it is not among the operator's `gitRepositories`");
  const remote = await main.foreignRemote(place, isAddress ? fullName : repository);
  if (!("refusal" in remote)) return remote;
  throw remote.isTransient ? new TransientError(remote.refusal) : new InputError(remote.refusal);
}

async function withRun<Result>(
  id: number,
  task: Task & { base: string; isTrusted: boolean },
  use: (run: Run, git: HostedGit) => Promise<Result>,
): Promise<Result> {
  const repository = `${task.place.owner}/${task.place.repo}`;
  const stop = new AbortController();
  const clusters = new Clusters((name) => {
    const access = accessFor(settings, name, repository);
    if (!access) throw new InputError(`the operator has not granted this repository the cluster ${code(name)}`);
    return access;
  }, settings.limits);
  const git = new HostedGit(task.remote, task.base, (other) => foreignRemote(task, other), stop.signal);
  const run: Run = {
    engine,
    git,
    origin: { kind: "repository" },
    selection: EVERY_RELEASE,
    audience: "reviewers",
    cluster: (name) => clusters.open(name),
    chartRepositories: settings.chartRepositories.filter(({ repositories }) =>
      namesRepository(repositories, repository),
    ),
    mayReadState: task.isTrusted,
    mayUseNewRepositories: task.isTrusted,
    signal: stop.signal,
  };
  running.set(id, stop);
  try {
    return await use(run, git);
  } finally {
    running.delete(id);
    git.close();
    await clusters.close();
  }
}

const calls: WorkerCalls = {
  review: (id: number, task: ReviewTask): Promise<Outcome> =>
    withRun(id, task, async (run, git) => {
      const [baseTip = "", headCommit = ""] = await git.fetch([task.base, task.head]);
      // Trust and acknowledgements were given to one commit, and the verdict is posted on it.
      if (headCommit !== task.headCommit)
        throw new TransientError("git does not have the pull request's newest commit yet");
      const acknowledgementOf = (finding: string, fingerprint: string): { by: string; reason: string } | undefined => {
        const found = task.acknowledgements.find(({ seals }) => seals[finding] === seal(sealKey, fingerprint));
        return found && { by: found.by, reason: found.reason };
      };
      const { report, fingerprints } = await review(run, { baseTip, headCommit, acknowledgementOf });
      return outcomeOf(report, (finding) => seal(sealKey, fingerprints.get(finding) ?? ""), task.commands);
    }).catch((error: unknown) => {
      const report = failedReport("review", error);
      return outcomeOf(
        { ...report, errors: report.errors.map((problem) => ({ ...problem, id: "" })) },
        () => "",
        task.commands,
      );
    }),

  audit: (id: number, task: AuditTask): Promise<AuditOutcome> =>
    withRun(id, { ...task, base: task.branch, isTrusted: true }, async (run, git) => {
      const [commit = ""] = await git.fetch([`refs/heads/${task.branch}`]);
      return audit(run, { commit });
    })
      .catch((error: unknown) => failedReport("audit", error))
      .then((report) => auditOutcomeOf(report, task.previous)),

  isStale: (id: number, task: StalenessTask): Promise<boolean> =>
    withRun(id, { ...task, isTrusted: false }, async (run, git) => {
      const [baseTip = "", headCommit = ""] = await git.fetch([task.base, task.head]);
      return isStale(run, baseTip, headCommit, task.cause);
    }),

  cancel: (id: number): void => running.get(id)?.abort(),
};

const main = createBirpc<MainCalls, WorkerCalls>(calls, {
  post: (message) => parentPort?.postMessage(message),
  on: (listener) => parentPort?.on("message", listener),
  timeout: -1,
});
