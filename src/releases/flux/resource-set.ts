// Flux Operator renders a ResourceSet's resources once for each input.

import yaml from "js-yaml";
import pMap from "p-map";
import type { JsonMap } from "../../kube/json.ts";
import { at, isEmpty, isMap, mapAt, mapsAt, textAt } from "../../kube/json.ts";
import { withMarks } from "../../model/deployers/marks.ts";
import { standInFor } from "../../model/stand-in.ts";
import { QUOTED } from "../../render/go-actions.ts";
import type { GoFunctions } from "../../render/go-templates/evaluator.ts";
import { asInputFault, ChartError, InputError } from "../../sources/errors.ts";
import { code } from "../../text/phrases.ts";
import { documentsOrFault } from "../argocd/generator-sources.ts";
import type { Extraction, ExtractionContext, Stated } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { isOfKind, notFollowed, objectKeyOf, statedTitle, trailBelow, whyTooDeep } from "../gitops/trail.ts";
import type { ClusterObjects } from "./objects.ts";
import { refusalAt } from "./refusals.ts";
import { isSwitchedOff, OPERATOR_GROUP } from "./waiting.ts";

export const isResourceSet = (stated: Stated): boolean => isOfKind(stated, OPERATOR_GROUP, "ResourceSet");

const PROVIDER = "ResourceSetInputProvider";
const MOST_RENDERS = 5000;
const INPUTS = new RegExp(`${QUOTED}|(?<![\\w.$])inputs\\b`, "g");
const FUNCTIONS: GoFunctions = {
  slugify: `{{ $value = regexReplaceAll "[^a-z0-9_]+" (lower (last $args)) "-" | trimAll "-_" }}
    {{ if or (gt (len $value) 63) (regexMatch "[&@'[:^ascii:]]" (last $args)) }}{{ fail "a slug with words" }}{{ end }}`,
};

/** Its actions stand between `<<` and `>>`, and `inputs` is a function. */
function asHelmTemplate(text: string): string {
  const converted = (action: string): string => action.replace(INPUTS, (it) => (it === "inputs" ? "$.inputs" : it));
  return text.replace(/<<((?:[^<]|<(?!<))*?)>>|\{\{/g, (_, action: string | undefined) =>
    action === undefined ? '{{ "{{" }}' : `{{${converted(action)}}}`,
  );
}

function providersOf(objects: ClusterObjects, set: Stated): Stated[] {
  return mapsAt(set.document, "spec", "inputsFrom").map((reference) => {
    const name = textAt(reference, "name");
    if (name === undefined) throw new InputError("it selects its providers by label");
    const provider = objects.find({ kind: PROVIDER, name }, set);
    if (provider && at(provider.document, "spec", "type") === "Static") return provider;
    throw new InputError(`only the cluster knows what ${code(`${PROVIDER}/${name}`)} gives`);
  });
}

function inputsOf(set: Stated, providers: Stated[]): JsonMap[] {
  if (at(set.document, "spec", "inputStrategy", "name") === "Permute") throw new InputError("it permutes its inputs");
  const inputOf = ({ document: { apiVersion = "", kind = "", metadata } }: Stated, stated: JsonMap): JsonMap => {
    const { name = "", namespace = "" } = mapAt(metadata);
    return { id: standInFor(JSON.stringify(stated)), ...stated, provider: { apiVersion, kind, name, namespace } };
  };
  const inputs = [
    ...mapsAt(set.document, "spec", "inputs").map((stated) => inputOf(set, stated)),
    ...providers.map((provider) => inputOf(provider, mapAt(provider.document, "spec", "defaultValues"))),
  ];
  return inputs.length > 0 ? inputs : [{}];
}

function templatesOf({ document }: Stated): string[] {
  const steps = [mapAt(document, "spec"), ...mapsAt(document, "spec", "steps")];
  return steps.flatMap((step) => [
    ...mapsAt(step, "resources").map((resource) => yaml.dump(resource, { lineWidth: -1, noRefs: true })),
    ...[textAt(step, "resourcesTemplate") ?? []].flat(),
  ]);
}

async function render(context: ExtractionContext, set: Stated, inputs: JsonMap[]): Promise<JsonMap[]> {
  const texts = templatesOf(set).map(asHelmTemplate);
  if (texts.length * inputs.length > MOST_RENDERS) throw new InputError(`it makes more than ${MOST_RENDERS} objects`);
  const templates = texts.flatMap((text) => inputs.map((it) => ({ text, data: { inputs: it }, functions: FUNCTIONS })));
  const outputs = await pMap(templates, (template) => context.evaluate(template));
  return outputs.flatMap((output) => {
    if (output instanceof ChartError) throw output;
    return documentsOrFault(output, set.path, context.engine.limits).filter(isMap);
  });
}

/** Of two objects with one name, the first counts. */
function withoutRepeats(documents: Stated[]): Stated[] {
  const seen = new Set<string>();
  return documents.filter((stated) => !seen.has(objectKeyOf(stated)) && Boolean(seen.add(objectKeyOf(stated))));
}

function failureOf(set: Stated, why: string): Extraction {
  const isRefused = /is malformed|reads a key/.test(why);
  const reason = `Flux Operator applies nothing of ${statedTitle(set)}: ${why.replace(/ at line \d+/, "")}`;
  return combine([notFollowed(set, why), extraction({ refusals: isRefused ? [refusalAt(set, reason)] : [] })]);
}

export async function buildResourceSet(
  context: ExtractionContext,
  objects: ClusterObjects,
  set: Stated,
): Promise<{ documents: Stated[]; found: Extraction }> {
  try {
    const obstacle = whyTooDeep(set);
    if (obstacle) throw new InputError(obstacle);
    const providers = providersOf(objects, set);
    const rendered = await render(context, set, inputsOf(set, providers));
    for (const provider of providers) objects.use(provider);
    const inputs = [set.path, ...set.trail.inputs, ...providers.map(({ path }) => path)];
    // Its plain objects are no release, so a change to one is unread.
    const trail = { ...trailBelow(set, set.path, { prunes: true, cascades: true }), inputs, isReviewed: false };
    const { labels, annotations } = mapAt(set.document, "spec", "commonMetadata");
    const marks = { labels: mapAt(labels), annotations: mapAt(annotations) };
    const documents = rendered
      .filter((document) => !isEmpty(document) && !isSwitchedOff(document))
      .map((document) => ({ path: set.path, document: withMarks(document, marks), trail }));
    return { documents: withoutRepeats(documents), found: extraction({ parents: [objectKeyOf(set)] }) };
  } catch (error) {
    return { documents: [], found: failureOf(set, asInputFault(error).message) };
  }
}
