// The values that a state's templates see: its own `values`, its environment's, and those that its parent passes.

import pMap from "p-map";
import type { JsonMap, Maybe } from "../../kube/json.ts";
import { isMap, listAt, mapAt, mapValues, newMap, textAt } from "../../kube/json.ts";
import { mergeValues, parseValues } from "../../model/values-paths.ts";
import { InputError } from "../../sources/errors.ts";
import { code } from "../../text/phrases.ts";
import { keysOnly } from "../../values/encrypted.ts";
import type { ExtractionContext } from "../extractor.ts";
import type { StateFiles } from "./files.ts";
import { skipsMissing } from "./files.ts";
import { overlayValues } from "./merge.ts";
import { Refused } from "./refusal.ts";
import { documentsIn } from "./syntax.ts";
import type { StateTemplates } from "./templates.ts";

/** What it takes to read the values files of one state. */
export interface ValuesReader {
  context: ExtractionContext;
  files: StateFiles;
  templates: StateTemplates;
  isLegacy: boolean;
}

export interface Environment {
  name: string;
  kubeContext?: string;
  /** From the state's own `values`. */
  defaults: JsonMap;
  values: JsonMap;
}

export const emptyEnvironment = (name: string): Environment => ({ name, defaults: newMap(), values: newMap() });

export const valuesOf = ({ defaults, values }: Environment): JsonMap => overlayValues(defaults, values);

/** What a template sees. */
export function templateData(environment: Environment, values = valuesOf(environment)): JsonMap {
  const { name, kubeContext = "" } = environment;
  return {
    Environment: { Name: name, Values: environment.values, KubeContext: kubeContext },
    Values: values,
    StateValues: values,
    Namespace: "",
  };
}

interface Listing {
  /** Those of the state that lists the entries. */
  files: StateFiles;
  /** What a template among them sees. */
  seen: Environment;
  mayBeMissing?: boolean;
  /** `mergeStrategy: fallback`. */
  firstWins?: boolean;
}

async function valuesInFile(reader: ValuesReader, path: string, data: JsonMap): Promise<JsonMap> {
  const { templates, context, isLegacy } = reader;
  if (path.endsWith(".hcl")) throw new InputError(`${code(path)} is HCL, which is not read`);
  const source = { file: path, text: await templates.read(path, data), isEvaluated: path.endsWith(".gotmpl") };
  // helmfile reads no further than the first document.
  const [first] = documentsIn(source, context.engine.limits, isLegacy ? "go-yaml-2" : "go-yaml-3");
  return mapAt(first);
}

function existingFiles({ templates }: ValuesReader, entry: string, { files, mayBeMissing }: Listing): string[] {
  if (mayBeMissing && files.liesOnHost(entry)) templates.unseenFile ??= entry;
  return files.existing(entry, mayBeMissing);
}

/** Under `fallback`, helmfile prepares a file's data in place, so earlier parts win again within nested mappings. */
function withMappingsOverridden(merged: JsonMap, seen: JsonMap): JsonMap {
  return mapValues(merged, (value, key) => (isMap(value) ? mergeValues(value, mapAt(seen, key)) : value));
}

/** Merges a list of maps and files. */
export async function valuesIn(reader: ValuesReader, entries: Maybe, listing: Listing): Promise<JsonMap> {
  const { seen, firstWins } = listing;
  const known = valuesOf(seen);
  const items = listAt(entries).flatMap<string | JsonMap>((entry) =>
    typeof entry === "string" ? existingFiles(reader, entry, listing) : mapAt(entry),
  );
  const read = async (item: string | JsonMap, visible: JsonMap): Promise<JsonMap> =>
    typeof item === "string" ? valuesInFile(reader, item, templateData(seen, visible)) : item;
  // No file sees another's values, so one run of Helm evaluates them all.
  if (!firstWins && !reader.isLegacy)
    return (await pMap(items, (item) => read(item, known))).reduce(mergeValues, newMap());

  let merged = newMap();
  for (const item of items) {
    if (!firstWins) {
      merged = mergeValues(merged, await read(item, mergeValues(known, merged)));
      continue;
    }
    if (typeof item === "string") merged = withMappingsOverridden(merged, known);
    merged = overlayValues(await read(item, mergeValues(merged, known)), merged);
  }
  return merged;
}

/** Nothing is decrypted, so each key gets a stand-in. */
async function secretsIn({ context, templates, files }: ValuesReader, entries: Maybe): Promise<JsonMap> {
  const { tree, engine } = context;
  let values = newMap();
  for (const path of listAt(entries).flatMap((entry) => files.named(String(entry), true))) {
    const keys = tree.file(path) && keysOnly(await tree.bytes(path), engine.limits);
    templates.inputs.add(path);
    if (keys) values = mergeValues(values, parseValues(keys.content, engine.limits));
    else templates.unseenFile ??= path;
  }
  return values;
}

/** The environment after one more part of a state, whose bases are already merged into it. */
export async function withValuesOf(reader: ValuesReader, part: JsonMap, before: Environment): Promise<Environment> {
  const { files } = reader;
  const own = mapAt(part, "environments", before.name);
  const strategy = textAt(own, "mergeStrategy") || "override";
  if (strategy !== "override" && strategy !== "fallback") {
    const cause = "its `mergeStrategy` is neither `override` nor `fallback`";
    throw new Refused({ ...files.holderOf("mergeStrategy"), cause, isOfEnvironment: true });
  }
  const defaults = mergeValues(before.defaults, await valuesIn(reader, part.values, { files, seen: before }));
  const values = await valuesIn(reader, own.values, {
    files,
    seen: reader.isLegacy ? { ...before, defaults } : before,
    mayBeMissing: skipsMissing(own.missingFileHandler),
    firstWins: strategy === "fallback",
  });
  return {
    name: before.name,
    kubeContext: before.kubeContext || textAt(own, "kubeContext"),
    defaults,
    values: overlayValues(before.values, mergeValues(values, await secretsIn(reader, own.secrets))),
  };
}
