import { rename, writeFile } from "node:fs/promises";
import type { DeployerName } from "../config/repository.ts";
import { ARGO_NAMESPACE } from "../model/deployers/argocd.ts";
import type { Release } from "../model/release.ts";
import { newRelease } from "../model/release.ts";
import { readRecordOf, recordNamespaceOf } from "../pipeline/state.ts";
import { Engine } from "../render/engine.ts";
import { Cluster } from "../sources/cluster/cluster.ts";
import { readLive } from "../sources/cluster/live.ts";
import { withSurroundings } from "../sources/cluster/surroundings.ts";
import { errorCode, InputError } from "../sources/errors.ts";
import { readOperatorSettings } from "../sources/settings.ts";
import { writeSnapshot } from "../sources/snapshot.ts";
import { code } from "../text/phrases.ts";
import { ownAccess } from "./local-run.ts";
import { complain } from "./output.ts";

interface SnapshotFlags {
  release: string;
  namespace: string;
  deployer?: DeployerName;
  storageNamespace?: string;
  application?: string;
  kubeContext?: string;
  output?: string;
  settings?: string;
}

async function replaceFile(path: string, text: string): Promise<void> {
  try {
    await writeFile(`${path}.partial`, text);
    await rename(`${path}.partial`, path);
  } catch (error) {
    throw new InputError(`${code(path)} cannot be written (${errorCode(error)})`);
  }
}

function releaseNamed({ release: name, namespace, application, deployer, storageNamespace }: SnapshotFlags): Release {
  const object = { kind: "Application", name: application ?? name, namespace: ARGO_NAMESPACE };
  return newRelease({
    id: { name, namespace },
    source: { definition: { describedIn: "flags", lineage: [], object }, chart: { kind: "unknown", name, reason: "" } },
    policy: { deployer: deployer ?? (application ? "argocd" : "helm"), storageNamespace },
  });
}

export async function snapshotCommand(flags: SnapshotFlags): Promise<void> {
  const { release: name, namespace, kubeContext, output } = flags;
  const settings = await readOperatorSettings(flags.settings);
  const cluster = await Cluster.open(ownAccess(settings, kubeContext), settings.limits);
  try {
    const release = releaseNamed(flags);
    const stored = await readRecordOf(new Engine(settings), cluster, release);
    if (!stored)
      throw new InputError(`the cluster has no release ${code(name)} in ${code(recordNamespaceOf(release))}`);
    const own = await readLive(cluster, stored.objects, stored.hooks, false);
    const { notChecked, ...live } = await withSurroundings(cluster, own, stored.objects, stored.hooks);
    for (const { what, reason } of notChecked) complain(`the snapshot lacks ${what}: ${reason}`);
    const text = writeSnapshot({
      takenAt: new Date().toISOString(),
      name,
      namespace,
      stored,
      live,
      cluster: cluster.facts,
    });
    if (output) await replaceFile(output, text);
    else process.stdout.write(text);
  } finally {
    cluster.close();
  }
}
