// Finds changed values that the render does not depend on, by rendering again with other values in their place.
import { at, compare, isEmpty, isLeaf, type Json, type JsonMap, type Maybe, newMap } from "../kube/json.ts";
import { indexById, type KubeObject } from "../kube/object.ts";
import type { Unchecked } from "../rules/rule.ts";
import type { DeadValue } from "../rules/support/change.ts";
import { ChartError } from "../sources/errors.ts";
import { isAnchored, lineOf, mergeValues, type ValuesFile, type ValuesPath, valueLeaves } from "../sources/values.ts";
import { code, listed } from "../text/phrases.ts";
import { TemplateText, whyDead } from "./dead-causes.ts";
import type { Run } from "./engine.ts";
import { Layers } from "./layers.ts";
import { orChartError, parseOutput, type Rendering } from "./render.ts";
import { settle } from "./settle.ts";

interface Candidate {
  path: ValuesPath;
  value: Json;
  earlier: Maybe;
  file: ValuesFile;
  layer: number;
  /** Another value of the same type, and the text by which it shows in a render. */
  marked?: { value: Json; mark: string };
}

function changedValues(base: Layers, head: Layers): Candidate[] {
  return head.files.flatMap(({ file, values }, layer) => {
    const isSame = (other: ValuesFile): boolean => other.path === file.path && other.isInline === file.isInline;
    const old = layer === 0 ? base.files[0] : base.files.slice(1).find((other) => isSame(other.file));
    // A fetched chart's own defaults are not this pull request's doing.
    if (!file.gitId || old?.file.content.equals(file.content)) return [];
    return [...valueLeaves(values)].flatMap(([path, value]) => {
      const isChanged = !isEmpty(value) && compare(at(old ? old.values : base.merged, ...path), value) !== "same";
      return isChanged && !isAnchored(file, path)
        ? { path, value, earlier: at(base.merged, ...path), file, layer }
        : [];
    });
  });
}

function mark({ value }: Candidate, index: number): Candidate["marked"] {
  if (typeof value === "string") return { value: `${value}zq${index}qz`, mark: `zq${index}qz` };
  return typeof value === "number" ? { value: 41_017 + index, mark: String(41_017 + index) } : undefined;
}

const nested = (path: ValuesPath, value: Json): JsonMap =>
  path.slice(0, -1).reduceRight((inner, key) => newMap({ [key]: inner }), newMap({ [path.at(-1) ?? ""]: value }));

class Experiments {
  #left: number;
  readonly #run: Run;
  readonly #head: Rendering;

  constructor(run: Run, head: Rendering) {
    this.#run = run;
    this.#head = head;
    this.#left = run.engine.limits.deadValueRenders;
  }

