// How far the deployer has come, by its own account.

import type { SavedRelease } from "../gate/prediction-file.ts";
import type { Maybe } from "../kube/json.ts";
import { at, mapsAt, textAt } from "../kube/json.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Release } from "../model/release.ts";
import { recordNamespaceOf } from "../pipeline/records.ts";
import type { Cluster } from "../sources/cluster/cluster.ts";
import type { StoredRelease } from "../sources/state.ts";

export type Progress = "done" | "pending" | "failed" | "rolled back" | "not deployed";

function ofHelm({ afterRevision }: SavedRelease, stored: StoredRelease | undefined): Progress {
  const latest = stored?.latest;
  if (!latest) return "not deployed";
  if (latest.status.startsWith("pending")) return "pending";
  if (afterRevision !== undefined && latest.revision <= afterRevision) return "not deployed";
  if (latest.status !== "deployed") return "failed";
  return stored.isRollback && afterRevision !== undefined ? "rolled back" : "done";
}

function ofArgo(application: Maybe): Progress {
  const phase = textAt(application, "status", "operationState", "phase");
  if (at(application, "operation") || phase === "Running" || phase === "Terminating") return "pending";
  return phase === "Failed" || phase === "Error" ? "failed" : "done";
}

function ofFlux(definition: Maybe): Progress {
  const ready = mapsAt(definition, "status", "conditions").find(({ type }) => type === "Ready");
  if (ready?.status === "Unknown" || ready?.reason === "DependencyNotReady") return "pending";
  return ready?.status === "False" ? "failed" : "done";
}

export async function progressOf(
  cluster: Cluster,
  release: Release,
  saved: SavedRelease,
  stored: StoredRelease | undefined,
): Promise<Progress> {
  const holder = { name: saved.definition?.name ?? saved.name, namespace: recordNamespaceOf(release) };
  const read = (apiVersion: string, kind: string): Promise<Maybe> => cluster.getRaw({ apiVersion, kind, ...holder });
  const unlessMissing = (progress: Progress): Progress => (progress === "done" && !stored ? "not deployed" : progress);
  switch (deployerOf(release).state) {
    case "helm-record":
      return ofHelm(saved, stored);
    case "application":
      return unlessMissing(ofArgo(await read("argoproj.io/v1alpha1", "Application")));
    case "inventory":
      return unlessMissing(ofFlux(await read("kustomize.toolkit.fluxcd.io/v1", "Kustomization")));
    case "last-applied":
      return unlessMissing("done");
  }
}
