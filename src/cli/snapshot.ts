import { rename, writeFile } from "node:fs/promises";
import { Engine } from "../render/engine.ts";
import { Cluster } from "../sources/cluster/cluster.ts";
import { readLive } from "../sources/cluster/live.ts";
import { readStoredRelease } from "../sources/cluster/release-store.ts";
import { errorCode, InputError } from "../sources/errors.ts";
import { readOperatorSettings } from "../sources/settings.ts";
import { writeSnapshot } from "../sources/snapshot.ts";
import { code } from "../text/phrases.ts";
import { ownAccess } from "./local-run.ts";
import { complain } from "./output.ts";

interface SnapshotFlags {
  release: string;
  namespace: string;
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

export async function snapshotCommand({
  release: name,
  namespace,
  kubeContext,
  output,
  ...flags
}: SnapshotFlags): Promise<void> {
  const settings = await readOperatorSettings(flags.settings);
  const { reader, limits } = new Engine(settings);
  const cluster = await Cluster.open(ownAccess(settings, kubeContext), limits);
  try {
    const stored = await readStoredRelease(cluster, { name, namespace, storageNamespace: namespace }, reader, limits);
    if (!stored) throw new InputError(`the cluster has no release ${code(name)} in ${code(namespace)}`);
    const { notChecked, ...live } = await readLive(cluster, stored.objects, stored.hooks, false);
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
