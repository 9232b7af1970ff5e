// A HelmRelease's `valuesFrom`, in order, and then its `values`.

import { posix } from "node:path";
import type { Json } from "../../kube/json.ts";
import { append } from "../../kube/json.ts";
import { keysOfPath } from "../../model/assignment.ts";
import type { ValuesLayer } from "../../model/release.ts";
import { standInFor } from "../../model/stand-in.ts";
import { nestedValue } from "../../model/values-paths.ts";
import { InputError } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { KUSTOMIZATION_FILES } from "../../sources/kustomize/closure.ts";
import { code } from "../../text/phrases.ts";
import { isSopsValue } from "../../values/encrypted.ts";
import { isWithin } from "../accounting/unmodelled.ts";
import type { ExtractionContext, Stated } from "../extractor.ts";
import { inlineLayer } from "../extractor.ts";
import { type ClusterObjects, entriesOf } from "./objects.ts";
import type { HelmRelease, ValuesFrom } from "./schema.ts";

export interface FluxValues {
  values: ValuesLayer[];
  inputs: string[];
}

/** As `--set` types a value. Flux takes one in quotes for text. */
function typedValue(text: string, isLiteral: boolean | undefined): Json {
  if (isLiteral) return text;
  if (/^(".*"|'.*')$/s.test(text)) return text.slice(1, -1);
  if (/^\{.*\}$/s.test(text))
    return text
      .slice(1, -1)
      .split(",")
      .map((item) => typedValue(item, false));
  return /^(true|false|null|0|-?[1-9]\d{0,14})$/i.test(text) ? JSON.parse(text.toLowerCase()) : text;
}

function layerAtPath(
  path: string,
  { targetPath = "", literal, kind }: ValuesFrom,
  text: string | undefined,
): ValuesLayer {
  if (targetPath.includes("[")) return { kind: "unknown", what: `${code(targetPath)}, which lies in a list` };
  const isHidden = text === undefined || kind === "Secret" || isSopsValue(text);
  const value = isHidden ? standInFor(targetPath) : typedValue(text, literal);
  return { kind: "inline", path, text: JSON.stringify(nestedValue(keysOfPath(targetPath), value)) };
}

function layerFrom(release: Stated, reference: ValuesFrom, source: Stated | undefined): ValuesLayer[] {
  const { kind, name, valuesKey = "values.yaml", targetPath, optional } = reference;
  const title = code(`${kind}/${name}`);
  const text = source && entriesOf(source).get(valuesKey);
  if (source && text === undefined) {
    if (optional) return [];
    throw new InputError(`${title} has no key ${code(valuesKey)}`);
  }
  if (targetPath) return [layerAtPath(source?.path ?? release.path, reference, text)];
  if (!source || text === undefined) return [{ kind: "unknown", what: `${title}, which is not in the repository` }];
  if (isSopsValue(text)) return [{ kind: "unknown", what: `${title}, which is encrypted` }];
  return [{ kind: "inline", path: source.path, text, isSecret: kind === "Secret" || undefined }];
}

/** A generated ConfigMap holds a file as it is. As that file, its values have lines of their own. */
async function asFile(
  { tree }: ExtractionContext,
  layer: ValuesLayer,
  source: Stated | undefined,
): Promise<ValuesLayer> {
  if (layer.kind !== "inline" || !source || !KUSTOMIZATION_FILES.includes(posix.basename(source.path))) return layer;
  const beside = source.trail.inputs.filter((path) => isWithin([cleanPath(source.path, "..")], path));
  const [path] = [...(await tree.texts(beside))].find(([, text]) => text === layer.text) ?? [];
  return path === undefined ? layer : { kind: "file", path, isSecret: layer.isSecret };
}

export async function fluxValuesOf(
  context: ExtractionContext,
  objects: ClusterObjects,
  stated: Stated,
  { spec }: HelmRelease,
): Promise<FluxValues> {
  const found: FluxValues = { values: [], inputs: [] };
  for (const reference of spec.valuesFrom) {
    const source = objects.find(reference, stated);
    if (source) found.inputs.push(source.path, ...source.trail.inputs);
    if (source) objects.use(source);
    for (const layer of layerFrom(stated, reference, source)) found.values.push(await asFile(context, layer, source));
  }
  append(found.values, inlineLayer(stated.path, spec.values));
  return found;
}
