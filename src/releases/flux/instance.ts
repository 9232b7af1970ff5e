// A FluxInstance stands in for `flux bootstrap`: Flux Operator makes a source and a root Kustomization of its `sync`.

import type { JsonMap } from "../../kube/json.ts";
import { at, isMap, mapAt, mapsAt, textAt } from "../../kube/json.ts";
import { parseYaml } from "../../kube/yaml.ts";
import { asInputFault } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { ExtractionContext, Stated, Trail } from "../extractor.ts";
import { extraction } from "../extractor.ts";
import type { Applied } from "../gitops/folders.ts";
import { isThisRepository } from "../gitops/git-source.ts";
import { isOfKind, notFollowed } from "../gitops/trail.ts";
import { OPERATOR_GROUP } from "./waiting.ts";

export const isFluxInstance = (stated: Stated): boolean => isOfKind(stated, OPERATOR_GROUP, "FluxInstance");

/** Undefined unless it syncs a folder of this repository. */
export async function syncedFolderOf(context: ExtractionContext, { document }: Stated): Promise<string | undefined> {
  const { kind, url = "", path } = mapAt(document, "spec", "sync");
  const folder = cleanPath(String(path ?? ""));
  if (path === undefined || !context.tree.folder(folder)) return undefined;
  if (kind !== "GitRepository") return folder || undefined;
  return (await isThisRepository(context, { url: String(url), probe: folder })) ? folder : undefined;
}

function syncObjectsOf({ document }: Stated): JsonMap[] {
  const { kind = "", url = "", ref = "", path = "", name: stated } = mapAt(document, "spec", "sync");
  const namespace = textAt(document, "metadata", "namespace") ?? "flux-system";
  const name = stated ?? namespace;
  const metadata = { name, namespace };
  // The operator deletes nothing that was synced when it uninstalls Flux.
  const spec = { interval: "10m", path, prune: true, deletionPolicy: "Orphan", sourceRef: { kind, name } };
  return [
    { apiVersion: "source.toolkit.fluxcd.io/v1", kind, metadata, spec: { url, ref: { name: ref } } },
    { apiVersion: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization", metadata, spec },
  ];
}

/** Its other patches are for the controllers. */
async function patchedSyncObjects({ engine, signal }: ExtractionContext, instance: Stated): Promise<JsonMap[]> {
  const objects = syncObjectsOf(instance);
  const patches = mapsAt(instance.document, "spec", "kustomize", "patches")
    .filter((it) => objects.some(({ kind }) => at(it, "target", "kind") === kind))
    .map((it) => ({ patch: textAt(it, "patch") ?? "", target: mapAt(it, "target") }));
  if (patches.length === 0) return objects;
  const manifest = objects.map((object) => JSON.stringify(object)).join("\n---\n");
  return parseYaml(await engine.kustomizer.postRender(manifest, { patches }, signal), engine.limits).filter(isMap);
}

export async function openInstance(context: ExtractionContext, instance: Stated, trail: Trail): Promise<Applied> {
  const { path } = instance;
  try {
    const objects = await patchedSyncObjects(context, instance);
    const own = { ...trail, inputs: [path], isPruned: false, isReviewed: true };
    const documents = objects.map((document) => ({ path, document, trail: own }));
    return { documents, found: extraction(), isBroken: false, isWhole: true };
  } catch (error) {
    const found = notFollowed({ ...instance, trail }, asInputFault(error).message);
    return { documents: [], found, isBroken: true, isWhole: false };
  }
}
