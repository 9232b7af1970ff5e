import { distance } from "fastest-levenshtein";

const letters = (name: string): string => [...name].sort().join("");

/** The candidate that `name` is most likely a typo of. */
export function nearestName(name: string, candidates: Iterable<string>): string | undefined {
  const typed = name.toLowerCase();
  const scored = [...candidates].flatMap((candidate) => {
    const other = candidate.toLowerCase();
    // Two swapped letters are one slip, though they count as two edits.
    const edits = distance(typed, other) - (typed !== other && letters(typed) === letters(other) ? 1 : 0);
    return candidate !== name && edits <= Math.max(1, Math.floor(name.length / 4)) ? { candidate, edits } : [];
  });
  return scored.sort((a, b) => a.edits - b.edits)[0]?.candidate;
}
