import pMap from "p-map";
import type { JsonMap, Maybe } from "../../kube/json.ts";
import { groupBy, isEmpty, listAt, mapAt, mapsAt, newMap, textAt } from "../../kube/json.ts";
import { mergeValues } from "../../model/values-paths.ts";
import { InputError } from "../../sources/errors.ts";
import { code } from "../../text/phrases.ts";
import type { Generating } from "./generator-sources.ts";
import { clusterParameters, documentsOrFault, gitParameters, selects } from "./generator-sources.ts";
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

function listParameters({ context }: Generating, settings: Maybe): JsonMap[] {
  const text = textAt(settings, "elementsYaml") ?? "";
  return [...mapsAt(settings, "elements"), ...mapsAt(documentsOrFault(text, "elementsYaml", context.engine.limits)[0])];
}

/** The second generator may use the parameters of the first. `values` are filled later, when it has its own too. */
async function matrixParameters(generating: Generating, settings: Maybe, depth: number): Promise<JsonMap[]> {
  const [first, second, ...more] = mapsAt(settings, "generators");
  if (!first || !second || more.length > 0) throw new InputError("a matrix takes two generators");
  let amount = 0;
  const rows = await pMap(await parametersOf(generating, first, depth), async (outer) => {
    const [kind = "", own] = Object.entries(second).find(([key]) => key !== "selector") ?? [];
    const { values = {}, template: _, ...rest } = mapAt(own);
    const filled = await filledMap(rest, outer, generating.fillTexts);
    const inner = await parametersOf(generating, { ...second, [kind]: { ...filled, values } }, depth, outer);
    amount += inner.length;
    requireFew(amount);
    return inner.map((parameters) => mergeValues(parameters, outer));
  });
  return rows.flat();
}

async function mergeParameters(generating: Generating, settings: Maybe, depth: number): Promise<JsonMap[]> {
  const keys = listAt(settings, "mergeKeys").map(String);
  const keyOf = (parameters: JsonMap): string => JSON.stringify(keys.map((key) => flatParameters(parameters).get(key)));
  const [base = [], ...others] = await pMap(mapsAt(settings, "generators"), (generator) =>
    parametersOf(generating, generator, depth),
  );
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
