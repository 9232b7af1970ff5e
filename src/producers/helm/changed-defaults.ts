// Finds the defaults that a chart's new version changes, and that this release does not override.

import { mayNameCredential } from "../../kube/credential.ts";
import type { Json, Maybe } from "../../kube/json.ts";
import { at, compare, isEmpty, isMap, leavesOf } from "../../kube/json.ts";
import type { ValuesPath } from "../../model/values-paths.ts";
import { mergeValues, startsWithPath, valueLeaves } from "../../model/values-paths.ts";
import type { RenderTools } from "../../render/engine.ts";
import type { Rendering } from "../../render/render.ts";
import type { ChangedDefault } from "../../report/bump.ts";
import { movedCharts } from "../../sources/chart/moves.ts";
import { Layers, offSwitchIn } from "../../values/layers.ts";
import { Experiments } from "./dead-values/experiments.ts";
import { declaredBy, keysOfHome } from "./declared-values.ts";

interface Candidate {
  path: ValuesPath;
  from: Maybe;
  to: Json;
}

const MOST_DEFAULTS = 60;
/** Each costs as much as a side of the review. */
const MOST_RENDERS = 3;
const SHORTEST_TELLING_TEXT = 3;

function candidatesOf({ engine: { limits } }: RenderTools, base: Rendering, head: Rendering): Candidate[] {
  const moved = movedCharts(base.request.chart, head.request.chart, limits).map(({ home }) => keysOfHome(home));
  const layers = moved.length > 0 && Layers.read(head.request, limits);
  if (!layers) return [];
  const old = declaredBy(base.request.chart, limits).defaults;
  const { defaults } = declaredBy(head.request.chart, limits);
  const inForce = mergeValues(defaults, layers.merged);
  return [...valueLeaves(defaults)].flatMap(([path, to]) => {
    const from = at(old, ...path);
    if (compare(from, to) === "same" || (isEmpty(to) && (isEmpty(from) || isMap(from)))) return [];
    // A new option that is off renders as if it were not there.
    if (from === undefined && !to) return [];
    const isOverridden = layers.isSet(path) || layers.overriding(0, path) !== undefined;
    const applies = !isOverridden && !offSwitchIn(inForce, path) && moved.some((keys) => startsWithPath(path, keys));
    return applies ? { path, from, to } : [];
  });
}

/** What the two renders tell already. A flag leaves no text to look for. */
function showsInRenders({ from, to }: Candidate, base: Rendering, head: Rendering): boolean | undefined {
  const textsOf = (value: Maybe): string[] =>
    [...leavesOf(value)].flatMap((leaf) => (typeof leaf === "boolean" ? [] : String(leaf)));
  const [old, next] = [textsOf(from), textsOf(to)];
  const differing = [...next.filter((it) => !old.includes(it)), ...old.filter((it) => !next.includes(it))];
  const telling = differing.filter((text) => text.length >= SHORTEST_TELLING_TEXT && !/\n|\{\{/.test(text)).slice(0, 5);
  if (telling.length === 0) return undefined;
  return telling.some((text) => base.output.split(text).length !== head.output.split(text).length);
}

/** Renders head with the old defaults, and halves the group while that makes a difference. */
async function byRendering(candidates: Candidate[], experiments: Experiments): Promise<Map<Candidate, boolean>> {
  const verdicts = new Map<Candidate, boolean>();
  const groups = candidates.length > 0 ? [candidates] : [];
  for (let renders = 0; renders < MOST_RENDERS; renders++) {
    const group = groups.shift();
    const trial = group && (await experiments.render(group.map(({ path, from }) => [path, from ?? null])));
    if (!group || !trial || trial === "budget-spent") break;
    if (trial.isSame || group.length === 1) for (const candidate of group) verdicts.set(candidate, !trial.isSame);
    else groups.push(group.slice(0, group.length >> 1), group.slice(group.length >> 1));
  }
  return verdicts;
}

function shown(value: Maybe, path: ValuesPath): boolean | number | undefined {
  if (typeof value === "boolean") return value;
  const isSmall = typeof value === "number" && String(value).length <= 5;
  return isSmall && !path.some(mayNameCredential) ? value : undefined;
}

export async function changedDefaults(tools: RenderTools, base: Rendering, head: Rendering): Promise<ChangedDefault[]> {
  const all = candidatesOf(tools, base, head).sort(
    (a, b) => Number(a.from === undefined) - Number(b.from === undefined),
  );
  const seen = new Map(all.slice(0, MOST_DEFAULTS).map((it) => [it, showsInRenders(it, base, head)]));
  // What a new option's flag does is seen in the diff, and has no old default to compare with.
  const open = [...seen.keys()].filter((it) => seen.get(it) === undefined && it.from !== undefined);
  const rendered = await byRendering(open, new Experiments(tools, head));
  return [...seen].flatMap(([candidate, shows]) => {
    const { path, from, to } = candidate;
    const applies = shows ?? rendered.get(candidate);
    if (applies === false || (applies === undefined && from === undefined)) return [];
    return { key: path.join("."), from: shown(from, path), to: shown(to, path), isConfirmed: applies === true };
  });
}
