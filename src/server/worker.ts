// The thread that fetches, renders and parses, so that the main one is always free to answer a webhook.
import { parentPort, workerData } from "node:worker_threads";
import { createBirpc } from "birpc";
import { accessFor, namesRepository } from "../config/operator.ts";
import { seal } from "../github/memory.ts";
import { type AuditOutcome, auditOutcomeOf, type Outcome, outcomeOf } from "../github/outcome.ts";
import type { ReviewTask, StalenessTask, Task } from "../github/reviewer.ts";
import { audit } from "../review/audit.ts";
import { Clusters } from "../review/clusters.ts";
import { Engine, type Run } from "../review/engine.ts";
import { isStale } from "../review/freshness.ts";
import { failedReport, review } from "../review/review.ts";
import { InputError, PassingError } from "../sources/errors.ts";
import { type Clone, withClone } from "../sources/git/remote.ts";
import { Tree } from "../sources/git/tree.ts";
import { code } from "../text/phrases.ts";
import type { MainCalls, WorkerData } from "./review-thread.ts";

const { settings, sealKey }: WorkerData = workerData;
const engine = new Engine(settings);
const running = new Map<number, AbortController>();

async function foreignFile(
  { place }: Task,
  repository: string,
  branch: string | undefined,
  path: string,
  signal: AbortSignal,
): Promise<string> {
  const remote = await main.foreignRemote(place, repository);
  if ("refusal" in remote) throw remote.passing ? new PassingError(remote.refusal) : new InputError(remote.refusal);
  return withClone(remote.url, async (clone) => {
    const [commit = ""] = await clone.fetch(remote, [branch ?? "HEAD"], signal);
    return (await Tree.open(clone.store, commit)).text(path);
  });
}

async function withRun<Result>(
  id: number,
  task: Task,
  isTrusted: boolean,
  use: (run: Run, clone: Clone) => Promise<Result>,
): Promise<Result> {
  const repository = `${task.place.owner}/${task.place.repo}`;
  const stop = new AbortController();
  const { signal } = stop;
  const clusters = new Clusters((name) => {
    const access = accessFor(settings, name, repository);
    if (!access) throw new InputError(`the operator has not granted this repository the cluster ${code(name)}`);
    return access;
  }, settings.limits);
  const runOn = (clone: Clone): Run => ({
    engine,
    store: clone.store,
    overrides: {},
    commit: async (ref) => (await clone.fetch(task.remote, [ref], signal))[0] ?? "",
    foreignFile: (other, branch, path) => foreignFile(task, other, branch, path, signal),
    cluster: (name) => clusters.open(name),
    chartRepositories: settings.chartRepositories.filter(({ repositories }) =>
      namesRepository(repositories, repository),
    ),
    mayReadState: isTrusted,
    mayUseNewRepositories: isTrusted,
    signal,
  });
  running.set(id, stop);
  try {
    return await withClone(task.remote.url, (clone) => use(runOn(clone), clone));
  } finally {
    running.delete(id);
    await clusters.close();
  }
}

const calls = {
  review: (id: number, task: ReviewTask): Promise<Outcome> =>
    withRun(id, task, task.isTrusted, async (run, clone) => {
      const [baseTip = "", headCommit = ""] = await clone.fetch(task.remote, [task.base, task.head], run.signal);
      // Trust and acknowledgements were given to one commit, and the verdict is posted on it.
      if (headCommit !== task.headCommit)
        throw new PassingError("git does not have the pull request's newest commit yet");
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

  audit: (id: number, task: Task & { branch: string; previous?: Record<string, string> }): Promise<AuditOutcome> =>
    withRun(id, task, true, async (run) => audit(run, { commit: await run.commit(`refs/heads/${task.branch}`) }))
      .catch((error: unknown) => failedReport("audit", error))
      .then((report) => auditOutcomeOf(report, task.previous)),

  isStale: (id: number, task: StalenessTask): Promise<boolean> =>
    withRun(id, task, false, async (run, clone) => {
      const [baseTip = "", headCommit = ""] = await clone.fetch(task.remote, [task.base, task.head], run.signal);
      return isStale(run, baseTip, headCommit, task.cause);
    }),

  cancel: (id: number): void => running.get(id)?.abort(),
};
export type WorkerCalls = typeof calls;

const main = createBirpc<MainCalls, WorkerCalls>(calls, {
  post: (message) => parentPort?.postMessage(message),
  on: (listener) => parentPort?.on("message", listener),
  timeout: -1,
});
