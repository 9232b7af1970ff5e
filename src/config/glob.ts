/** A glob over names, in which `*` also matches a slash. It is matched piece by piece, so no pattern is slow. */
export function matchesName(pattern: string, name: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let position = first.length;
  for (const piece of pieces) {
    const found = name.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return name.length - last.length >= position && name.endsWith(last);
}

export function matchesAny(patterns: readonly string[], ...names: (string | undefined)[]): boolean {
  return patterns.some((pattern) => names.some((name) => name !== undefined && matchesName(pattern, name)));
}
