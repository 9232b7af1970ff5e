// Sums up what a bump does to CustomResourceDefinitions, be they rendered or in `crds/`.

import type { Json, Maybe } from "../../kube/json.ts";
import { at, compare, isMap, mapAt, mapsAt, scalarOf } from "../../kube/json.ts";
import type { ManifestReader } from "../../kube/manifest.ts";
import { documentsIn, ManifestError } from "../../kube/manifest.ts";
import type { KubeObject } from "../../kube/object.ts";
import { apiOf, indexById, titleOf } from "../../kube/object.ts";
import type { CrdChange } from "../../report/bump.ts";
import type { Chart } from "../../sources/chart/assemble.ts";
import { newCrdFiles } from "../../sources/chart/moves.ts";
import { searchTree } from "../../sources/git/search.ts";
import type { Tree } from "../../sources/git/tree.ts";

export interface CrdSide {
  charts: Chart[];
  objects: KubeObject[];
}

interface Redefinition {
  before: KubeObject;
  after: KubeObject;
}

const MOST_FILES = 200;
const MOST_BYTES = 8 * 2 ** 20;
const MOST_LOSSES = 20;

function readable(reader: ManifestReader, document: string): KubeObject[] {
  try {
    return reader.read(document, "", "repository");
  } catch (error) {
    if (error instanceof ManifestError) return [];
    throw error;
  }
}

/** The documents of `crds/` that the other side lacks, by all that follows their metadata. */
export function documentsOnlyIn(charts: Chart[], others: Chart[]): string[] {
  const documentsOf = (own: Chart[], theirs: Chart[]): string[] =>
    newCrdFiles(own, theirs).flatMap((file) => documentsIn(file.toString()));
  const specOf = (document: string): string => document.slice(Math.max(0, document.search(/^spec:/m)));
  const known = new Set(documentsOf(others, charts).map(specOf));
  return documentsOf(charts, others).filter((document) => /^\s*[^#\s]/m.test(document) && !known.has(specOf(document)));
}

function definitionsOf(side: CrdSide, other: CrdSide, reader: ManifestReader): Map<string, KubeObject> {
  const rendered = side.objects.filter(({ schemas }) => schemas);
  // Argo CD renders the folder with the rest.
  const isRendered = rendered.some(({ source }) => source?.includes("/crds/") && !source.includes("/templates/"));
  const documents = isRendered ? [] : documentsOnlyIn(side.charts, other.charts);
  return indexById([...documents.flatMap((it) => readable(reader, it)).filter(({ schemas }) => schemas), ...rendered]);
}

const versionsOf = ({ body }: KubeObject, role: "served" | "storage"): string[] =>
  mapsAt(body, "spec", "versions").flatMap((it) => (scalarOf(it[role]) === true ? String(scalarOf(it.name)) : []));

const schemaOf = ({ schemas }: KubeObject, object: KubeObject): Maybe => schemas?.get(apiOf(object)) as Maybe;

/** The fields of a value that the old schema names, and that the new one would prune. */
function* prunedFields(value: Json, old: Maybe, next: Maybe, path = ""): Generator<string> {
  if (!isMap(old) || !isMap(next)) return;
  if (Array.isArray(value)) {
    for (const item of value) yield* prunedFields(item, old.items, next.items, `${path}[]`);
    return;
  }
  const isOpen = next["x-kubernetes-preserve-unknown-fields"] === true || next.additionalProperties !== undefined;
  for (const [key, child] of Object.entries(mapAt(value))) {
    const was = at(old, "properties", key) ?? old.additionalProperties;
    const is = at(next, "properties", key) ?? next.additionalProperties;
    if (was !== undefined && is === undefined && !isOpen && key !== "metadata") yield `${path}.${key}`.slice(1);
    else yield* prunedFields(child, was, is, `${path}.${key}`);
  }
}

function lossesOf({ before, after }: Redefinition, object: KubeObject): CrdChange["lost"] {
  if (!before.schemas?.has(apiOf(object))) return [];
  const isServed = versionsOf(after, "served").some((version) => object.apiVersion.endsWith(`/${version}`));
  const fields = isServed
    ? prunedFields(object.body, schemaOf(before, object), schemaOf(after, object))
    : [object.apiVersion];
  return [...fields].map((field) => ({ object: titleOf(object), field }));
}

async function objectsInRepository(tree: Tree, changed: Redefinition[], reader: ManifestReader): Promise<KubeObject[]> {
  const apis = changed.flatMap(({ before }) => [...(before.schemas?.keys() ?? [])]);
  const apiVersions = [...new Set(apis.map((api) => api.slice(0, api.lastIndexOf("/"))))];
  if (apiVersions.length === 0) return [];
  const files = (await searchTree(tree, apiVersions, ["*.yaml", "*.yml"])).slice(0, MOST_FILES);
  const blobs = await tree.store.read(
    files.map(({ id }) => id),
    MOST_BYTES,
  );
  return [...(blobs?.values() ?? [])]
    .flatMap((blob) => documentsIn(blob.toString()))
    .filter((document) => apiVersions.some((apiVersion) => document.includes(apiVersion)))
    .flatMap((document) => readable(reader, document));
}

function summaryOf(change: Redefinition, users: KubeObject[]): CrdChange {
  const { before, after } = change;
  const served = { from: versionsOf(before, "served"), to: versionsOf(after, "served") };
  const stored = { from: versionsOf(before, "storage").join(), to: versionsOf(after, "storage").join() };
  const lost = new Map(users.flatMap((it) => lossesOf(change, it)).map((it) => [`${it.object} ${it.field}`, it]));
  return {
    name: after.name,
    served: served.from.toSorted().join() === served.to.toSorted().join() ? undefined : served,
    stored: stored.from === stored.to ? undefined : stored,
    lost: [...lost.values()].slice(0, MOST_LOSSES),
  };
}

export async function crdChanges(
  base: CrdSide,
  head: CrdSide,
  tree: Tree,
  reader: ManifestReader,
): Promise<CrdChange[]> {
  const former = definitionsOf(base, head, reader);
  const changed = [...definitionsOf(head, base, reader)].flatMap(([id, after]) => {
    const before = former.get(id);
    return before && compare(before.body.spec, after.body.spec) === "different" ? { before, after } : [];
  });
  const users = [...head.objects, ...(await objectsInRepository(tree, changed, reader))];
  return changed.map((change) => summaryOf(change, users));
}
