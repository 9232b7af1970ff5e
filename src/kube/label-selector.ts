// The text form of a label selector, as `kubectl -l` takes it.

import { at, compare } from "./json.ts";
import type { KubeObject } from "./object.ts";

export interface LabelRequirement {
  key: string;
  /** Undefined where any value will do. */
  values?: string[];
  isNegated: boolean;
}

function parseRequirement(text: string): LabelRequirement | undefined {
  const exists = /^(!?)\s*([\w./-]+)$/.exec(text);
  if (exists) return { key: exists[2] ?? "", isNegated: exists[1] === "!" };
  const [, key, operator, values = ""] =
    /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/.exec(text) ?? /^([\w./-]+)\s+(in|notin)\s*\(([\w.,\s-]*)\)$/.exec(text) ?? [];
  if (key === undefined) return undefined;
  const isNegated = operator === "!=" || operator === "notin";
  return { key, values: values.split(",").map((value) => value.trim()), isNegated };
}

/** Undefined for text that is no selector. */
export function parseLabelSelector(text: string): LabelRequirement[] | undefined {
  const terms = text.match(/(?:[^,(]|\([^()]*\)?)+/g) ?? [];
  const requirements = terms.map((term) => parseRequirement(term.trim()));
  return requirements.every((it) => it !== undefined) ? requirements : undefined;
}

export function matchesLabelSelector({ body }: KubeObject, selector: LabelRequirement[] = []): boolean {
  return selector.every(({ key, values, isNegated }) => {
    const label = at(body, "metadata", "labels", key);
    const isMet = label !== undefined && (values?.some((value) => compare(label, value) === "same") ?? true);
    return isMet !== isNegated;
  });
}
