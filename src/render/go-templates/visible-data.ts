// Cuts a template's data down to what it can read, so that a change elsewhere in the data costs no new evaluation.

import type { Json, JsonMap } from "../../kube/json.ts";
import { groupBy, isMap, newMap } from "../../kube/json.ts";
import { QUOTED } from "../go-actions.ts";
import { goActionsIn } from "./calls.ts";

const QUOTED_TEXTS = new RegExp(QUOTED, "g");
const FIELDS = /(?:\.[\p{L}\p{N}_]+)+/gu;
const BARE_DOT = /\.(?![\p{L}\p{N}_])/u;
const BARE_ROOT = /\$(?![\p{L}\p{N}_.])/u;
const KEYWORD = /^(?:(else)\b\s*)?(if|with|range|define|block|end)?\b/;

/**
 * Every chain of fields, wherever it starts: one too many only keeps more data. Undefined where the template gets hold
 * of its data as a whole. Within `with`, `range` and `define`, the dot is something that such a chain has led to.
 */
export function fieldsReadBy(template: string): string[][] | undefined {
  const movesDot: boolean[] = [];
  const chains = new Set<string>();
  for (const stated of goActionsIn(template)) {
    const action = stated.replace(QUOTED_TEXTS, '""');
    const [, isElse, keyword] = KEYWORD.exec(action) ?? [];
    if (isElse || keyword === "end") movesDot.pop();
    if (BARE_ROOT.test(action) || (BARE_DOT.test(action) && !movesDot.includes(true))) return undefined;
    if (isElse || (keyword && keyword !== "end")) movesDot.push(keyword !== undefined && keyword !== "if");
    for (const chain of action.match(FIELDS) ?? []) chains.add(chain);
  }
  return [...chains].map((chain) => chain.split(".").slice(1));
}

function along(value: Json, chains: string[][]): Json {
  return isMap(value) && chains.every((chain) => chain.length > 0) ? withOnly(value, chains) : value;
}

export function withOnly(data: JsonMap, chains: string[][]): JsonMap {
  const kept = newMap();
  for (const [key, starting] of groupBy(chains, ([first = ""]) => first)) {
    const value = data[key];
    if (value !== undefined)
      kept[key] = along(
        value,
        starting.map((chain) => chain.slice(1)),
      );
  }
  return kept;
}
