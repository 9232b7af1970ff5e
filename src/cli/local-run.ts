import type { ClusterAccess, OperatorSettings } from "../config/operator.ts";
import { startAliasBudget } from "../kube/yaml.ts";
import { Clusters } from "../pipeline/clusters.ts";
import type { Run } from "../pipeline/run.ts";
import { EVERY_RELEASE } from "../pipeline/run.ts";
import { Engine } from "../render/engine.ts";
import type { WantedChart } from "../sources/chart/assemble.ts";
import { builtDependency } from "../sources/chart/built-dependency.ts";
import { InputError } from "../sources/errors.ts";
import type { GitAccess, RefName } from "../sources/git/access.ts";
import { openedOnce } from "../sources/git/access.ts";
import { listedRemote } from "../sources/git/address.ts";
import type { Remote } from "../sources/git/ask.ts";
import { LocalRepository } from "../sources/git/local.ts";
import { leaseClone } from "../sources/git/remote.ts";
import { Tree } from "../sources/git/tree.ts";
import { readOperatorSettings } from "../sources/settings.ts";
import { code } from "../text/phrases.ts";
import { progress } from "./output.ts";
import { fetchPolicyTree } from "./policy-remote.ts";
import type { ReleaseFlags } from "./release-flags.ts";
import { originFrom, selectionFrom } from "./release-flags.ts";
import { throwIfOverrun, withinBudget } from "./thread.ts";

/** At a terminal the user is the operator: a cluster's name is a kubeconfig context, unless the settings say more. */
export function ownAccess({ clusters }: OperatorSettings, name: string | undefined): ClusterAccess {
  const known = new Map(Object.entries(clusters)).get(name ?? "");
  return { context: name || undefined, excludeKinds: [], ...known, namespaces: ["*"], clusterScoped: true };
}

export function localAccess(
  repository: LocalRepository,
  base: string | undefined,
  settings: OperatorSettings,
): GitAccess {
  const { store } = repository;
  const remoteOf = (other: string): Remote => {
    const remote = listedRemote(settings.gitRepositories, other);
    if (remote) return remote;
    if (/[:@]/.test(other)) throw new InputError("it is not among the `gitRepositories` of the settings");
    throw new InputError(
      `only the App reads state from another repository, such as ${code(other)}; pass the file with --manifest`,
    );
  };
  const treeAt = async ({ repository: other, ref }: RefName): Promise<Tree> => {
    if (other === undefined) return Tree.open(store, await repository.commit(ref));
    const remote = remoteOf(other);
    const { clone } = leaseClone(remote.url);
    const [commit = ""] = await clone.fetch(remote, [ref]);
    return Tree.open(clone.store, commit);
  };
  const tags = async (other?: string): Promise<string[]> => {
    if (other === undefined) return repository.tags();
    const remote = remoteOf(other);
    return leaseClone(remote.url).clone.tags(remote);
  };
  const policyAt = openedOnce(async (name) =>
    fetchPolicyTree(name.repository ?? "", await repository.address(), settings),
  );
  return {
    store,
    address: () => repository.address(),
    trackedBranches: () => repository.trackedBranches(base),
    tags,
    changesTo: ({ commit, paths, most }) => store.changesTo(commit, paths, most),
    treeAt: openedOnce(treeAt),
    policyTree: (other) => policyAt({ repository: other, ref: "HEAD" }),
  };
}

/** Runs a command with the user's own rights, within `reviewSeconds` and `reviewMemoryMiB`. */
export async function withOwnRun<Result, Git extends GitAccess>(
  settings: OperatorSettings,
  particulars: (signal: AbortSignal) => Partial<Run> & { git: Git },
  use: (run: Run & { git: Git }) => Promise<Result>,
): Promise<Result> {
  const stop = new AbortController();
  const clusters = new Clusters((name) => ownAccess(settings, name), settings.limits);
  const run: Run & { git: Git } = {
    engine: new Engine(settings),
    selection: EVERY_RELEASE,
    origin: { kind: "repository" },
    audience: "reviewers",
    cluster: (name) => clusters.open(name),
    chartRepositories: settings.chartRepositories,
    usesOwnLogins: true,
    mayReadState: true,
    mayUseNewRepositories: false,
    signal: stop.signal,
    progress,
    ...particulars(stop.signal),
  };
  startAliasBudget(settings.limits);
  try {
    return await withinBudget(settings.limits, () => use(run));
  } finally {
    // Ends whatever a fault has left running.
    stop.abort();
    await clusters.close();
  }
}

/** A run on the user's own clone. */
export async function withLocalRun<Result>(
  flags: ReleaseFlags & { base?: string },
  use: (run: Run, repository: LocalRepository) => Promise<Result>,
): Promise<Result> {
  // Ahead of the files that the flags name, since a pipe can be read only once.
  throwIfOverrun();
  const settings = await readOperatorSettings(flags.settings);
  const repository = await LocalRepository.open(flags.repo);
  const particulars = {
    git: localAccess(repository, flags.base, settings),
    selection: await selectionFrom(flags),
    origin: await originFrom(flags, repository),
    audience: flags.showValues ? ("terminal" as const) : ("reviewers" as const),
    mayUseNewRepositories: flags.allowNewRepositories ?? false,
    builtDependency: (chart: WantedChart) => builtDependency(repository.root, chart),
  };
  return withOwnRun(
    settings,
    () => particulars,
    (run) => use(run, repository),
  );
}
