import {
  type Document,
  isAlias,
  isCollection,
  isScalar,
  isSeq,
  isMap as isYamlMap,
  LineCounter,
  parseDocument,
} from "yaml";
import type { Release } from "../config/release.ts";
import { at, isEmpty, isMap, type Json, type JsonMap, mapAt, newMap } from "../kube/json.ts";
import { parseYaml, type YamlLimits } from "../kube/yaml.ts";
import type { Chart } from "./chart/assemble.ts";
import { ChartError } from "./errors.ts";
import { cleanPath, type Tree } from "./git/tree.ts";
import { placeholderKind } from "./text.ts";

/** One layer of values, as it is passed to Helm. */
export interface ValuesFile {
  path: string;
  content: Buffer;
  /** Written inside the file at `path`, such as an Argo CD Application. */
  isInline?: boolean;
  /** The file that inline values are written in. */
  host?: Buffer;
  gitId?: string;
}

export type ValuesPath = string[];

/** The chart's own values.yaml, then each of the release's layers. */
export async function readValues(tree: Tree, release: Release, chart: Chart, fallback?: Tree): Promise<ValuesFile[]> {
  const folder = typeof release.chart === "string" ? release.chart : release.chart.name;
  const own = cleanPath(folder, "values.yaml");
  const files: ValuesFile[] = [
    { path: own, content: chart.files.get("values.yaml") ?? Buffer.alloc(0), gitId: tree.file(own)?.id },
  ];
  // One call to git for all of them; the reads below then find them cached.
  await tree.readAll(release.values.flatMap(({ file }) => tree.file(file) ?? []));
  for (const { file, inline, optional } of release.values) {
    const home = tree.file(file) || !fallback ? tree : fallback;
    const entry = home.file(file);
    const content = entry && (await home.bytes(file));
    if (!content && optional) continue;
    if (!content) throw new ChartError(`the values file ${tree.whyMissing(file)}`);
    const placeholder = inline === undefined && placeholderKind(content);
    if (placeholder) throw new ChartError(`it is ${placeholder}`, { file: { path: file } });
    const layer = inline === undefined ? { content } : { content: Buffer.from(inline), isInline: true, host: content };
    files.push({ path: file, gitId: entry.id, ...layer });
  }
  return files;
}

export function mergeValues(base: JsonMap, over: JsonMap): JsonMap {
  const merged = newMap(base);
  for (const [key, value] of Object.entries(over)) {
    const earlier = merged[key];
    merged[key] = isMap(value) && isMap(earlier) ? mergeValues(earlier, value) : value;
  }
  return merged;
}

/** As Helm reads it. The result holds raw values: only paths may leave it. */
export function parseValues(content: Buffer, limits: YamlLimits): JsonMap {
  return parseYaml(content.toString(), limits)
    .map((document) => mapAt(document))
    .reduce(mergeValues, newMap());
}

/** Lists and empty mappings count as single values, since that is how layers replace them. */
export function* valueLeaves(values: JsonMap, path: ValuesPath = []): Generator<[ValuesPath, Json]> {
  for (const [key, value] of Object.entries(values)) {
    if (isMap(value) && !isEmpty(value)) yield* valueLeaves(value, [...path, key]);
    else yield [[...path, key], value];
  }
}

/** Whether the layer sets this path, or replaces something around it. */
export function covers(values: JsonMap, path: ValuesPath): boolean {
  return path.some((_, index) => {
    const value = at(values, ...path.slice(0, index + 1));
    return value !== undefined && (index === path.length - 1 || !isMap(value));
  });
}

/** The offset of the deepest key along the path, and how many steps that is. */
function deepestKey(
  node: unknown,
  path: ValuesPath,
  document: Document,
  aliasesLeft = 20,
): { offset?: number; depth: number } {
  if (isAlias(node))
    return aliasesLeft > 0 ? deepestKey(node.resolve(document), path, document, aliasesLeft - 1) : { depth: 0 };
  const [name, ...rest] = path;
  const pairNamed = (key: unknown) =>
    isYamlMap(node) ? node.items.findLast((pair) => isScalar(pair.key) && pair.key.source === key) : undefined;
  const pair = pairNamed(name);
  const item = isSeq(node) ? node.items[Number(name)] : undefined;
  if (name === undefined || (!pair && !item)) {
    const merged = name === undefined ? undefined : pairNamed("<<")?.value;
    const candidates = (isSeq(merged) ? merged.items : merged ? [merged] : []).map((it) =>
      deepestKey(it, path, document, aliasesLeft),
    );
    return candidates.find(({ depth }) => depth > 0) ?? { depth: 0 };
  }
  const below = deepestKey(pair ? pair.value : item, rest, document, aliasesLeft);
  return { offset: below.offset ?? (isScalar(pair?.key) ? pair.key.range?.[0] : undefined), depth: below.depth + 1 };
}

const parsed = new WeakMap<ValuesFile, { document: Document; lineCounter: LineCounter }>();

function positioned(file: ValuesFile): { document: Document; lineCounter: LineCounter } {
  const lineCounter = new LineCounter();
  const result = parsed.get(file) ?? {
    document: parseDocument(file.content.toString(), { lineCounter, uniqueKeys: false }),
    lineCounter,
  };
  parsed.set(file, result);
  return result;
}

function position(file: ValuesFile, path: ValuesPath): { line?: number; depth: number } {
  const { document, lineCounter } = positioned(file);
  const { offset, depth } = deepestKey(document.contents, path, document);
  if (!file.host) return { depth, line: offset === undefined ? undefined : lineCounter.linePos(offset).line };
  const lines = file.host.toString().split("\n");
  const index = path
    .slice(0, depth)
    .reduce((from, key) => (from < 0 ? from : lines.findIndex((line, i) => i >= from && line.includes(`${key}:`))), 0);
  return { depth, line: index + 1 || undefined };
}

export function lineOf(file: ValuesFile, path: ValuesPath): number | undefined {
  return position(file, path).line;
}

/** The last layer that sets the path, or as much of it as any layer does. */
export function definitionOf(files: ValuesFile[], path: ValuesPath): { path: string; line?: number } | undefined {
  const [best] = files
    .map((file) => ({ file, ...position(file, path) }))
    .reverse()
    .sort((a, b) => b.depth - a.depth);
  return best && { path: best.file.path, line: best.line };
}

/** Whether the value lies under an anchor, and so may be there only to be used elsewhere in its file. */
export function isAnchored(file: ValuesFile, path: ValuesPath): boolean {
  if (!file.content.includes("&")) return false;
  const { document } = positioned(file);
  return path.some((_, index) => {
    const node = document.getIn(path.slice(0, index + 1), true);
    return (isScalar(node) || isCollection(node)) && node.anchor !== undefined;
  });
}
