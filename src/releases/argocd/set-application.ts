// One Application of an ApplicationSet, made from its template and one set of parameters.

import type { JsonMap } from "../../kube/json.ts";
import { at, isEmpty, isMap, listAt, mapAt, mapsAt, mapValues, textAt } from "../../kube/json.ts";
import { ARGO_NAMESPACE } from "../../model/deployers/argocd.ts";
import { mergeValues } from "../../model/values-paths.ts";
import type { Generating } from "./generator-sources.ts";
import { documentsOrFault } from "./generator-sources.ts";
import type { Generated } from "./generators.ts";
import { patched } from "./overrides.ts";
import { MissingParameter } from "./refusals.ts";
import { filledMap, MISSING_KEY } from "./set-template.ts";

const FINALIZER = "resources-finalizer.argocd.argoproj.io";

/** A generator's template must have some fields, and leaves them to the set's by stating them empty. */
function withoutEmpty(template: JsonMap): JsonMap {
  return mapValues(template, (value) => {
    if (isMap(value)) return withoutEmpty(value);
    return value === "" || isEmpty(value) ? undefined : value;
  });
}

export const sourcesIn = (document: JsonMap): JsonMap[] => [
  mapAt(document, "spec", "source"),
  ...mapsAt(document, "spec", "sources"),
];

/** Argo CD leaves a mark where a parameter is missing, and no name, path or address can hold it. */
function requireFilled(document: JsonMap): void {
  const places = [
    at(document, "metadata", "name"),
    ...Object.values(mapAt(document, "spec", "destination")),
    ...sourcesIn(document).flatMap(({ path, chart, repoURL }) => [path, chart, repoURL]),
  ].join();
  if (places.includes("{{")) throw new MissingParameter("its template names a parameter that it is not given");
  if (places.includes("<no value>")) throw new MissingParameter(MISSING_KEY);
}

export async function applicationFor(generating: Generating, { parameters, template }: Generated): Promise<JsonMap> {
  const { context, set, fillTexts } = generating;
  const spec = mapAt(set.document, "spec");
  const filled = await filledMap(mergeValues(mapAt(spec, "template"), withoutEmpty(template)), parameters, fillTexts);
  const [patchText = ""] = spec.templatePatch ? await fillTexts([String(spec.templatePatch)], parameters) : [];
  const patch = mapAt(documentsOrFault(patchText, "templatePatch", context.engine.limits)[0]);
  const stated = listAt(filled, "metadata", "finalizers");
  const isPreserved = at(spec, "syncPolicy", "preserveResourcesOnDeletion");
  const finalizers = stated.length > 0 || isPreserved ? stated : [FINALIZER];
  const document = mergeValues(mapAt(patched(filled, patch)), {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Application",
    metadata: {
      namespace: textAt(set.document, "metadata", "namespace") ?? ARGO_NAMESPACE,
      finalizers: [...finalizers, ...listAt(patch, "metadata", "finalizers")],
    },
    // A patch cannot change the project.
    spec: { project: at(filled, "spec", "project") ?? null },
  });
  requireFilled(document);
  return document;
}
