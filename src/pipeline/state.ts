import { DEFAULT_MAX_AGE_DAYS } from "../config/repository.ts";
import { at, isMap } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { apiOf, hookEvents, indexById } from "../kube/object.ts";
import type { ReleaseName } from "../model/deployers/deployer.ts";
import type { NamedText, Release } from "../model/release.ts";
import { hasChart, isOnlyParent } from "../model/release.ts";
import { NO_EARLIER_RELEASE } from "../model/unchecked.ts";
import { asStored } from "../producers/as-deployed/objects.ts";
import type { Output } from "../producers/output.ts";
import { produce } from "../producers/registry.ts";
import type { ReleaseAt } from "../releases/catalog.ts";
import { releaseAsOf } from "../releases/catalog.ts";
import type { Engine } from "../render/engine.ts";
import type { RenderContext } from "../render/plan.ts";
import { UNKNOWN_REVISION } from "../render/plan.ts";
import type { FetchChart } from "../sources/chart/assemble.ts";
import { ChartError, describeChartError, InputError, OutOfReach, orChartError } from "../sources/errors.ts";
import type { Tree } from "../sources/git/tree.ts";
import type { State } from "../sources/release-state.ts";
import { isSnapshot, readSnapshot } from "../sources/snapshot.ts";
import type { Live } from "../sources/state.ts";
import { readObjects, requireObjects } from "../sources/state.ts";
import { code, count } from "../text/phrases.ts";
import { withRenderedNamespaces } from "./cluster-scoped.ts";
import { objectsNamedBy, readRecordOf, recordNamespaceOf } from "./records.ts";
import type { Run } from "./run.ts";

export const notConsulted = (reason: string): State => ({
  source: "base",
  caveats: [{ what: "the stored release", reason: `no release was consulted, so base stands in for it: ${reason}` }],
});

function stateFromSnapshot({ name, text }: NamedText, release: ReleaseName): State {
  const snapshot = readSnapshot(text, name);
  if (snapshot.name !== release.name || snapshot.namespace !== release.namespace) {
    const [found, wanted] = [snapshot, release].map((it) => code(`${it.namespace}/${it.name}`));
    throw new InputError(`the snapshot ${code(name)} is of ${found}, not of ${wanted}`);
  }
  const { stored, live, takenAt, cluster } = snapshot;
  return { source: "snapshot", stored, live, takenAt, facts: cluster, caveats: [] };
}

const HOOK_ANNOTATION = ["metadata", "annotations", "helm.sh/hook"];
const manifestNamed = ({ name }: NamedText): string => `the stored manifest ${code(name)}`;

function stateFromManifest(file: NamedText, all: KubeObject[]): State {
  const what = manifestNamed(file);
  // By the bare document first, since to open an object is to conceal all of it.
  const isHook = (object: KubeObject): boolean =>
    isMap(object.document) && at(object.document, ...HOOK_ANNOTATION) !== undefined && hookEvents(object).length > 0;
  const objects = all.filter((object) => !isHook(object));
  return { source: "file", stored: { objects: requireObjects(objects, what), hooks: all.filter(isHook) }, caveats: [] };
}

export function stateFromFile({ reader }: Engine, file: NamedText, release: ReleaseName): State {
  if (isSnapshot(file.text)) return stateFromSnapshot(file, release);
  return stateFromManifest(file, readObjects(reader, file.text, release.namespace, manifestNamed(file)));
}

