import pMap from "p-map";
import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { at, mapAt, mapsAt, newMap, textAt } from "../../kube/json.ts";
import { ARGO_NAMESPACE } from "../../model/deployers/argocd.ts";
import { mergeValues } from "../../model/values-paths.ts";
import { asInputFault, InputError } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { Extraction, ExtractionContext, Stated, Trail } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { notFollowed, objectKeyOf, trailBelow } from "../gitops/trail.ts";
import { followApplication } from "./application.ts";
import type { Generating } from "./generator-sources.ts";
import { documentsOrFault } from "./generator-sources.ts";
import type { Generated } from "./generators.ts";
import { generate } from "./generators.ts";
import { filledMap, fillPlain, goFiller } from "./set-template.ts";

const OWN_FINALIZER = { metadata: { finalizers: ["resources-finalizer.argocd.argoproj.io"] } };

/** The folders that the set's paths start with, which is all that can be told without its parameters. */
function foldersNamed(node: Maybe): string[] {
  const isPath = (key: string): boolean => key === "path" || key === "valueFiles";
  const folderOf = (path: Json): string =>
    String(path)
      .replace(/^\$\w+\/|^\//, "")
      .replace(/[^/]*[{*?[].*/s, "");
  if (Array.isArray(node)) return node.flatMap(foldersNamed);
  const named = Object.entries(mapAt(node)).flatMap(([key, child]) =>
    isPath(key) ? [child].flat().map(folderOf) : foldersNamed(child),
  );
  return named.map((path) => cleanPath(path)).filter((path) => path !== "" && !path.startsWith(".."));
}

async function applicationFor(
  { context, set, fillTexts }: Generating,
  { parameters, template }: Generated,
): Promise<JsonMap> {
  const spec = mapAt(set.document, "spec");
  const filled = await filledMap(mergeValues(mapAt(spec, "template"), template), parameters, fillTexts);
  const [patchText = ""] = spec.templatePatch ? await fillTexts([String(spec.templatePatch)], parameters) : [];
  const patch = mapAt(documentsOrFault(patchText, "templatePatch", context.engine.limits)[0]);
  const fixed = {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Application",
    metadata: { namespace: textAt(set.document, "metadata", "namespace") ?? ARGO_NAMESPACE },
  };
  const finalizer = at(spec, "syncPolicy", "preserveResourcesOnDeletion") ? {} : OWN_FINALIZER;
  return [finalizer, filled, patch, fixed].reduce<JsonMap>(mergeValues, newMap());
}

async function followGenerated(generating: Generating, generated: Generated, trail: Trail): Promise<Extraction> {
  const { context, set } = generating;
  const document = await applicationFor(generating, generated);
  const sources = [mapAt(document, "spec", "source"), ...mapsAt(document, "spec", "sources")];
  const places = [
    at(document, "metadata", "name"),
    ...sources.flatMap(({ path, chart, repoURL }) => [path, chart, repoURL]),
  ];
  if (places.some((text) => String(text).includes("{{")))
    throw new InputError("its template names a parameter that it is not given");
  return followApplication(context, { path: set.path, document, trail });
}

export async function followApplicationSet(context: ExtractionContext, set: Stated): Promise<Extraction> {
  const isGo = at(set.document, "spec", "goTemplate") === true;
  const generating: Generating = {
    context,
    set,
    isGo,
    fillTexts: isGo ? goFiller(context.evaluate) : fillPlain,
    inputs: [],
  };
  const refuse = (error: unknown): Extraction =>
    notFollowed(set, asInputFault(error).message, [...foldersNamed(set.document.spec), ...generating.inputs]);
  try {
    const generated = await generate(generating);
    const prunes = !/^create-(only|update)$/.test(textAt(set.document, "spec", "syncPolicy", "applicationsSync") ?? "");
    const below = trailBelow(set, set.path, { prunes, cascades: true });
    const trail = { ...below, inputs: [...below.inputs, ...set.trail.inputs, ...generating.inputs] };
    const found = await pMap(generated, (one) => followGenerated(generating, one, trail).catch(refuse));
    return combine([extraction({ parents: [objectKeyOf(set)] }), ...found]);
  } catch (error) {
    return refuse(error);
  }
}
