// A folder of plain manifests, as Argo CD reads it.

import { posix } from "node:path";
import { isMap, mapsAt } from "../../kube/json.ts";
import { documentsIn } from "../../kube/manifest.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { parseYaml } from "../../kube/yaml.ts";
import { matchesGlob } from "../../model/deployers/argocd-glob.ts";
import type { FilesRecipe } from "../../model/object-sources.ts";
import type { Tree } from "../../sources/git/tree.ts";
import type { FileFault } from "../../sources/kustomize/closure.ts";
import type { Documents } from "../../sources/kustomize/documents.ts";
import { readDocuments } from "../../sources/kustomize/documents.ts";

export const isMarkedToSkip = (text = ""): boolean => text.includes("+argocd:skip-file-rendering");

export function filesOfDirectory(tree: Tree, folder: string, directory: FilesRecipe["directory"]): string[] {
  const { recurse, include, exclude } = directory ?? {};
  return tree.filesBelow(folder).filter((path) => {
    const name = posix.relative(`/${tree.folder(folder)?.path}`, `/${path}`);
    if (!/\.(ya?ml|json|jsonnet)$/.test(name) || (!recurse && name.includes("/"))) return false;
    return (!include || matchesGlob(include, name)) && !(exclude && matchesGlob(exclude, name));
  });
}

/** Argo CD passes over a YAML file that it cannot read, unless it looks like a manifest. */
function mustBeReadable(path: string, text = ""): boolean {
  return path.endsWith(".json") || ["apiVersion:", "kind:", "metadata:"].every((word) => text.includes(word));
}

function lacksKind(document: string, limits: YamlLimits): boolean {
  if (/^kind: *\w/m.test(document)) return false;
  return parseYaml(document, limits).some((it) => it !== null && !(isMap(it) && it.kind));
}

function kindlessDocument(path: string, text: string, limits: YamlLimits): FileFault[] {
  // A directive or an alias may reach across documents, so only a whole text is sure to parse.
  const documents = /^%|\*\w/m.test(text) && text.includes("---") ? [] : documentsIn(text);
  if (!mustBeReadable(path, text) || !documents.some((document) => lacksKind(document, limits))) return [];
  return [{ path, reason: "a document has no `kind`", isRefusal: true }];
}

/** Any kind of list gives its items. */
function itemsOf(stated: Documents["documents"][number]): Documents["documents"] {
  const { document } = stated;
  const isList = String(document.kind).endsWith("List") && "items" in document;
  return isList ? mapsAt(document, "items").map((item) => ({ ...stated, document: item })) : [stated];
}

export async function readDirectory(tree: Tree, files: string[], limits: YamlLimits): Promise<Documents> {
  const { texts } = await tree.textsAtHand(files);
  const taken = files.filter((path) => !isMarkedToSkip(texts.get(path)));
  const { documents, unread } = await readDocuments(tree, taken, limits);
  const broken = unread.map((it) => ({
    ...it,
    isRefusal: texts.has(it.path) && mustBeReadable(it.path, texts.get(it.path)),
  }));
  const parsed = taken.filter((path) => !unread.some((fault) => fault.path === path));
  const kindless = parsed.flatMap((path) => kindlessDocument(path, texts.get(path) ?? "", limits));
  return { documents: documents.flatMap(itemsOf), unread: [...broken, ...kindless] };
}
