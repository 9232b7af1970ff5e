// How far the deployer has come, by its own account.

import type { Maybe } from "../kube/json.ts";
import { at, mapsAt, newMap, textAt } from "../kube/json.ts";
import type { KubeObject, ObjectRef } from "../kube/object.ts";
import { toObject } from "../kube/object.ts";
import type { ReleaseAddress } from "../model/awaited-deploy.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import { PLAIN_UPGRADE } from "../model/options.ts";
import type { Release } from "../model/release.ts";
import { newRelease } from "../model/release.ts";
import { readRecordOf, recordNamespaceOf } from "../pipeline/records.ts";
import type { Engine } from "../render/engine.ts";
import type { Cluster } from "../sources/cluster/cluster.ts";
import type { StoredRelease } from "../sources/state.ts";

export type Progress = "done" | "pending" | "failed" | "rolled back" | "not deployed";

export interface Standing {
  progress: Progress;
  /** When it last deployed or tried to, where it says. */
  since?: string;
  stored?: StoredRelease;
}

function ofHelm({ afterRevision }: ReleaseAddress, stored: StoredRelease | undefined): Progress {
  const latest = stored?.latest;
  if (!latest) return "not deployed";
  if (latest.status.startsWith("pending")) return "pending";
  if (afterRevision !== undefined && latest.revision <= afterRevision) return "not deployed";
  if (latest.status !== "deployed") return "failed";
  return stored.isRollback && afterRevision !== undefined ? "rolled back" : "done";
}

function ofArgo(application: Maybe): Standing {
  const phase = textAt(application, "status", "operationState", "phase");
  if (at(application, "operation") || phase === "Running" || phase === "Terminating") return { progress: "pending" };
  const since = textAt(application, "status", "operationState", "finishedAt");
  return { progress: phase === "Failed" || phase === "Error" ? "failed" : "done", since };
}

function ofFlux(definition: Maybe): Standing {
  const ready = mapsAt(definition, "status", "conditions").find(({ type }) => type === "Ready");
  if (ready?.status === "Unknown" || ready?.reason === "DependencyNotReady") return { progress: "pending" };
  // A Kustomization turns ready anew at each interval, so only the time of a failure tells anything.
  if (ready?.status !== "False") return { progress: "done" };
  return { progress: "failed", since: textAt(ready, "lastTransitionTime") };
}

export function releaseAt(address: ReleaseAddress): Release {
  const { name, namespace, environment, deployer, storageNamespace, fieldManager, hasChart } = address;
  return newRelease({
    id: { name, namespace, environment },
    source: {
      definition: { lineage: [], object: address.definition },
      chart: hasChart ? { kind: "unknown", name, reason: "" } : { kind: "none" },
      manifests: hasChart ? undefined : { paths: [], recipe: { kind: "files", files: [] }, inputs: [] },
      options: { ...PLAIN_UPGRADE, kubectl: { fieldManager } },
    },
    policy: { deployer, storageNamespace },
  });
}

const asObject = ({ apiVersion, kind, namespace, name }: ObjectRef): KubeObject =>
  toObject(newMap({ apiVersion, kind, metadata: { name } }), namespace, "deployed");

/** `named` are the objects to look at, where the deployer keeps no list of its own. */
export async function standingOf(
  engine: Engine,
  cluster: Cluster,
  address: ReleaseAddress,
  named: ObjectRef[],
): Promise<Standing> {
  const release = releaseAt(address);
  const stored = await readRecordOf(engine, cluster, release, async () => named.map(asObject));
  const holder = { name: address.definition?.name ?? address.name, namespace: recordNamespaceOf(release) };
  const read = (apiVersion: string, kind: string): Promise<Maybe> => cluster.getRaw({ apiVersion, kind, ...holder });
  const withRecord = (standing: Standing): Standing =>
    standing.progress === "done" && !stored ? { progress: "not deployed" } : { ...standing, stored };
  switch (deployerOf(release).state) {
    case "helm-record":
      return withRecord({ progress: ofHelm(address, stored), since: stored?.latest?.startedAt });
    case "application":
      return withRecord(ofArgo(await read("argoproj.io/v1alpha1", "Application")));
    case "inventory":
      return withRecord(ofFlux(await read("kustomize.toolkit.fluxcd.io/v1", "Kustomization")));
    case "last-applied":
      return withRecord({ progress: "done" });
  }
}
