// The objects that a script states itself: in a here-document, or by the flags of `kubectl create`.

import { posix } from "node:path";
import type { JsonMap } from "../../kube/json.ts";
import { isMap, textAt } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import { definesReleases } from "../../model/definitions.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { smallTexts } from "../../suspects/library.ts";
import type { ExtractionContext } from "../extractor.ts";
import type { Arguments } from "./arguments.ts";
import { editsFrom, reaches } from "./edits.ts";
import { NO_TEXT } from "./files.ts";
import { filledIn } from "./filters.ts";
import type { KubectlCall } from "./kubectl-calls.ts";
import { mayRunBesideScript } from "./kubectl-calls.ts";
import { objectCreatedBy, pathsGivenTo } from "./kubectl-create.ts";
import { keepWithin } from "./limits.ts";
import type { Printed } from "./printed.ts";
import { repositoryPath, withStandInsOfDefaults } from "./unknowns.ts";
import { credentialsIn } from "./variables.ts";

export interface InlineObjects {
  /** None where they cannot be told. */
  documents: JsonMap[];
  /** The committed files whose text goes into them. */
  inputs: string[];
}

function documentsOf(text: string, limits: YamlLimits): JsonMap[] {
  const isObject = (document: JsonMap): boolean =>
    [textAt(document, "apiVersion"), textAt(document, "kind")].every((it) => it && !hasStandIn(it)) &&
    textAt(document, "metadata", "name") !== undefined;
  try {
    const documents = parseYaml(text, limits).filter((document) => document !== null);
    return documents.every(isMap) && documents.every(isObject) ? documents : [];
  } catch (error) {
    if (error instanceof YamlError) return [];
    throw error;
  }
}

function startOf(tree: Tree, call: KubectlCall, words: string[]): string {
  const isFromRoot = (word: string): boolean =>
    typeof tree.find(repositoryPath(call.world.folder, word) ?? "/") === "object";
  return words.some(isFromRoot) || !mayRunBesideScript(call) ? "" : cleanPath(call.lineage[0] ?? "", "..");
}

async function objectsCreated(tree: Tree, call: KubectlCall, command: Arguments): Promise<InlineObjects> {
  const words = pathsGivenTo(command);
  keepWithin("sources", words.length);
  const start = startOf(tree, call, words);
  const edits = [...call.edits, ...editsFrom(start, call.edits)];
  const pathOf = (word: string): string | undefined => {
    const path = call.world.elsewhere ? undefined : repositoryPath(cleanPath(start, call.world.folder), word);
    return path === undefined || edits.some((edit) => reaches(edit, path)) ? undefined : path;
  };
  const namesIn = (word: string): string[] | undefined => {
    const folder = pathOf(word);
    const isWritten = edits.some(({ place }) => place !== undefined && cleanPath(place, "..") === folder);
    if (folder === undefined || isWritten || !tree.folder(folder)) return undefined;
    const names = tree.filesBelow(folder).map((path) => posix.relative(`/${folder}`, `/${path}`));
    return names.filter((name) => !name.includes("/"));
  };
  const named = words.flatMap((word) => namesIn(word)?.map((name) => `${word}/${name}`) ?? word);
  const entries = named.flatMap((word) => tree.file(pathOf(word) ?? "/") ?? []);
  const texts = new Map([...(await smallTexts(tree, entries))].filter(([, text]) => !NO_TEXT.test(text)));
  const textOf = (word: string): string | undefined => texts.get(tree.file(pathOf(word) ?? "/")?.path ?? "/");
  const document = objectCreatedBy(command, { textOf, namesIn, credentials: credentialsIn(call.world) });
  return { documents: document ? [document] : [], inputs: [...texts.keys()] };
}

/** Argo CD and Flux are followed only from files. */
export async function inlineObjectsOf(
  { tree, engine }: ExtractionContext,
  call: KubectlCall,
  { hereDocument = "", created, filters = [] }: Printed,
): Promise<InlineObjects> {
  if (created && filters.length === 0) return objectsCreated(tree, call, created);
  const text = filledIn(filters, withStandInsOfDefaults(hereDocument), call.world)?.text;
  const documents = documentsOf(text ?? "", engine.limits);
  return { documents: documents.some(definesReleases) ? [] : documents, inputs: [] };
}
