import { type Release, releaseKey } from "../config/release.ts";
import { hookEvents, type KubeObject } from "../kube/object.ts";
import type { ReleaseSummary } from "../report/report.ts";
import type { Unchecked } from "../rules/rule.ts";
import type { FetchChart } from "../sources/chart/assemble.ts";
import type { Cluster } from "../sources/cluster/cluster.ts";
import { definedReleases } from "../sources/discovery/discover.ts";
import { ChartError, InputError } from "../sources/errors.ts";
import { Tree } from "../sources/git/tree.ts";
import { isSnapshot, readSnapshot } from "../sources/snapshot.ts";
import { type ClusterFacts, type Live, readObjects, requireObjects, type StoredRelease } from "../sources/state.ts";
import { code } from "../text/phrases.ts";
import type { Engine, NamedText, Run } from "./engine.ts";
import { describeChartError } from "./problems.ts";
import { apisOf, orChartError, type RenderContext, renderRelease, UNKNOWN_REVISION } from "./render.ts";
import { settle } from "./settle.ts";
import { openSide } from "./side.ts";

/** What is known of a deployed release. Without `stored`, none was consulted. */
export interface State {
  source: ReleaseSummary["stored"]["source"];
  stored?: StoredRelease;
  live?: Live;
  takenAt?: string;
  facts?: ClusterFacts;
  /** Set where the live objects are still to be read. */
  cluster?: Cluster;
  caveats: Unchecked[];
}

export const notConsulted = (reason: string): State => ({
  source: "base",
  caveats: [{ what: "the stored release", reason: `no release was consulted, so base stands in for it: ${reason}` }],
});

export function stateFromFile(
  { reader }: Engine,
  { name, text }: NamedText,
  release: Pick<Release, "name" | "namespace">,
): State {
  if (isSnapshot(text)) {
    const snapshot = readSnapshot(text, name);
    if (snapshot.name !== release.name || snapshot.namespace !== release.namespace) {
      throw new InputError(
        `the snapshot ${code(name)} is of ${code(`${snapshot.namespace}/${snapshot.name}`)}, not of ${code(`${release.namespace}/${release.name}`)}`,
      );
    }
    return {
      source: "snapshot",
      stored: snapshot.stored,
      live: snapshot.live,
      takenAt: snapshot.takenAt,
      facts: snapshot.cluster,
      caveats: [],
    };
  }
  const what = `the stored manifest ${code(name)}`;
  const all = readObjects(reader, text, release.namespace, what);
  const hasHooks = text.includes("helm.sh/hook");
  const isHook = (object: KubeObject): boolean => hasHooks && hookEvents(object).length > 0;
  return {
    source: "file",
    stored: {
      objects: requireObjects(
        all.filter((object) => !isHook(object)),
        what,
      ),
      hooks: all.filter(isHook),
    },
    caveats: [],
  };
}

export function liveFromFile({ reader }: Engine, { name, text }: NamedText, namespace: string): Live {
  const what = `the live file ${code(name)}`;
  const objects = readObjects(reader, text, namespace, what);
  // An empty list is kubectl's answer; an empty file is a command that failed.
  return { objects: /\bitems"?:/.test(text) ? objects : requireObjects(objects, what), absent: "all" };
}

async function stateFromCluster(run: Run, name: string, release: Release): Promise<State> {
  if (release.deployer === "argocd")
    throw new InputError("Argo CD keeps no Helm release in the cluster; use `deployed.ref`");
  const cluster = await run.cluster(name);
  const { readStoredRelease } = await import("../sources/cluster/release-store.ts");
  const stored = await readStoredRelease(cluster, release, run.engine.reader, run.engine.limits);
  if (stored) return { source: "cluster", stored, cluster, facts: cluster.facts, caveats: [] };
  const reason = `the cluster has no release ${code(release.name)} in ${code(release.namespace)}, so this is a first install or the name is mistyped`;
  return { ...notConsulted(reason), facts: cluster.facts };
}

async function stateFromRef(run: Run, ref: string, release: Release, fetchChart: FetchChart): Promise<State> {
  // Inline values and a chart's version are written in the release's definition, which that ref has a copy of too.
  const { tree, releases, charts } = await openSide(run, await run.commit(ref));
  const defined = release.definedIn ? (await definedReleases(charts, run.engine.limits)).releases : [];
  const then =
    releases.get(releaseKey(release)) ??
    defined.find(({ name, definedIn }) => name === release.name && definedIn === release.definedIn) ??
    release;
  const rendering = await orChartError(
    renderRelease(run, tree, then, { fetchChart, revision: UNKNOWN_REVISION - 1, apis: [] }),
  );
  if (rendering instanceof ChartError)
    throw new InputError(`the deployed ref ${code(ref)} does not render: ${describeChartError(rendering)}`);
  const { objects, hooks } = settle(rendering, new Map(), true);
  return {
    source: "ref",
    stored: { objects: requireObjects(objects, `the deployed ref ${code(ref)}`), hooks },
    caveats: [],
  };
}

async function readStored(run: Run, release: Release, policy: Tree, fetchChart: FetchChart): Promise<State> {
  const { manifest, cluster = release.deployed?.cluster } = run.overrides;
  const { file, branch, repository, ref } = release.deployed ?? {};
  if (manifest) return stateFromFile(run.engine, manifest, release);
  if (cluster !== undefined) return stateFromCluster(run, cluster, release);
  if (ref) return stateFromRef(run, ref, release, fetchChart);
  if (!file) return notConsulted("`deployed` is not configured on the base branch");
  const tree = branch && !repository ? await Tree.open(run.store, await run.commit(branch)) : policy;
  return stateFromFile(
    run.engine,
    { name: file, text: await (repository ? run.foreignFile(repository, branch, file) : tree.text(file)) },
    release,
  );
}

/** `policy` is the base branch: a pull request cannot swap the state that it is checked against. */
export async function readState(run: Run, release: Release, policy: Tree, fetchChart: FetchChart): Promise<State> {
  const state = await readStored(run, release, policy, fetchChart);
  const { live, manifest, cluster } = run.overrides;
  if (live) return { ...state, cluster: undefined, live: liveFromFile(run.engine, live, release.namespace) };
  if (!manifest || cluster === undefined) return state;
  const opened = await run.cluster(cluster);
  return { ...state, cluster: opened, facts: opened.facts };
}

/** Reads the live side, now that the renders say which objects matter. */
export async function withLive(state: State, rendered: KubeObject[], hooks: KubeObject[]): Promise<State> {
  if (!state.cluster || !state.stored) return state;
  const { readLive } = await import("../sources/cluster/live.ts");
  const { notChecked, ...live } = await readLive(state.cluster, [...state.stored.objects, ...rendered], hooks);
  return { ...state, live, caveats: [...state.caveats, ...notChecked] };
}

export function renderContext({ stored, facts }: State, fetchChart: FetchChart): RenderContext {
  return {
    fetchChart,
    revision: stored?.latest ? stored.latest.revision + 1 : UNKNOWN_REVISION,
    kubeVersion: facts?.kubeVersion,
    apis: facts?.apis ?? apisOf(stored?.objects ?? []),
    likelyHelm: stored?.latest && (stored.latest.applyMethod ? 4 : 3),
  };
}
