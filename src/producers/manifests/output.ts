// Makes an output of plain documents, wherever they come from.

import type { JsonMap } from "../../kube/json.ts";
import { isMap, mapAt, newMap } from "../../kube/json.ts";
import { ManifestError } from "../../kube/manifest.ts";
import { oncePer } from "../../kube/memo.ts";
import type { KubeObject } from "../../kube/object.ts";
import { titleOf } from "../../kube/object.ts";
import { definesReleases } from "../../model/definitions.ts";
import type { Release } from "../../model/release.ts";
import { isInline } from "../../model/release.ts";
import { hasStandIn, withOtherStandIns } from "../../model/stand-in.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import { caveatOfGap } from "../../model/unchecked.ts";
import { withVariables } from "../../releases/flux/substitute.ts";
import type { Engine } from "../../render/engine.ts";
import { ChartError, OutOfReach } from "../../sources/errors.ts";
import type { Tree } from "../../sources/git/tree.ts";
import type { Documents } from "../../sources/kustomize/documents.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Output, Sources, UnreadPart } from "../output.ts";
import { manifestOf } from "../output.ts";
import { withoutCiphertext } from "./encrypted.ts";

type Stated = Documents["documents"];

const holdsStandIn = oncePer((document: JsonMap) => isMap(document.sops) || hasStandIn(JSON.stringify(document)));

function respelled(document: JsonMap, spell: (text: string) => string): JsonMap {
  return JSON.parse(spell(JSON.stringify(document)), (_, value) => (isMap(value) ? newMap(value) : value));
}

/** kubectl takes no other namespace than that of its flag. */
function inFlagsNamespace(stated: Stated[number]): Stated[number] {
  const { namespace, ...others } = mapAt(stated.document, "metadata");
  if (!hasStandIn(String(namespace))) return stated;
  return { ...stated, document: newMap(stated.document, { metadata: newMap(others) }) };
}

function substituted({ limits }: Engine, { source }: Release, documents: Stated): Stated {
  const variables = source.manifests?.variables;
  if (!variables) return documents;
  return documents.map(({ path, document }) => ({ path, document: withVariables(document, variables, path, limits) }));
}

/** `spell` gives the text of each stand-in. A document without any stays the very one that both sides share. */
function objectsIn(
  { reader }: Engine,
  { id }: Release,
  documents: Stated,
  spell: (text: string) => string,
): KubeObject[] {
  const spelled = (document: JsonMap): JsonMap =>
    holdsStandIn(document) ? withoutCiphertext(respelled(document, spell), spell) : document;
  try {
    return reader.objectsOf(
      documents.map(({ path, document }) => ({ path, document: spelled(document) })),
      id.namespace,
    );
  } catch (error) {
    if (!(error instanceof ManifestError)) throw error;
    throw new ChartError(error.fault, { file: error.source ? { path: error.source } : undefined });
  }
}

function throwFault({ fault, unread }: Documents): void {
  const first = fault ?? unread.find(({ isRefusal }) => isRefusal);
  if (!first) return;
  const { path, line, reason, isRefusal } = first;
  throw isRefusal ? new ChartError(reason, { file: { path, line } }) : new OutOfReach(`in ${code(path)}, ${reason}`);
}

function sourcesOf(texts: Map<string, string>, isInRepository: boolean): Sources {
  return {
    fileOf({ source: path = "" }) {
      const content = texts.get(path);
      return content === undefined ? undefined : { path, content, isInRepository };
    },
  };
}

function unfollowedDefinitions(objects: KubeObject[]): Unchecked[] {
  const titles = objects.filter(definesReleases).map((object) => code(titleOf(object)));
  if (titles.length === 0) return [];
  return [{ what: `what ${listed(titles)} deploys`, reason: "that is not followed from here", rulesOutSuccess: true }];
}

/** Nothing can be looked up under such a name. */
function namedByScript(release: Release, objects: KubeObject[]): Unchecked[] {
  const isUnknown = ({ apiVersion, kind, name, namespace }: KubeObject): boolean =>
    hasStandIn([apiVersion, kind, name, namespace].join());
  const isOfScript = release.source.manifests?.recipe.fillings !== undefined || isInline(release);
  if (!isOfScript || !objects.some(isUnknown)) return [];
  const reason = "only the deploy knows their names or their namespaces";
  return [{ what: "what some of its objects replace", reason, rulesOutSuccess: true }];
}

export async function outputOfDocuments(
  engine: Engine,
  tree: Tree,
  release: Release,
  read: Documents,
  leftOut: UnreadPart[] = [],
): Promise<Output> {
  throwFault(read);
  const { manifests, gaps, options } = release.source;
  const isFollowed = manifests?.own !== undefined;
  const own = read.documents.filter((it) => !isFollowed || it.isFromChart || !definesReleases(it.document));
  const placed = options.kubectl?.requiresNamespace ? own.map(inFlagsNamespace) : own;
  const documents = substituted(engine, release, placed);
  const objects = objectsIn(engine, release, documents, (it) => it);
  const hasSuppliedValues = documents.some(({ document }) => holdsStandIn(document));
  const variant = hasSuppliedValues ? objectsIn(engine, release, documents, withOtherStandIns) : undefined;
  const unreadParts = [
    ...read.unread.map((fault) => ({ ...fault, identity: tree.file(fault.path)?.id ?? "" })),
    ...leftOut,
  ];
  const unread = unreadParts.map(
    ({ path, reason }): Unchecked => ({ what: `part of ${code(path)}`, reason, rulesOutSuccess: true }),
  );
  const unnamed = namedByScript(release, objects);
  const isPartial = unread.length + gaps.length + unnamed.length > 0;
  const files = [...new Set(documents.map(({ path }) => path))].filter((path) => tree.file(path));
  return {
    release,
    objects,
    variant,
    hasSuppliedValues,
    unreadParts,
    sources: sourcesOf(await tree.texts(files), !manifests?.at),
    caveats: [...gaps.map(caveatOfGap), ...unread, ...unnamed, ...unfollowedDefinitions(objects)],
    manifest: () => ({ ...manifestOf(release, objects), isPartial }),
    blindSpot: () => new Set(),
    mayStillHold: () => false,
    cannotSpeakFor: (object) => isPartial || (isFollowed && definesReleases(object)),
    receipt: async () => ({ valuesFiles: [] }),
  };
}
