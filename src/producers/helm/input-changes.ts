// What a change does to a chart's versions and to its values.

import type { Limits } from "../../config/operator.ts";
import { Hidden } from "../../kube/hidden.ts";
import type { JsonMap, Maybe } from "../../kube/json.ts";
import { at, isEmpty, leavesOf, newMap } from "../../kube/json.ts";
import { covers, mergeValues, tryParseValues, valueLeaves } from "../../model/values-paths.ts";
import type { TemplateRequest } from "../../render/templater.ts";
import type { InputChanges } from "../../rules/model/input-changes.ts";
import type { Chart } from "../../sources/chart/assemble.ts";
import { METADATA_FILES } from "../../sources/chart/metadata.ts";
import { movedCharts } from "../../sources/chart/moves.ts";
import { literalsOf } from "../../values/literals.ts";

function changesTemplates(base: Chart, head: Chart): boolean {
  if (base.digest === head.digest) return false;
  const isIdle = (path: string): boolean =>
    path === "values.yaml" || METADATA_FILES.includes(path) || path.endsWith(".md");
  const differs = (path: string): boolean =>
    base.files.get(path)?.equals(head.files.get(path) ?? Buffer.alloc(0)) !== true;
  return [...base.files.keys(), ...head.files.keys()].some((path) => !isIdle(path) && differs(path));
}

interface Values {
  /** The release's own layers, without the chart's defaults. */
  own: JsonMap;
  merged: JsonMap;
}

function valuesOf({ values, set }: TemplateRequest, limits: Limits): Values {
  const [defaults = newMap(), ...layers] = values.map(({ content }) => tryParseValues(content, limits) ?? newMap());
  const own = [...layers, literalsOf(set)].reduce(mergeValues, newMap());
  return { own, merged: mergeValues(defaults, own) };
}

/** A switch is no text that a setting is made of. */
const textsIn = (value: Maybe): string[] =>
  [...leavesOf(value)].flatMap((leaf) => (typeof leaf === "boolean" || leaf === "" ? [] : String(leaf)));

function textsOnlyIn(value: Maybe, other: Maybe): string[] {
  if (value === other) return [];
  const others = new Set(textsIn(other));
  return textsIn(value).filter((text) => !others.has(text));
}

const textsAdded = (old: JsonMap, next: JsonMap): string[] =>
  [...valueLeaves(next)].flatMap(([path, value]) => textsOnlyIn(value, at(old, ...path)));

type Fate = "emptied" | "removed" | "dropped";

function* lostTexts(old: Values, next: Values): Generator<[Fate, string]> {
  const atNewKeys = new Set(
    [...valueLeaves(next.merged)].flatMap(([path, value]) =>
      at(old.merged, ...path) === undefined ? textsIn(value) : [],
    ),
  );
  for (const [path, value] of valueLeaves(old.merged)) {
    const now = at(next.merged, ...path);
    if (!isEmpty(now) && !Array.isArray(now)) continue;
    const isRemoved = covers(old.own, path) && !covers(next.own, path);
    for (const text of textsOnlyIn(value, now)) {
      if (!isRemoved && covers(next.merged, path)) yield ["emptied", text];
      else yield [isRemoved && !atNewKeys.has(text) ? "removed" : "dropped", text];
    }
  }
}

const hidden = (texts: string[]): Hidden[] => texts.map((text) => new Hidden(text, "secret"));

export function inputChanges(base: TemplateRequest, head: TemplateRequest, limits: Limits): InputChanges {
  const [old, next] = [valuesOf(base, limits), valuesOf(head, limits)];
  const lost = [...lostTexts(old, next)];
  const lostAs = (wanted: Fate): Hidden[] => hidden(lost.flatMap(([fate, text]) => (fate === wanted ? text : [])));
  const isSwitchedOn = ([path, value]: [string[], Maybe]): boolean => value === true && at(old.own, ...path) !== true;
  return {
    charts: movedCharts(base.chart, head.chart, limits),
    changesTemplates: changesTemplates(base.chart, head.chart),
    emptied: lostAs("emptied"),
    removed: lostAs("removed"),
    dropped: lostAs("dropped"),
    written: hidden(textsAdded(old.merged, next.merged)),
    overrides: hidden(textsAdded(old.own, next.own)),
    switchesOn: [...valueLeaves(next.own)].some(isSwitchedOn),
  };
}