export function liveFromFile({ reader }: Engine, { name, text }: NamedText, namespace: string): Live {
  const what = `the live file ${code(name)}`;
  const objects = readObjects(reader, text, namespace, what);
  // An empty list is kubectl's answer; an empty file is a command that failed.
  return { objects: /\bitems"?:/.test(text) ? objects : requireObjects(objects, what), absent: "all" };
}

export function withUnrecorded(state: State, unrecorded: KubeObject[] = []): State {
  if (!state.stored || unrecorded.length === 0) return state;
  const caveat = { what: "some sources' stored objects", reason: "the stored manifest has none, so base stands in" };
  const stored = { ...state.stored, objects: [...state.stored.objects, ...unrecorded] };
  return { ...state, stored, caveats: [...state.caveats, caveat] };
}

/** The state without the stored objects that neither side holds, and that head cannot speak for. */
export function ownPartOf(read: State, { cannotSpeakFor }: Output, rendered: KubeObject[]): State {
  const state = withRenderedNamespaces(read, rendered);
  if (!state.stored || !cannotSpeakFor) return state;
  const own = indexById(rendered);
  const objects = state.stored.objects.filter((object) => own.has(object.id) || !cannotSpeakFor(object));
  return { ...state, stored: { ...state.stored, objects } };
}

async function stateFromCluster(run: Run, name: string, side: ReleaseAt, fetchChart: FetchChart): Promise<State> {
  const { release } = side;
  const cluster = await run.cluster(name);
  const { Forbidden } = await import("../sources/cluster/client.ts");
  const namedObjects = (): Promise<KubeObject[]> => objectsNamedBy(run, side, fetchChart);
  const stored = await readRecordOf(run.engine, cluster, release, namedObjects).catch((error: unknown) => {
    // A grant that was made for a repository's charts need not cover the plain objects beside them.
    const isUngranted = error instanceof Forbidden && !hasChart(release) && !release.source.definition.describedIn;
    if (isUngranted || error instanceof OutOfReach) return error;
    throw error;
  });
  if (stored instanceof Error) return notConsulted(stored.message);
  if (stored) return { source: "cluster", stored, cluster, facts: cluster.facts, caveats: [] };
  const place = recordNamespaceOf(release);
  if (run.deploy) {
    const reason = `the cluster has no release ${code(release.id.name)} in ${code(place)}, so this is a first install`;
    const caveats = [{ what: NO_EARLIER_RELEASE, reason }];
    return { source: "base", isFirstInstall: true, cluster, facts: cluster.facts, caveats };
  }
  const reason = `the cluster has no release ${code(release.id.name)} in ${code(place)}, so this is a first install or the name is mistyped`;
  return { ...notConsulted(reason), facts: cluster.facts };
}

async function stateFromRef(run: Run, ref: string, release: Release, fetchChart: FetchChart): Promise<State> {
  const tree = await run.git.treeAt({ ref });
  const deployed = await releaseAsOf(run, tree, release);
  const context = { fetchChart, revision: UNKNOWN_REVISION - 1, apis: [] };
  const output = await orChartError(produce(run, { tree, release: deployed }, context));
  const what = `the deployed ref ${code(ref)}`;
  if (output instanceof ChartError) throw new InputError(`${what} does not render: ${describeChartError(output)}`);
  const { objects, hooks } = asStored(output);
  return {
    source: "ref",
    stored: { objects: isOnlyParent(deployed) ? objects : requireObjects(objects, what), hooks },
    caveats: [],
  };
}

async function readStored(run: Run, release: Release, policy: Tree, fetchChart: FetchChart): Promise<State> {
  const source = release.policy.stored;
  switch (source?.kind) {
    case undefined:
      return notConsulted("`deployed` is not configured on the base branch");
    case "given":
      return stateFromFile(run.engine, source.file, release.id);
    case "cluster":
      return stateFromCluster(run, source.name, { release, tree: policy }, fetchChart);
    case "ref":
      return stateFromRef(run, source.ref, release, fetchChart);
    case "file": {
      const { path, branch, repository } = source;
      const tree = branch || repository ? await run.git.treeAt({ repository, ref: branch ?? "HEAD" }) : policy;
      return stateFromFile(run.engine, { name: path, text: await tree.text(path) }, release.id);
    }
  }
}

const MILLISECONDS_A_DAY = 86_400_000;

function withAge(state: State, { policy: { maxAgeDays = DEFAULT_MAX_AGE_DAYS } }: Release): State {
  if (!state.takenAt || Date.now() - Date.parse(state.takenAt) <= maxAgeDays * MILLISECONDS_A_DAY) return state;
  const reason = `the snapshot is older than ${count(maxAgeDays, "day")}. Take a new one, or raise \`deployed.maxAgeDays\``;
  const what = `what has happened in the cluster since ${state.takenAt.slice(0, 10)}`;
  return { ...state, caveats: [...state.caveats, { what, reason, rulesOutSuccess: true }] };
}

/** `policy` is the base branch: a pull request cannot swap the state that it is checked against. */
export async function readState(run: Run, release: Release, policy: Tree, fetchChart: FetchChart): Promise<State> {
  const state = withAge(await readStored(run, release, policy, fetchChart), release);
  const { live } = release.policy;
  if (!live) return state;
  if (live.kind === "given") {
    return { ...state, cluster: undefined, live: liveFromFile(run.engine, live.file, release.id.namespace) };
  }
  const cluster = await run.cluster(live.name);
  return { ...state, cluster, facts: cluster.facts };
}

/** Reads the live side, now that the renders say which objects matter. Only a review looks around `proposed`. */
export async function withLive(
  state: State,
  rendered: KubeObject[],
  hooks: KubeObject[],
  proposed?: KubeObject[],
): Promise<State> {
  const { cluster, stored } = state;
  if (!cluster || !(stored || state.isFirstInstall)) return state;
  const { readLive } = await import("../sources/cluster/live.ts");
  const { withSurroundings } = await import("../sources/cluster/surroundings.ts");
  const own = await readLive(cluster, [...(stored?.objects ?? []), ...rendered], hooks);
  const { notChecked, ...live } = proposed ? await withSurroundings(cluster, own, proposed, hooks) : own;
  return { ...state, live, caveats: [...state.caveats, ...notChecked] };
}

export function renderContext({ stored, facts, isFirstInstall }: State, fetchChart: FetchChart): RenderContext {
  const nextRevision = stored?.latest ? stored.latest.revision + 1 : UNKNOWN_REVISION;
  return {
    fetchChart,
    revision: isFirstInstall ? 1 : nextRevision,
    isInstall: isFirstInstall,
    kubeVersion: facts?.kubeVersion,
    apis: facts?.apis ?? [...new Set(stored?.objects.map(apiOf))],
    likelyHelm: stored?.latest && (stored.latest.applyMethod ? 4 : 3),
  };
}
