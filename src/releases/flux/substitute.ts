// What Flux does to each object of a build: variables are replaced in its YAML, and `commonMetadata` is added.

import yaml from "js-yaml";
import type { JsonMap } from "../../kube/json.ts";
import { at, mapAt } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { withMarks } from "../../model/deployers/marks.ts";
import type { Variables } from "../../model/object-sources.ts";
import { standInFor } from "../../model/stand-in.ts";
import { isSopsValue } from "../../values/encrypted.ts";
import { documentsOrFault } from "../argocd/generator-sources.ts";
import type { Stated } from "../extractor.ts";
import type { Faults } from "./envsubst.ts";
import { envsubst } from "./envsubst.ts";
import { type ClusterObjects, entriesOf } from "./objects.ts";
import type { FluxKustomization } from "./schema.ts";

const SWITCH = "kustomize.toolkit.fluxcd.io/substitute";

export interface StatedVariables extends Variables {
  /** The files that they come from. */
  inputs: string[];
}

export function variablesOf(
  stated: Stated,
  { spec: { postBuild, commonMetadata } }: FluxKustomization,
  objects: ClusterObjects,
): StatedVariables | undefined {
  if (!postBuild && !commonMetadata) return undefined;
  const variables: StatedVariables = { known: new Map(), hasUnknown: false, inputs: [], commonMetadata };
  for (const reference of postBuild?.substituteFrom ?? []) {
    const source = objects.find(reference, stated);
    variables.hasUnknown ||= !source;
    if (!source) continue;
    variables.inputs.push(source.path);
    objects.use(source);
    for (const [name, value] of entriesOf(source)) {
      const isHidden = reference.kind === "Secret" || isSopsValue(value);
      variables.known.set(name, isHidden ? standInFor(name) : value.replaceAll("\n", ""));
    }
  }
  for (const [name, value] of Object.entries(postBuild?.substitute ?? {})) {
    variables.known.set(name, value.replaceAll("\n", ""));
  }
  const isIdle = variables.known.size === 0 && !variables.hasUnknown && postBuild?.substituteStrategy !== "Always";
  return { ...variables, isIdle };
}

interface Substitution {
  document: JsonMap;
  faults?: Faults;
}

function mayHoldVariables(document: JsonMap): boolean {
  const isOff = ["labels", "annotations"].some((field) => at(document, "metadata", field, SWITCH) === "disabled");
  return !isOff && /\$[${]/.test(JSON.stringify(document));
}

/** Documents are shared between commits and clusters, and most of them get the same values each time. */
const templateOf = oncePer((document: JsonMap) => ({
  text: mayHoldVariables(document) ? yaml.dump(document, { lineWidth: -1, noRefs: true, quotingType: '"' }) : "",
  last: { text: "", document },
}));

function substituted(document: JsonMap, variables: Variables, path: string, limits: YamlLimits): Substitution {
  const template = variables.isIdle ? undefined : templateOf(document);
  if (!template?.text) return { document };
  const faults: Faults = { unset: new Set(), isMalformed: false };
  const text = envsubst(template.text, variables, faults);
  if (text !== template.last.text) template.last = { text, document: mapAt(documentsOrFault(text, path, limits)[0]) };
  return { document: template.last.document, faults };
}

const withCommonMetadata = (document: JsonMap, { commonMetadata }: Variables): JsonMap =>
  commonMetadata ? withMarks(document, commonMetadata) : document;

/** `path` is the file that states the document. */
export function withVariables(document: JsonMap, variables: Variables, path: string, limits: YamlLimits): JsonMap {
  return withCommonMetadata(substituted(document, variables, path, limits).document, variables);
}

export function withFluxVariables(
  stated: Stated,
  variables: StatedVariables,
  limits: YamlLimits,
): { stated: Stated; faults?: Faults } {
  const { path } = stated;
  const { document, faults } = substituted(stated.document, variables, path, limits);
  const trail = faults ? { ...stated.trail, inputs: [...stated.trail.inputs, ...variables.inputs] } : stated.trail;
  return { stated: { path, document: withCommonMetadata(document, variables), trail }, faults };
}
