/** Starts the work when it is first asked for. */
export function once<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () => (result ??= work());
}

/** Works a result out once for each object, and keeps it no longer than the object lives. */
export function oncePer<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, { result: Result }>();
  return (key) => {
    const known = results.get(key) ?? { result: compute(key) };
    results.set(key, known);
    return known.result;
  };
}

const MOST_TEXTS = 10_000;
const LONGEST_TEXT = 200;

/** For a test that takes many patterns. The names and short values of a render repeat by the thousand. */
export function oncePerText(test: (text: string) => boolean): (text: string) => boolean {
  const verdicts = new Map<string, boolean>();
  return (text) => {
    if (text.length > LONGEST_TEXT) return test(text);
    const known = verdicts.get(text);
    if (known !== undefined) return known;
    if (verdicts.size === MOST_TEXTS) verdicts.clear();
    const verdict = test(text);
    // A slice would keep its whole document alive.
    verdicts.set(structuredClone(text), verdict);
    return verdict;
  };
}
