// Helm reads every number of a values file as a float, and a template prints it as Go does.

import type { Scalar } from "../../../kube/hidden.ts";
import { Hidden } from "../../../kube/hidden.ts";
import type { Json } from "../../../kube/json.ts";
import { isLeaf, leafHolds } from "../../../kube/json.ts";
import { oncePer } from "../../../kube/memo.ts";
import type { Path } from "../../../kube/path.ts";
import { itemKey } from "../../../kube/path.ts";
import type { Shape } from "../../../kube/shape.ts";
import type { YamlLimits } from "../../../kube/yaml.ts";
import { respelledNumbers } from "../../../model/respelled.ts";
import { valueLeaves } from "../../../model/values-paths.ts";
import type { Rendering } from "../../../render/render.ts";
import type { Mangled } from "../../../rules/model/render-facts.ts";
import { Layers } from "../../../values/layers.ts";
import { definitionOf } from "../../../values/lines.ts";

const EXPONENT = /(?<![\w.+/])\d(?:\.\d+)?e\+\d\d(?![\w+/])/g;
const WRONG_VERB = /%!\w\((?:float|int)64=([^)]+)\)/g;
const VERSION_KEY = /(tag|version)$/i;

/** Text in a render that no one wrote. */
interface Suspect {
  how: Mangled["how"];
  number: number;
  /** The last key of its values path, where that is known. */
  name?: string;
  isIn(text: string): boolean;
}

function printedByGo({ request, output }: Rendering): Suspect[] {
  const found = new Map<string, Pick<Suspect, "how" | "number">>();
  if (output.includes("e+")) {
    for (const [text] of output.matchAll(EXPONENT)) found.set(text, { how: "exponent", number: Number(text) });
  }
  for (const [text, number] of output.matchAll(WRONG_VERB)) found.set(text, { how: "format", number: Number(number) });
  const sources = [...request.chart.files.values(), ...request.values.map(({ content }) => content)];
  return [...found]
    .filter(([text]) => !sources.some((content) => content.includes(text)))
    .map(([text, facts]) => ({ ...facts, isIn: (value) => value.includes(text) }));
}

const respelledLines = oncePer((content: Buffer) => respelledNumbers(content.toString()));

/** `1.10` is read as 1.1, and `0022` as 18. */
function respelledByYaml({ request }: Rendering): Suspect[] {
  const lines = request.values.flatMap(({ content, host, isInline }) => respelledLines((isInline && host) || content));
  return lines.flatMap(({ name, written }): Suspect[] => {
    const isOctal = !written.includes(".");
    if (!isOctal && !VERSION_KEY.test(name)) return [];
    const number = isOctal ? Number.parseInt(written, 8) : Number(written);
    const isIn = (text: string): boolean => text === String(number) || text.endsWith(`:${number}`);
    return [{ how: isOctal ? "octal" : "trailing-zero", number, name, isIn }];
  });
}

/** A number or a quantity is parsed again, so only text can be spoilt. */
function* textsIn(node: Json, shape: Shape, path: Path): Generator<[Path, Scalar | Hidden]> {
  if (isLeaf(node)) {
    const type = node instanceof Hidden ? node.type : typeof node;
    if (type === "string" && /^(string|any)$/.test(shape.form)) yield [path, node];
  } else if (Array.isArray(node)) {
    const { keys } = shape.detail;
    for (const item of node) yield* textsIn(item, shape.item, keys ? [...path, itemKey(item, keys, shape.item)] : path);
  } else if (node) {
    for (const [key, child] of Object.entries(node)) yield* textsIn(child, shape.field(key), [...path, key]);
  }
}

function sourceOf({ number, name }: Suspect, layers: Layers | undefined): string[] | undefined {
  const leaves = layers ? [...valueLeaves(layers.merged)] : [];
  const paths = leaves.flatMap(([path, value]) => (value === number && (!name || path.at(-1) === name) ? [path] : []));
  return paths.length === 1 ? paths[0] : undefined;
}

export function findMangled(rendering: Rendering, limits: YamlLimits): Mangled[] {
  const suspects = [...printedByGo(rendering), ...respelledByYaml(rendering)];
  if (suspects.length === 0) return [];
  const layers = Layers.read(rendering.request, limits);
  const texts = rendering.objects
    .filter(({ schemas }) => !schemas)
    .flatMap((object) =>
      Array.from(textsIn(object.body, object.shape, []), ([path, text]) => ({ object, path, text })),
    );
  return suspects.flatMap((suspect) => {
    const source = sourceOf(suspect, layers);
    // A later layer has put something else in its place.
    if (suspect.name && !source) return [];
    const origin = source && { key: source.join("."), file: definitionOf(rendering.request.values, source) };
    const places = texts.filter(({ text }) => leafHolds(text, suspect.isIn));
    return places.map(({ object, path }) => ({ object, path, how: suspect.how, ...origin }));
  });
}
