import { LRUCache } from "lru-cache";
import picomatch from "picomatch";

/** A glob over names, in which `*` also matches a slash. It is matched piece by piece, so no pattern is slow. */
export function matchesName(pattern: string, name: string): boolean {
  const firstStar = pattern.indexOf("*");
  if (firstStar < 0) return name === pattern;
  const lastStar = pattern.lastIndexOf("*");
  const ending = pattern.slice(lastStar + 1);
  if (!name.endsWith(ending) || !name.startsWith(pattern.slice(0, firstStar))) return false;
  let position = firstStar;
  for (const piece of pattern.slice(firstStar, lastStar).split("*")) {
    const found = name.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return name.length - ending.length >= position;
}

export function matchesAny(patterns: readonly string[], ...names: (string | undefined)[]): boolean {
  return patterns.some((pattern) => names.some((name) => name !== undefined && matchesName(pattern, name)));
}

const PLAIN_PUNCTUATION = { dot: true, nobrace: true, noextglob: true, nonegate: true, nobracket: true };
const matchers = new LRUCache<string, (path: string) => boolean>({ max: 1000 });

/** A glob over paths: `*` stays within one name, and `**` spans any number of them. */
export function matchesPath(pattern: string, path: string): boolean {
  if (!pattern.includes("*")) return pattern === path;
  const matcher = matchers.get(pattern) ?? picomatch(pattern.replace(/[()|]/g, "\\$&"), PLAIN_PUNCTUATION);
  matchers.set(pattern, matcher);
  return matcher(path);
}

/** Whether a pattern matches the path, or a folder around it. The empty pattern is the root. */
export function liesUnder(patterns: readonly string[], path: string): boolean {
  const names = path.split("/");
  const places = ["", ...names.map((_, index) => names.slice(0, index + 1).join("/"))];
  return patterns.some((pattern) => places.some((place) => matchesPath(pattern, place)));
}
