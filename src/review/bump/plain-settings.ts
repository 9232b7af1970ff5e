// A flag or a small number that comes with a chart's new version is no secret.

import type { Limits } from "../../config/operator.ts";
import type { Hidden } from "../../kube/hidden.ts";
import { leavesOf } from "../../kube/json.ts";
import { tryParseValues } from "../../model/values-paths.ts";
import type { LayeredValues, ValuesFile } from "../../values/layer.ts";
import { literalsOf } from "../../values/literals.ts";

const SWITCH = /^(--?[a-z][\w.-]*=)?(true|false)$|^--[a-z]+(-[a-z]+)*$/i;
const AMOUNT = /^(?:--?[a-z][\w.-]*=)?(-?\d{1,5}(?:\.\d{1,3})?(?:m?s|[mhd%]|[KMG]i?)?)$/;

/** A number that the team's own values hold stays as hidden as it was. */
export function plainSettings(sides: LayeredValues[], limits: Limits): (value: Hidden) => boolean {
  const textsIn = (isOwn: (file: ValuesFile, layer: number) => boolean): Set<string> => {
    const files = sides.flatMap(({ values }) => values.filter(isOwn));
    const layers = [
      ...files.map(({ content }) => tryParseValues(content, limits) ?? null),
      ...sides.map(({ set }) => literalsOf(set)),
    ];
    return new Set([...leavesOf(layers)].flatMap((leaf) => [String(leaf), String(leaf).replace(/^[^=]*=/, "")]));
  };
  const overrides = textsIn((_, layer) => layer > 0);
  const committed = textsIn(({ gitId }, layer) => layer > 0 || gitId !== undefined);
  return (value) =>
    value.test((text) => {
      if (SWITCH.test(text)) return true;
      const amount = AMOUNT.exec(text)?.[1];
      const own = value.secrecy === "inline-env" ? overrides : committed;
      return amount !== undefined && sides.length > 0 && !own.has(amount);
    });
}
