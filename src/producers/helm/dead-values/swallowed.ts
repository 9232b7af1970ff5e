import type { Json } from "../../../kube/json.ts";
import { at } from "../../../kube/json.ts";
import type { Layers } from "../../../values/layers.ts";
import type { Candidate } from "./candidates.ts";
import type { Experiments } from "./experiments.ts";
import type { TemplateText } from "./template-text.ts";

const OPERAND = String.raw`"[^"]*"|[\w$.-]+`;

/** What each `default` beside the path's last key would put in its place. */
function fallbacksOf({ path }: Candidate, text: TemplateText, layers: Layers): Json[] {
  const name = path.at(-1) ?? "";
  if (!/^\w+$/.test(name)) return [];
  const piped = String.raw`\.${name}\s*\|\s*default\s+(${OPERAND})`;
  const called = String.raw`\bdefault\s+(${OPERAND})\s+[\w$.]*\.${name}(?![\w.])`;
  return text.matches(new RegExp(`${piped}|${called}`, "g")).flatMap(([, first, second]) => {
    const operand = first ?? second ?? "";
    const inValues = /\.Values\.([\w.]+)/.exec(operand)?.[1];
    if (inValues) return [at(layers.merged, ...inValues.split(".")) ?? null];
    const literal = operand.replaceAll('"', "");
    if (/^(true|false|-?[\d.]+)$/.test(literal)) return [literal === "true" || Number(literal) || null];
    return operand.startsWith('"') ? [literal] : [];
  });
}

/** Whether a 0 or `false` renders just as the fallback that a template's `default` has for it. */
export async function isSwallowed(
  candidate: Candidate,
  text: TemplateText,
  layers: Layers,
  experiments: Experiments,
): Promise<boolean> {
  const { path, value, layer, earlier } = candidate;
  const isNewOption = layer === 0 && earlier === undefined;
  if ((value !== 0 && value !== false) || isNewOption || layers.offSwitch(path)) return false;
  for (const fallback of new Set(fallbacksOf(candidate, text, layers).filter(Boolean))) {
    const trial = await experiments.render([[path, fallback]]);
    if (trial !== "budget-spent" && trial.isSame) return true;
  }
  return false;
}
