// A thread that fetches, renders and parses, so that the main one is always free to answer a webhook.

import { parentPort, workerData } from "node:worker_threads";
import { createBirpc } from "birpc";
import pMap from "p-map";
import { audit } from "../audit/audit.ts";
import { accessFor, MIB, namesRepository } from "../config/operator.ts";
import { seal } from "../github/memory.ts";
import type { Outcome } from "../github/outcome.ts";
import { auditOutcomeOf, fittedDeploys, outcomeOf } from "../github/outcome.ts";
import type { MergeTask, ReviewTask, Task } from "../github/reviewer.ts";
import { once } from "../kube/memo.ts";
import { startAliasBudget } from "../kube/yaml.ts";
import type { AwaitedDeploy, DeployResult } from "../model/awaited-deploy.ts";
import { Clusters } from "../pipeline/clusters.ts";
import { failedReport, problemFrom } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { EVERY_RELEASE, RELEASES_AT_ONCE } from "../pipeline/run.ts";
import { Engine } from "../render/engine.ts";
import type { Acknowledgements, Membership } from "../review/acknowledgements.ts";
import { isStale } from "../review/freshness.ts";
import { review } from "../review/review.ts";
import { asInputFault, InputError, TransientError } from "../sources/errors.ts";
import type { Remote } from "../sources/git/ask.ts";
import { HostedGit, LateCommit } from "../sources/git/hosted.ts";
import { trimClones } from "../sources/git/remote.ts";
import { watchGroups } from "../sources/process-groups.ts";
import { keepScratchIn } from "../sources/scratch.ts";
import { shareTurns } from "../sources/sealed-program.ts";
import { code } from "../text/phrases.ts";
import { resultOfMerge } from "../verify/after-merge.ts";
import type { MainCalls, WorkerCalls, WorkerData } from "./thread-calls.ts";

const MOST_RECORDED_REFS = 50;

const { settings, sealKey, scratch }: WorkerData = workerData;
const engine = new Engine(settings);
let current: AbortController | undefined;

async function remoteOf({ place, remote }: Task, repository: string): Promise<Remote> {
  const answer = await main.foreignRemote({ place, remote }, repository);
  if (!("refusal" in answer)) return answer;
  throw answer.isTransient ? new TransientError(answer.refusal) : new InputError(answer.refusal);
}

async function withRun<Result>(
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
  const git = new HostedGit(task.remote, task.base, (other) => remoteOf(task, other), stop.signal);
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
  current = stop;
  startAliasBudget(settings.limits);
  try {
    return await use(run, git);
  } finally {
    // Ends whatever a fault has left running.
    stop.abort();
    git.close();
    // Each thread has clones of its own.
    trimClones((settings.limits.gitCacheMiB * MIB) / settings.queue.concurrency);
    await clusters.close();
  }
}

function acknowledgementsOf({ acknowledgements, place }: ReviewTask): Acknowledgements {
  const asked = new Map<string, Membership>();
  return {
    acknowledgementOf: (id, fingerprint) =>
      acknowledgements.filter(({ seals }) => seals[id] === seal(sealKey, fingerprint)),
    async membershipOf(team, login) {
      const key = `${team} ${login}`;
      const answer = asked.get(key) ?? (await main.membershipOf(place, team, login));
      if (typeof answer === "object")
        throw new TransientError(`the members of ${code(`@${team}`)} could not be read: ${answer.fault}`);
      asked.set(key, answer);
      return answer;
    },
  };
}

async function reviewCommit(task: ReviewTask, run: Run, git: HostedGit): Promise<Outcome> {
  let baseTip: string | undefined;
  try {
    const commits = await git.fetchToMerge(task.base, task.headCommit);
    baseTip = commits.baseTip;
    const { report, fingerprints, awaited } = await review(run, {
      ...commits,
      ...acknowledgementsOf(task),
      unapprovedAuthor: task.unapprovedAuthor,
    });
    const outcome = outcomeOf(report, (finding) => seal(sealKey, fingerprints.get(finding) ?? ""), task.commands);
    return { ...outcome, deploys: fittedDeploys(awaited), refs: git.readRefs.slice(0, MOST_RECORDED_REFS) };
  } catch (error) {
    // A fault that stopped the whole run has no id, so nobody can acknowledge it.
    const report = { ...failedReport("review", error), errors: [{ ...problemFrom(error), id: "" }] };
    return { ...outcomeOf(report, () => "", task.commands), base: baseTip, isEarly: error instanceof LateCommit };
  }
}

function verifyMerge(task: MergeTask, run: Run, git: HostedGit): Promise<(DeployResult | undefined)[]> {
  const merge = { ...task, tip: once(async () => (await git.fetch([task.base]))[0] ?? "") };
  // A cluster that cannot be read now is asked again by the next sweep, and holds up no other.
  const attempt = (deploy: AwaitedDeploy): Promise<DeployResult | undefined> =>
    resultOfMerge(run, merge, deploy).catch((error: unknown) => void asInputFault(error));
  return pMap(task.deploys, attempt, { concurrency: RELEASES_AT_ONCE });
}

const calls: WorkerCalls = {
  review: (task) => withRun(task, (run, git) => reviewCommit(task, run, git)),
  audit: (task) =>
    withRun({ ...task, base: task.branch, isTrusted: true }, async (run, git) => {
      const [commit = ""] = await git.fetch([`refs/heads/${task.branch}`]);
      return audit(run, { commit });
    })
      .catch((error: unknown) => failedReport("audit", error))
      .then((report) => auditOutcomeOf(report, task.previous)),
  isStale: (task) =>
    withRun({ ...task, isTrusted: false }, async (run, git) => {
      const { baseTip, headCommit } = await git.fetchToMerge(task.base, task.head);
      const reviewed = "reviewedBase" in task.cause ? task.cause.reviewedBase : baseTip;
      if (reviewed !== baseTip) await git.fetchToMerge(reviewed, headCommit);
      return isStale(run, baseTip, headCommit, task.cause);
    }),
  verifyMerge: (task) => withRun({ ...task, isTrusted: true }, (run, git) => verifyMerge(task, run, git)),
  cancel: () => current?.abort(),
};

const main = createBirpc<MainCalls, WorkerCalls>(calls, {
  post: (message) => parentPort?.postMessage(message),
  on: (listener) => parentPort?.on("message", listener),
  timeout: -1,
});

let lastTurn = 0;
keepScratchIn(scratch);
watchGroups((ids) => void main.setGroups(ids));
shareTurns(async (run) => {
  const id = ++lastTurn;
  await main.awaitTurn(id);
  return run().finally(() => main.endTurn(id));
});
