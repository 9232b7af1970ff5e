import { at, groupBy, isEmpty, mapAt } from "../../../kube/json.ts";
import { oncePer } from "../../../kube/memo.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import { startsWithPath } from "../../../model/values-paths.ts";
import { actionsOf } from "../../../render/template-source.ts";
import type { TemplateRequest } from "../../../render/templater.ts";
import type { DeadCause } from "../../../rules/model/change.ts";
import type { Chart } from "../../../sources/chart/assemble.ts";
import type { ChartMetadata } from "../../../sources/chart/metadata.ts";
import { nearestName } from "../../../text/nearest.ts";
import type { Layers } from "../../../values/layers.ts";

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

/** The path with its first unknown key replaced by the nearest known one. */
function nearPath(path: ValuesPath, layers: Layers, text: TemplateText): string | undefined {
  for (const [depth, key] of path.entries()) {
    const parent = path.slice(0, depth);
    const read = text.paths
      .filter((other) => parent.every((name, index) => other[index] === name))
      .flatMap((other) => other[depth] ?? []);
    const known = [...Object.keys(mapAt(layers.files[0]?.values, ...parent)), ...read];
    if (known.includes(key)) continue;
    const near = nearestName(key, known);
    return near && path.with(depth, near).join(".");
  }
  return undefined;
}

export function whyDead(
  path: ValuesPath,
  layers: Layers,
  text: TemplateText,
  { dependencies }: ChartMetadata,
): DeadCause {
  const [top] = path;
  const dependency = dependencies.find(({ name, alias }) => (alias ?? name) === top);
  const alias = dependency ? undefined : dependencies.find(({ name }) => name === top)?.alias;
  if (alias && !text.reads(path)) return { kind: "aliased", alias };
  const near = nearPath(path, layers, text);
  if (near) return { kind: "unknown", near };
  if (at(layers.merged, ...path) === "false" && text.mentions(path)) return { kind: "quoted" };
  const conditions = dependency?.condition?.split(",").map((condition) => condition.trim()) ?? [];
  const off =
    conditions.find((condition) => at(layers.merged, ...condition.split(".")) === false) ?? layers.offSwitch(path);
  const isDeclared = at(layers.files[0]?.values, ...path) !== undefined;
  const isKnown = text.reads(path) || (text.mentions(path) && (isDeclared || dependency !== undefined));
  if (off && off !== path.join(".") && (isKnown || isDeclared)) return { kind: "disabled", by: off };
  const rival = text.rivalsOf(path).find((other) => !isEmpty(at(layers.merged, ...other)));
  if (rival) return { kind: "outranked", by: rival.join(".") };
  const misplaced = text.paths.filter((other) => other.at(-1) === path.at(-1));
  return isKnown
    ? { kind: "disabled" }
    : { kind: "unknown", near: misplaced.length === 1 ? misplaced[0]?.join(".") : undefined };
}
