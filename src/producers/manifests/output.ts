// Makes an output of plain documents, wherever they come from.

import { ManifestError } from "../../kube/manifest.ts";
import type { KubeObject } from "../../kube/object.ts";
import { titleOf } from "../../kube/object.ts";
import { definesReleases } from "../../model/definitions.ts";
import type { Release } from "../../model/release.ts";
import { hasStandIn, withOtherStandIns } from "../../model/stand-in.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import { caveatOfGap } from "../../model/unchecked.ts";
import { withVariables } from "../../releases/flux/substitute.ts";
import type { Engine } from "../../render/engine.ts";
import { ChartError, OutOfReach } from "../../sources/errors.ts";
import type { Tree } from "../../sources/git/tree.ts";
import type { Documents } from "../../sources/kustomize/documents.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Output, Sources } from "../output.ts";
import { manifestOf } from "../output.ts";
import { withoutCiphertext } from "./encrypted.ts";

type Stated = Documents["documents"];

function manifestText(
  { limits }: Engine,
  { source }: Release,
  documents: Stated,
  spell: (text: string) => string,
): string {
  const variables = source.manifests?.variables;
  const texts = documents.map(({ path, document }) => {
    const filled = variables ? withVariables(document, variables, path, limits) : document;
    const readable = withoutCiphertext(JSON.parse(spell(JSON.stringify(filled))), spell);
    return `---\n# Source: ${path.replace(/\s/g, " ")}\n${JSON.stringify(readable)}\n`;
  });
  return texts.join("");
}

function objectsIn({ reader }: Engine, { id }: Release, text: string): KubeObject[] {
  try {
    return reader.read(text, id.namespace, "repository");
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

export async function outputOfDocuments(
  engine: Engine,
  tree: Tree,
  release: Release,
  read: Documents,
): Promise<Output> {
  throwFault(read);
  const { manifests, gaps } = release.source;
  const isFollowed = manifests?.own !== undefined;
  const documents = read.documents.filter(({ document }) => !(isFollowed && definesReleases(document)));
  const text = manifestText(engine, release, documents, (it) => it);
  const objects = objectsIn(engine, release, text);
  const hasSuppliedValues = hasStandIn(text) || documents.some(({ document }) => document.sops);
  const variant = hasSuppliedValues
    ? objectsIn(engine, release, manifestText(engine, release, documents, withOtherStandIns))
    : undefined;
  const unread = read.unread.map(
    ({ path, reason }): Unchecked => ({ what: `part of ${code(path)}`, reason, rulesOutSuccess: true }),
  );
  const isPartial = unread.length + gaps.length > 0;
  const files = [...new Set(documents.map(({ path }) => path))].filter((path) => tree.file(path));
  return {
    release,
    objects,
    variant,
    hasSuppliedValues,
    sources: sourcesOf(await tree.texts(files), !manifests?.at),
    caveats: [...gaps.map(caveatOfGap), ...unread, ...unfollowedDefinitions(objects)],
    manifest: () => manifestOf(release, objects),
    blindSpot: () => new Set(),
    mayStillHold: () => false,
    cannotSpeakFor: (object) => isPartial || (isFollowed && definesReleases(object)),
    receipt: async () => ({ valuesFiles: [] }),
  };
}
