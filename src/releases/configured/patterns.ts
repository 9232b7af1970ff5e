// Finds the values that an entry's placeholders take in one tree.

import { posix } from "node:path";
import type { Placeholder } from "../../config/placeholders.ts";
import { ANY_PLACEHOLDER, PLACEHOLDERS, placeholdersIn } from "../../config/placeholders.ts";
import type { ReleaseEntry } from "../../config/repository.ts";
import type { ChartIndex } from "../../sources/chart/inputs.ts";
import { cleanPath, type Tree } from "../../sources/git/tree.ts";

export type Bindings = Partial<Record<Placeholder, string>>;

export function fill(text: string, bindings: Bindings): string {
  return PLACEHOLDERS.reduce((filled, name) => {
    const value = bindings[name];
    return value === undefined ? filled : filled.replaceAll(`{${name}}`, () => value);
  }, text);
}

const asGlob = (pattern: string): string => cleanPath(pattern.replace(ANY_PLACEHOLDER, "*"));

/** What stands for each placeholder in a path that matches the pattern; undefined if it does not match. */
function captured(pattern: string, path: string): Bindings | undefined {
  const seen = new Set<string>();
  const source = cleanPath(pattern).replace(
    /\{(name|environment|namespace)\}|\*\*\/?|\*|[^\w/]/g,
    (token, name?: string) => {
      if (!name)
        return { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*" }[token] ?? `[${token.replace(/[\\\]^]/, "\\$&")}]`;
      const group = seen.has(name) ? `\\k<${name}>` : `(?<${name}>[^/]+)`;
      seen.add(name);
      return group;
    },
  );
  const match = new RegExp(`^${source}$`).exec(path);
  return match ? { ...match.groups } : undefined;
}

export interface ChartMatch {
  chart: string;
  bindings: Bindings;
  /** The release's name, unless the entry or its values files give another. */
  ownName: string;
}

export function chartsMatching(entry: ReleaseEntry, charts: ChartIndex): ChartMatch[] {
  const pattern = entry.chart ?? "";
  if (entry.repository) return [{ chart: pattern, bindings: {}, ownName: pattern }];
  const nameOf = (chart: string): string => posix.basename(chart) || (charts.metadata(chart)?.name ?? "");
  if (!asGlob(pattern).includes("*"))
    return [{ chart: cleanPath(pattern), bindings: {}, ownName: nameOf(cleanPath(pattern)) }];
  return charts.folders.flatMap((chart) => {
    const bindings = captured(pattern, chart);
    if (!bindings || charts.metadata(chart)?.type === "library") return [];
    const ownName = bindings.name ?? nameOf(chart);
    return { chart, bindings: { ...bindings, name: ownName }, ownName };
  });
}

const isSubset = (part: Bindings, whole: Bindings): boolean =>
  PLACEHOLDERS.every((name) => part[name] === undefined || part[name] === whole[name]);

/**
 * One set of bindings for each release that the values files stand for. The patterns with the most open placeholders
 * decide which there are: `envs/{environment}/{name}.yaml` does, and an `envs/{environment}.yaml` beside it only adds
 * a layer.
 */
export function bindingsFromValues(patterns: string[], known: Bindings, tree: Pick<Tree, "glob">): Bindings[] {
  const open = patterns.map((pattern) => fill(pattern, known));
  const most = Math.max(0, ...open.map((pattern) => placeholdersIn(pattern).length));
  if (most === 0) return [known];
  const matchesOf = (pattern: string): Bindings[] =>
    tree.glob(asGlob(pattern)).flatMap((path) => captured(pattern, path) ?? []);
  const found = open.filter((pattern) => placeholdersIn(pattern).length === most).flatMap(matchesOf);
  const unique = new Map(found.map((bindings) => [PLACEHOLDERS.map((name) => bindings[name]).join("/"), bindings]));
  // Patterns with different placeholders, such as one for names and one for environments, multiply.
  const completed = [...unique.values()].flatMap((bindings) =>
    bindingsFromValues(patterns, { ...known, ...bindings }, tree),
  );
  const key = (bindings: Bindings): string => PLACEHOLDERS.map((name) => bindings[name]).join("/");
  return [...new Map(completed.filter((it) => isSubset(known, it)).map((it) => [key(it), it])).values()];
}
