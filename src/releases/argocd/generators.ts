import pMap from "p-map";
import type { JsonMap, Maybe } from "../../kube/json.ts";
import { at, groupBy, isEmpty, isMap, listAt, mapAt, mapsAt, newMap, textAt } from "../../kube/json.ts";
import { mergeValues } from "../../model/values-paths.ts";
import { InputError } from "../../sources/errors.ts";
import { code } from "../../text/phrases.ts";
import { clusterParameters } from "./clusters.ts";
import type { Generating } from "./generator-sources.ts";
import { documentsOrFault, gitParameters, selects } from "./generator-sources.ts";
import { Refused } from "./refusals.ts";
import { filledMap, flatParameters } from "./set-template.ts";

const MOST_PARAMETERS = 2000;
const MOST_NESTING = 3;

/** One Application to be. */
export interface Generated {
  parameters: JsonMap;
  /** The generator's own template, which overrides the set's. */
  template: JsonMap;
}

function requireFew(amount: number): void {
  if (amount > MOST_PARAMETERS) throw new InputError(`it generates more than ${MOST_PARAMETERS} Applications`);
}

function holdsOnlyText({ values = {}, ...others }: JsonMap): boolean {
  const isText = (value: unknown): boolean => typeof value === "string";
  return isMap(values) && [...Object.values(others), ...Object.values(values)].every(isText);
}

function listParameters({ context, isGo }: Generating, settings: Maybe): JsonMap[] {
  if (!isGo && !mapsAt(settings, "elements").every(holdsOnlyText))
    throw new Refused("without `goTemplate`, each value of a list's element must be text");
  const text = textAt(settings, "elementsYaml") ?? "";
  return [...mapsAt(settings, "elements"), ...mapsAt(documentsOrFault(text, "elementsYaml", context.engine.limits)[0])];
}

/** With `goTemplate`, the first generator wins. */
function combined({ isGo }: Generating, first: JsonMap, second: JsonMap): JsonMap {
  const others = flatParameters(isGo ? {} : second);
  const [clash] = [...flatParameters(first)].find(([key, value]) => (others.get(key) ?? value) !== value) ?? [];
  if (clash)
    throw new Refused(`without ${code("goTemplate")}, the generators of a matrix may not disagree on ${code(clash)}`);
  return mergeValues(second, first);
}

/** The second generator may use the parameters of the first. `values` are filled later, when it has its own too. */
async function matrixParameters(generating: Generating, settings: Maybe, depth: number): Promise<JsonMap[]> {
  const [first, second, ...more] = mapsAt(settings, "generators");
  if (!first || !second || more.length > 0) throw new Refused("a matrix takes two generators");
  let amount = 0;
  const rows = await pMap(await parametersOf(generating, first, depth), async (outer) => {
    const [kind = "", own] = Object.entries(second).find(([key]) => key !== "selector") ?? [];
    const { values = {}, template: _, ...rest } = mapAt(own);
    const filled = await filledMap(rest, outer, generating.fillTexts);
    const inner = await parametersOf(generating, { ...second, [kind]: { ...filled, values } }, depth, outer);
    amount += inner.length;
    requireFew(amount);
    return inner.map((parameters) => combined(generating, outer, parameters));
  });
  return rows.flat();
}

async function mergeParameters(generating: Generating, settings: Maybe, depth: number): Promise<JsonMap[]> {
  const keys = listAt(settings, "mergeKeys").map(String);
  const generators = mapsAt(settings, "generators");
  if (keys.length === 0 || generators.length < 2)
    throw new Refused("a merge takes `mergeKeys` and at least two generators");
  // With `goTemplate`, a key is not looked for in nested values.
  const parameterAt = (parameters: JsonMap, key: string): Maybe =>
    generating.isGo ? at(parameters, key) : flatParameters(parameters).get(key);
  const keyOf = (parameters: JsonMap): string => JSON.stringify(keys.map((key) => parameterAt(parameters, key)));
  const lists = await pMap(generators, (generator) => parametersOf(generating, generator, depth));
  if (lists.some((list) => new Set(list.map(keyOf)).size < list.length))
    throw new Refused("one generator of a merge gives the same `mergeKeys` twice");
  const [base = [], ...others] = lists;
  const overrides = groupBy(others.flat(), keyOf);
  return base.map((parameters) => [parameters, ...(overrides.get(keyOf(parameters)) ?? [])].reduce(mergeValues));
}

type Generator = (generating: Generating, settings: Maybe, depth: number) => JsonMap[] | Promise<JsonMap[]>;

const GENERATORS = new Map<string, Generator>([
  ["list", listParameters],
  ["git", gitParameters],
  ["clusters", clusterParameters],
  ["matrix", matrixParameters],
  ["merge", mergeParameters],
]);

async function parametersOf(
  generating: Generating,
  generator: JsonMap,
  depth: number,
  outer: JsonMap = {},
): Promise<JsonMap[]> {
  const { selector, ...rest } = generator;
  const [kind = "", settings] = Object.entries(rest)[0] ?? [];
  const generate = GENERATORS.get(kind);
  if (!generate) throw new InputError(`its ${code(kind)} generator needs facts from outside the repository`);
  if (depth >= MOST_NESTING) throw new InputError(`its generators nest more than ${MOST_NESTING} deep`);
  const generated = await generate(generating, settings, depth + 1);
  requireFew(generated.length);
  const values = mapAt(settings, "values");
  const complete = await pMap(generated, async (parameters) => {
    if (isEmpty(values)) return parameters;
    return { ...parameters, values: await filledMap(values, mergeValues(outer, parameters), generating.fillTexts) };
  });
  return complete.filter((parameters) => !selector || selects(selector, flatParameters(parameters)));
}

export async function generate(generating: Generating): Promise<Generated[]> {
  const generators = mapsAt(generating.set.document, "spec", "generators");
  if (generators.length === 0) throw new InputError("it has no generators; it may be a patch");
  const lists = await pMap(generators, async (generator) => {
    const template = Object.values(generator)
      .map((settings) => mapAt(settings, "template"))
      .reduce(mergeValues, newMap());
    return (await parametersOf(generating, generator, 0)).map((parameters) => ({ parameters, template }));
  });
  requireFew(lists.flat().length);
  return lists.flat();
}
