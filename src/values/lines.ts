// Finds where in its file a value is written.

import {
  type Document,
  isAlias,
  isCollection,
  isScalar,
  isSeq,
  isMap as isYamlMap,
  LineCounter,
  parseDocument,
  type YAMLMap,
} from "yaml";
import { oncePer } from "../kube/memo.ts";
import type { ValuesPath } from "../model/values-paths.ts";
import type { ValuesFile } from "./layer.ts";

const pairsOf = oncePer(
  (map: YAMLMap) => new Map(map.items.map((pair) => [isScalar(pair.key) ? pair.key.source : null, pair])),
);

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
  const pairNamed = (key: string | undefined) => (isYamlMap(node) ? pairsOf(node).get(key) : undefined);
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
  let node: unknown = document.contents;
  return path.some((key) => {
    node = isYamlMap(node) ? pairsOf(node).get(key)?.value : undefined;
    return (isScalar(node) || isCollection(node)) && node.anchor !== undefined;
  });
}
