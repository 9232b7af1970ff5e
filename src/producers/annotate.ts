import { stepName } from "../kube/path.ts";
import type { FileLine } from "../model/file-line.ts";
import type { Observation } from "../rules/rule.ts";
import type { Sources } from "./output.ts";

/** The lines on which each word of a file stands. */
type WordIndex = Map<string, number[]>;

function indexWords(text: string): WordIndex {
  const index: WordIndex = new Map();
  for (const [number, line] of text.split("\n").entries()) {
    const kind = /^\s?"?kind"?: *"?(\w+)/.exec(line)?.[1];
    const words = line.trimStart().startsWith("#") ? [] : [...line.split(/[^\w./-]+/), `kind ${kind}`];
    for (const word of words) index.get(word)?.push(number + 1) ?? index.set(word, [number + 1]);
  }
  return index;
}

const indexes = new WeakMap<Sources, Map<string, WordIndex>>();

function wordsOf(sources: Sources, path: string, text: () => string): WordIndex {
  const files = indexes.get(sources) ?? new Map<string, WordIndex>();
  const index = files.get(path) ?? indexWords(text());
  indexes.set(sources, files.set(path, index));
  return index;
}

/**
 * Where a reviewer would look: the line that names the key or the field in the object's file, or in the last
 * values file that does. It goes by words, so it can be off; it places annotations and decides nothing.
 */
export function fileOf(
  { object, path = [], key }: Pick<Observation, "object" | "path" | "key">,
  sources: Sources | undefined,
): FileLine | undefined {
  const template = object && sources?.fileOf(object);
  if (!sources || !object || !template) return undefined;
  const words = wordsOf(sources, template.path, () => template.content.toString());
  const starts = words.get(`kind ${object.kind}`) ?? [];
  const named = words.get(object.name)?.find((line) => line > (starts[0] ?? 0)) ?? 0;
  const start = starts.findLast((line) => line < named) ?? starts[0] ?? 1;
  const inTemplate = (word: string): FileLine | undefined => {
    const line = template.isInRepository ? words.get(word)?.find((number) => number >= start) : undefined;
    return line ? { path: template.path, line } : undefined;
  };
  const inValues = (word: string): FileLine | undefined =>
    (sources.values?.values ?? [])
      .filter(({ gitId }) => gitId)
      .map((file) => ({
        path: file.path,
        line: wordsOf(sources, file.path, () => (file.host ?? file.content).toString())
          .get(word)
          ?.at(-1),
      }))
      .findLast(({ line }) => line);
  const byKey = key === undefined ? undefined : (inTemplate(key) ?? inValues(key));
  return byKey ?? [...path.map(stepName).reverse(), `kind ${object.kind}`].map(inTemplate).find(Boolean);
}
