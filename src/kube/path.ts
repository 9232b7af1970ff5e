import { Hidden } from "./hidden.ts";
import { at, compare, isMap, type Json, type JsonMap, type Maybe, newMap } from "./json.ts";
import type { Shape } from "./shape.ts";

/** A field name, or the key fields that pick one item of a list. */
export type Step = string | JsonMap;
export type Path = readonly Step[];

function label(key: JsonMap): string {
  const { protocol, ...rest } = key;
  return [...Object.values(rest), ...(protocol && protocol !== "TCP" ? [protocol] : [])].join("/");
}

export function stepName(step: Step | undefined): string {
  return typeof step === "object" ? label(step) : (step ?? "");
}

/** Such as `spec.containers[app].env[MODE]` or `metadata.labels["app.kubernetes.io/name"]`. */
export function formatPath(path: Path): string {
  const steps = path.map((step) => {
    const name = stepName(step);
    if (typeof step === "string") return /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
    return /^[^\]["]+$/.test(name) ? `[${name}]` : `[${JSON.stringify(name)}]`;
  });
  return steps.join("").replace(/^\./, "");
}

const STEP = /(?:^|\.)([^.[\]"]+)|\[("(?:[^"\\]|\\["\\/bfnrt]|\\u[\da-f]{4})*")\]|\[([^\]["]+)\]/y;

/** The names of a formatted path's steps; undefined if the text is no path. */
export function parsePath(text: string): string[] | undefined {
  const names: string[] = [];
  STEP.lastIndex = 0;
  while (STEP.lastIndex < text.length) {
    const [, field, quoted, item] = STEP.exec(text) ?? [];
    if (quoted && [...quoted].some((character) => character < " ")) return undefined;
    const name: string | undefined = quoted ? JSON.parse(quoted) : (field ?? item);
    if (name === undefined) return undefined;
    names.push(name);
  }
  return names.length > 0 ? names : undefined;
}

/** The key fields of a list item, with the defaults that the server gives them. */
export function itemKey(item: Maybe, keys: readonly string[], itemShape: Shape): JsonMap {
  const key = newMap();
  for (const name of keys) {
    const value = at(item, name) ?? itemShape.field(name).detail.default;
    if (value !== undefined) key[name] = value;
  }
  return key;
}

/** Of two items with one key, the last: that is the one that takes effect. */
export function valueAt(root: Maybe, path: Path): Maybe {
  let node = root;
  for (const step of path) {
    if (typeof step === "string") node = at(node, step);
    else if (!Array.isArray(node)) return undefined;
    else {
      const fields = Object.keys(step);
      node = node.findLast((item) => fields.every((name) => compare(at(item, name), step[name]) === "same"));
    }
  }
  return node;
}

/** Every place that a parsed path names, where `*` stands for any field or item. */
export function* select(
  node: Maybe,
  shape: Shape,
  names: readonly string[],
  path: Path = [],
): Generator<{ path: Path; value: Maybe }> {
  const [name, ...rest] = names;
  if (name === undefined || node === undefined || node instanceof Hidden) {
    yield { path: [...path, ...names], value: name === undefined || node instanceof Hidden ? node : undefined };
    return;
  }
  const stepOf = (item: Json, index: number): Step =>
    isMap(item) && (shape.detail.keys || item.name)
      ? itemKey(item, shape.detail.keys ?? ["name"], shape.item)
      : { index };
  const children = Array.isArray(node)
    ? node.map((item, index) => ({ step: stepOf(item, index), value: item, shape: shape.item }))
    : Object.entries(isMap(node) ? node : {}).map(([step, value]) => ({ step, value, shape: shape.field(step) }));
  const chosen = children.filter((child) => name === "*" || stepName(child.step) === name);
  if (chosen.length === 0) yield { path: [...path, ...names], value: undefined };
  for (const child of chosen) yield* select(child.value, child.shape, rest, [...path, child.step]);
}
