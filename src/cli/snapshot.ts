import { rename, writeFile } from "node:fs/promises";
import type { DeployerName } from "../config/repository.ts";
import type { KubeObject } from "../kube/object.ts";
import { ARGO_NAMESPACE } from "../model/deployers/argocd.ts";
import type { Release } from "../model/release.ts";
import { newRelease, releaseTitle } from "../model/release.ts";
import { objectsNamedBy, readRecordOf, recordNamespaceOf } from "../pipeline/records.ts";
import type { Run } from "../pipeline/run.ts";
import { selectedReleases } from "../pipeline/run.ts";
import { catalogAt } from "../releases/catalog.ts";
import { chartFetcher } from "../releases/outside.ts";
import { Engine } from "../render/engine.ts";
import { Cluster } from "../sources/cluster/cluster.ts";
import { readLive } from "../sources/cluster/live.ts";
import { withSurroundings } from "../sources/cluster/surroundings.ts";
import { errorCode, InputError } from "../sources/errors.ts";
import { readOperatorSettings } from "../sources/settings.ts";
import { writeSnapshot } from "../sources/snapshot.ts";
import type { StoredRelease } from "../sources/state.ts";
import { code, listed } from "../text/phrases.ts";
import { ownAccess, withLocalRun } from "./local-run.ts";
import { complain } from "./output.ts";
import { withRenderedRun } from "./rendered.ts";

interface SnapshotFlags {
  release: string;
  namespace: string;
  deployer?: DeployerName;
  storageNamespace?: string;
  application?: string;
  kustomization?: string;
  repo: string;
  environment?: string;
  rendered?: string;
  kubeContext?: string;
  output?: string;
  settings?: string;
}

/** A release that may be in the cluster. Only kubectl's needs the objects in its files. */
interface Candidate {
  release: Release;
  named: KubeObject[];
}

async function replaceFile(path: string, text: string): Promise<void> {
  try {
    await writeFile(`${path}.partial`, text);
    await rename(`${path}.partial`, path);
  } catch (error) {
    throw new InputError(`${code(path)} cannot be written (${errorCode(error)})`);
  }
}

function ofChart({ release: name, namespace, application, deployer, storageNamespace }: SnapshotFlags): Candidate {
  const object = { kind: "Application", name: application ?? name, namespace: ARGO_NAMESPACE };
  const release = newRelease({
    id: { name, namespace },
    source: { definition: { describedIn: "flags", lineage: [], object }, chart: { kind: "unknown", name, reason: "" } },
    policy: { deployer: deployer ?? (application ? "argocd" : "helm"), storageNamespace },
  });
  return { release, named: [] };
}

function ofKustomization({ release: name, namespace, kustomization, storageNamespace }: SnapshotFlags): Candidate {
  const object = { kind: "Kustomization", name: kustomization ?? name, namespace };
  const release = newRelease({
    id: { name, namespace },
    source: {
      definition: { describedIn: "flags", lineage: [], object },
      chart: { kind: "none" },
      manifests: { paths: [], recipe: { kind: "files", files: [] }, inputs: [] },
    },
    policy: { deployer: "flux", storageNamespace },
  });
  return { release, named: [] };
}

async function kubectlReleaseAt(run: Run, commit: string, name: string): Promise<Candidate> {
  const catalog = await catalogAt(run, commit);
  if (catalog.fault) throw catalog.fault;
  const releases = selectedReleases(run, catalog).filter(({ policy }) => policy.deployer === "kubectl");
  const [release, other] = releases;
  if (!release) {
    throw new InputError(
      `kubectl deploys no release ${code(name)} to that namespace; \`chart-drift releases\` lists them`,
    );
  }
  if (other)
    throw new InputError(`pick one of ${listed(releases.map(({ id }) => code(releaseTitle(id))))} with --environment`);
  return { release, named: await objectsNamedBy(run, { release, tree: catalog.tree }, chartFetcher(run, catalog)) };
}

function ofKubectl({ release, namespace, environment, repo, settings, rendered }: SnapshotFlags): Promise<Candidate> {
  const flags = { release, namespace, environment, repo, settings };
  if (rendered)
    return withRenderedRun(flags, [rendered], (run, [commit = ""]) => kubectlReleaseAt(run, commit, release));
  return withLocalRun(flags, async (run, repository) => kubectlReleaseAt(run, await repository.workingTree(), release));
}

/** In the order in which they are looked for. */
async function candidatesFor(flags: SnapshotFlags): Promise<[Candidate, ...Candidate[]]> {
  if (flags.deployer === "kubectl" || flags.rendered) return [await ofKubectl(flags)];
  if (flags.kustomization) return [ofKustomization(flags)];
  return flags.deployer === "flux" ? [ofChart(flags), ofKustomization(flags)] : [ofChart(flags)];
}

async function firstRecord(
  engine: Engine,
  cluster: Cluster,
  candidates: [Candidate, ...Candidate[]],
): Promise<StoredRelease> {
  for (const { release, named } of candidates) {
    const stored = await readRecordOf(engine, cluster, release, async () => named);
    if (stored && stored.objects.length > 0) return stored;
  }
  const [{ release }] = candidates;
  throw new InputError(`the cluster has no release ${code(release.id.name)} in ${code(recordNamespaceOf(release))}`);
}

export async function snapshotCommand(flags: SnapshotFlags): Promise<void> {
  const { release: name, namespace, kubeContext, output } = flags;
  const settings = await readOperatorSettings(flags.settings);
  const candidates = await candidatesFor(flags);
  const cluster = await Cluster.open(ownAccess(settings, kubeContext), settings.limits);
  try {
    const stored = await firstRecord(new Engine(settings), cluster, candidates);
    const own = await readLive(cluster, [...stored.objects, ...candidates[0].named], stored.hooks, false);
    const { notChecked, ...live } = await withSurroundings(cluster, own, stored.objects, stored.hooks);
    for (const { what, reason } of notChecked) complain(`the snapshot lacks ${what}: ${reason}`);
    const takenAt = new Date().toISOString();
    const text = writeSnapshot({ takenAt, name, namespace, stored, live, cluster: cluster.facts });
    if (output) await replaceFile(output, text);
    else process.stdout.write(text);
  } finally {
    cluster.close();
  }
}