  /** Undefined once the budget is spent. */
  async render(changes: [ValuesPath, Json][]): Promise<{ output: string; isSame: boolean } | undefined> {
    if (this.#left-- <= 0) return undefined;
    const { request, probe } = this.#head;
    const layer = changes.map(([path, value]) => nested(path, value)).reduce(mergeValues, newMap());
    const values = [...request.values, { path: "", content: Buffer.from(JSON.stringify(layer)) }];
    const attempt = async (): Promise<{ output: string; isSame: boolean }> => {
      const output = await this.#run.engine.templater.template(
        { ...request, values, skipSchema: true },
        this.#run.signal,
      );
      if (!probe) return { output, isSame: output === this.#head.output };
      const { objects, hooks } = settle(this.#head, new Map());
      const steady = indexById([...objects, ...hooks]);
      const other = parseOutput(this.#run, request, output);
      // An object with a generated name has no counterpart.
      const isAlike = ({ id, body }: KubeObject): boolean =>
        compare(steady.get(id)?.body ?? body, body) !== "different";
      return { output, isSame: other.length === this.#head.objects.length && other.every(isAlike) };
    };
    const result = await orChartError(attempt());
    return result instanceof ChartError ? { output: "", isSame: false } : result;
  }

  /** Neither another value nor the earlier one changes the render. */
  async areDead(candidates: Candidate[]): Promise<boolean | undefined> {
    const others = candidates.map(({ path, value, marked }): [ValuesPath, Json] => [
      path,
      marked?.value ?? (typeof value === "boolean" ? !value : null),
    ]);
    const first = await this.render(others);
    if (!first?.isSame) return first && false;
    return (await this.render(candidates.map(({ path, earlier }) => [path, earlier ?? null])))?.isSame;
  }
}

const occurrences = (text: string, part: string): number => text.split(part).length - 1;

export async function findDeadValues(
  run: Run,
  base: Rendering,
  head: Rendering,
): Promise<{ dead: DeadValue[]; unchecked: Unchecked[] }> {
  const { limits } = run.engine;
  const contents = ({ request }: Rendering): Buffer => Buffer.concat(request.values.map(({ content }) => content));
  if (contents(base).equals(contents(head))) return { dead: [], unchecked: [] };
  const [old, layers] = [Layers.read(base.request, limits), Layers.read(head.request, limits)];
  if (!old || !layers)
    return { dead: [], unchecked: [{ what: "dead values", reason: "a values file could not be parsed" }] };

  const text = new TemplateText(head.request);
  const dead: DeadValue[] = [];
  const report = ({ path, file, layer }: Candidate, cause: DeadValue["cause"]): void =>
    void dead.push({
      key: path.join("."),
      file: { path: file.path, line: lineOf(file, path) },
      isChartDefault: layer === 0,
      cause,
    });
  const changed = changedValues(old, layers);
  const isOnlyChange = (): boolean => {
    const [before, after] = [[...valueLeaves(old.merged)], [...valueLeaves(layers.merged)]];
    const others = ({ request: { chart, release } }: Rendering): string =>
      JSON.stringify([
        release.set,
        [...chart.files]
          .filter(([path]) => path !== "values.yaml")
          .map(([path, content]) => path + content.toString("latin1")),
      ]);
    return changed.length === 1 && before.length <= after.length && !head.probe && others(base) === others(head);
  };
  const showsInRender = ({ path, value }: Candidate): boolean => {
    const literal = isLeaf(value) && typeof value !== "boolean" ? String(value) : "";
    const isTelling =
      literal.length >= 3 && changed.filter((other) => JSON.stringify(other.value).includes(literal)).length === 1;
    return (
      isTelling &&
      (text.mentions(path) || at(layers.files[0]?.values, ...path) !== undefined) &&
      occurrences(head.output, literal) > occurrences(base.output, literal)
    );
  };

  let open = changed.filter((candidate) => {
    const { path, layer, value, earlier } = candidate;
    const later = layers.overriding(layer, path);
    const isOverridden =
      layers.isSet(path) || (later !== undefined && compare(at(layers.merged, ...path), value) !== "same");
    if (isOverridden)
      report(candidate, {
        kind: "overridden",
        by: later && !layers.isSet(path) ? { path: later.path, line: lineOf(later, path) } : "--set",
      });
    const isNewOption = layer === 0 && earlier === undefined && text.mentions(path);
    return !isOverridden && !later && !isNewOption && compare(earlier, value) !== "same" && !showsInRender(candidate);
  });
  if (open.length === 1 && base.output !== head.output && isOnlyChange()) open = [];
  open = open.map((candidate, index) => ({ ...candidate, marked: mark(candidate, index) }));

  const experiments = new Experiments(run, head);
  const marked = open.filter((candidate) => candidate.marked);
  // One render clears every value that shows in it.
  const output =
    marked.length > 1
      ? (await experiments.render(marked.map(({ path, marked: it }) => [path, it?.value ?? null])))?.output
      : undefined;
  open = open.filter((candidate) => !candidate.marked || !output?.includes(candidate.marked.mark));
  const causes = new Map(
    open.map((candidate) => [candidate, whyDead(candidate.path, layers, text, head.request.chart.metadata)]),
  );
  const isSuspect = (candidate: Candidate): boolean => {
    const cause = causes.get(candidate);
    return cause?.kind !== "disabled" || cause.by !== undefined;
  };
  // In an unstable chart, a value may feed a field that is unknown anyway.
  const [suspects, rest] = [
    open.filter(isSuspect),
    head.probe ? [] : open.filter((candidate) => !isSuspect(candidate)),
  ];
  const untried: Candidate[] = [];
  const settleGroup = async (group: Candidate[]): Promise<void> => {
    const verdict = group.length > 0 && (await experiments.areDead(group));
    if (verdict === undefined) untried.push(...group);
    else if (verdict) for (const candidate of group) report(candidate, causes.get(candidate) ?? { kind: "unknown" });
    else if (group.length > 1)
      for (const half of [group.slice(0, group.length / 2), group.slice(Math.floor(group.length / 2))])
        await settleGroup(half);
  };
  await settleGroup(suspects);
  for (const candidate of rest) await settleGroup([candidate]);
  const what = `whether ${listed(untried.map(({ path }) => code(path.join("."))))} has an effect`;
  return {
    dead,
    unchecked:
      untried.length > 0 ? [{ what, reason: `the budget of ${limits.deadValueRenders} extra renders is spent` }] : [],
  };
}
