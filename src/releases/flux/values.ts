// A HelmRelease's `valuesFrom`, in order, and then its `values`. The first `targetPath` may beat those.

import { posix } from "node:path";
import type { Json } from "../../kube/json.ts";
import { append, at, isMap } from "../../kube/json.ts";
import { parseYaml, YamlError, type YamlLimits } from "../../kube/yaml.ts";
import { keysOfPath } from "../../model/assignment.ts";
import type { ValuesLayer } from "../../model/release.ts";
import { standInFor } from "../../model/stand-in.ts";
import { nestedValue } from "../../model/values-paths.ts";
import type { DeployerVersion } from "../../model/versions.ts";
import { isAtLeast, versionNotes } from "../../model/versions.ts";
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
  notes: string[];
}

/** helm-controller cannot put the values together either. */
export class RefusedValues extends InputError {}

/** As `--set` types a value. Flux takes one in quotes for text. */
function typedValue(text: string, isLiteral: boolean | undefined): Json {
  if (isLiteral) return text;
  if (text.includes("\\,")) return text.replace(/^(["'])(.*)\1$/s, "$2").replaceAll("\\,", ",");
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

/** What follows a comma is read as another key, and refused if that has no value. */
const startsSecondKey = (text: string): boolean => !/^["']?\{/.test(text) && /(?<!\\),[^=,]+(,|$)/.test(text);

function layerFrom(release: Stated, reference: ValuesFrom, source: Stated | undefined): ValuesLayer[] {
  const { kind, name, valuesKey = "values.yaml", targetPath, optional } = reference;
  const title = code(`${kind}/${name}`);
  const text = source && entriesOf(source).get(valuesKey);
  if (source && text === undefined) {
    if (optional) return [];
    throw new RefusedValues(`${title} has no key ${code(valuesKey)}`);
  }
  if (targetPath && text !== undefined && !reference.literal && !isSopsValue(text) && startsSecondKey(text)) {
    throw new RefusedValues(`the value for ${code(targetPath)} holds a comma, which ends it as in \`--set\``);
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

function valuesIn(layer: ValuesLayer, limits: YamlLimits): Json {
  try {
    return ("text" in layer && parseYaml(layer.text, limits)[0]) || null;
  } catch (error) {
    // Its render reports that.
    if (error instanceof YamlError) return null;
    throw error;
  }
}

/**
 * Flux merges the inline values before it writes a `targetPath`, and again at the end. A map that only they have is
 * not copied by the first merge, so the write goes into them and lasts. By the next `targetPath`, no such map is left.
 */
function isWrittenIntoInline(targetPath: string, inline: Json | undefined, earlier: Json[]): boolean {
  const keys = keysOfPath(targetPath);
  const parents = keys.slice(1).map((_, depth) => keys.slice(0, depth + 1));
  return parents.some((path) => isMap(at(inline, ...path)) && !earlier.some((values) => isMap(at(values, ...path))));
}

export async function fluxValuesOf(
  context: ExtractionContext,
  objects: ClusterObjects,
  stated: Stated,
  { spec }: HelmRelease,
  version: DeployerVersion,
): Promise<FluxValues> {
  const found: FluxValues = { values: [], inputs: [], notes: [] };
  const read = spec.valuesFrom.flatMap((reference) => {
    const source = objects.find(reference, stated);
    if (source) found.inputs.push(source.path, ...source.trail.inputs);
    if (source) objects.use(source);
    return layerFrom(stated, reference, source).map((layer) => ({ layer, source, targetPath: reference.targetPath }));
  });
  const first = read.find(({ targetPath }) => targetPath);
  const earlier = first
    ? read.slice(0, read.indexOf(first)).map((it) => valuesIn(it.layer, context.engine.limits))
    : [];
  const mayWin = first?.targetPath !== undefined && isWrittenIntoInline(first.targetPath, spec.values, earlier);
  const winner = mayWin && isAtLeast(version, "2.4") ? first : undefined;
  if (mayWin && at(spec.values, ...keysOfPath(first.targetPath ?? "")) !== undefined)
    found.notes = versionNotes(version);

  for (const { layer, source } of read.filter((it) => it !== winner)) {
    found.values.push(await asFile(context, layer, source));
  }
  append(found.values, inlineLayer(stated.path, spec.values));
  if (winner) found.values.push(winner.layer);
  return found;
}
