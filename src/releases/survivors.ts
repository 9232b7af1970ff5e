// A definition that leaves the repository, and that nothing deletes, goes on deploying the files that it names.

import type { JsonMap } from "../kube/json.ts";
import type { ManifestSource } from "../model/object-sources.ts";
import type { Release } from "../model/release.ts";
import { closureOf } from "../sources/kustomize/closure.ts";
import { filesOfDirectory } from "./argocd/directory.ts";
import { isKeptBySet } from "./argocd/set-policy.ts";
import type { Catalog } from "./catalog.ts";
import { digestOf } from "./extractor.ts";
import { scan } from "./flux/kustomization.ts";

export function survivesRemoval(old: Release, head: Catalog): boolean {
  const { isUnpruned, orphaning = [], object } = old.source.definition;
  if (!object) return false;
  return isUnpruned === true || isKeptBySet(old, head) || orphaning.some((key) => !head.parents.includes(key));
}

async function filesIn(
  catalog: Catalog,
  { recipe, paths: [folder = ""] }: ManifestSource,
): Promise<Partial<ManifestSource>> {
  const { tree, limits } = catalog;
  if (recipe.kind === "files") {
    const inputs = filesOfDirectory(tree, folder, recipe.directory);
    return { recipe: { ...recipe, files: inputs.filter((path) => !path.endsWith(".jsonnet")) }, inputs };
  }
  const listing: JsonMap = "resources" in recipe.overlay ? { resources: (await scan(catalog, folder)).resources } : {};
  const overlay = { ...recipe.overlay, ...listing };
  const { inputs } = await closureOf(tree, folder, overlay, limits);
  return { recipe: { ...recipe, overlay }, inputs: [...inputs] };
}

/** Base's release, with the files that this commit has for it. Undefined where the deployer finds no folder, and stops. */
export async function survivorIn(catalog: Catalog, old: Release): Promise<Release | undefined> {
  const { manifests } = old.source;
  if (!manifests) return old;
  if (manifests.at || !catalog.tree.folder(manifests.paths[0] ?? "")) return undefined;
  const found = { ...manifests, ...(await filesIn(catalog, manifests)) };
  // Nothing has built it, so its files stand for its objects.
  const own = manifests.own && { ...manifests.own, digest: digestOf([...catalog.charts.reach(found.inputs).values()]) };
  return { ...old, inputs: [...old.inputs, ...found.inputs], source: { ...old.source, manifests: { ...found, own } } };
}
