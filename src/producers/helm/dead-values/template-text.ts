import { groupBy } from "../../../kube/json.ts";
import { oncePer } from "../../../kube/memo.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import { startsWithPath } from "../../../model/values-paths.ts";
import { actionsOf } from "../../../render/template-source.ts";
import type { TemplateRequest } from "../../../render/templater.ts";
import type { Chart } from "../../../sources/chart/assemble.ts";

interface Vocabulary {
  actions: string[];
  words: Map<string, string[]>;
  paths: Map<string, ValuesPath>;
}

function vocabularyOf(contents: Buffer[]): Vocabulary {
  const actions = [...new Set(contents.flatMap(actionsOf))];
  const all = actions.join("\n");
  const words = groupBy(all.match(/(?<=[."])[\w-]+/g) ?? [], (word) => word);
  const paths = [...new Set(all.match(/(?<=\.Values\.)[\w.]+/g))];
  return { actions, words, paths: new Map(paths.map((path) => [path, path.split(".")])) };
}

const vocabularyOfChart = oncePer((chart: Chart) => vocabularyOf([...chart.files.values()]));

/** What a chart's templates say about values. It only explains a verdict, or spares a render; renders decide. */
export class TemplateText {
  readonly #request: TemplateRequest;
  #vocabularies: Vocabulary[] | undefined;
  #paths: ValuesPath[] | undefined;

  constructor(request: TemplateRequest) {
    this.#request = request;
  }

  /** Most changed values show in the render, and then nobody asks. */
  get #parts(): Vocabulary[] {
    const { chart, values } = this.#request;
    this.#vocabularies ??= [vocabularyOfChart(chart), vocabularyOf(values.slice(1).map(({ content }) => content))];
    return this.#vocabularies;
  }

  get #actions(): string[] {
    return this.#parts.flatMap(({ actions }) => actions);
  }

  /** Every `.Values` path that is spelled out. */
  get paths(): ValuesPath[] {
    this.#paths ??= [...new Map(this.#parts.flatMap(({ paths }) => [...paths])).values()];
    return this.#paths;
  }

  get #files(): Map<string, Buffer> {
    const { chart, values } = this.#request;
    return new Map([...chart.files, ...values.slice(1).map(({ content }, index) => [`/${index}`, content] as const)]);
  }

  /** The actions that a file has here, and no longer has in `next`. Only the files that differ are taken apart. */
  actionsDroppedIn(next: TemplateText): string[] {
    const nextFiles = next.#files;
    return [...this.#files].flatMap(([path, content]) => {
      const edited = nextFiles.get(path);
      if (edited?.equals(content)) return [];
      const kept = new Set(edited && actionsOf(edited));
      return actionsOf(content).filter((action) => !kept.has(action));
    });
  }

  mentions(path: ValuesPath): boolean {
    return this.timesNamed(path.at(-1) ?? "") > 0;
  }

  matches(pattern: RegExp): RegExpExecArray[] {
    return this.#actions.flatMap((action) => [...action.matchAll(pattern)]);
  }

  timesNamed(key: string): number {
    return this.#parts.reduce((sum, { words }) => sum + (words.get(key)?.length ?? 0), 0);
  }

  /** The path is read by name, or as part of something that is read whole. A subchart sees it without its first key. */
  reads(path: ValuesPath): boolean {
    return this.paths.some(
      (read) => startsWithPath(path, read) || (read.length > 1 && startsWithPath(path.slice(1), read)),
    );
  }

  /** Other paths that stand beside this one in a `default`, `coalesce` or `or`. */
  rivalsOf(path: ValuesPath): ValuesPath[] {
    const name = path.join(".");
    return this.#actions
      .filter((action) => /\b(default|coalesce|or)\b/.test(action))
      .map((action): string[] => action.match(/(?<=\.Values\.)[\w.]+/g) ?? [])
      .flatMap((names) => (names.includes(name) ? names.filter((other) => other !== name) : []))
      .map((other) => other.split("."));
  }
}
