// Flux's `postBuild`: variables are replaced in each object's YAML, which is then read again.

import yaml from "js-yaml";
import type { JsonMap } from "../../kube/json.ts";
import { at, mapAt } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import type { Variables } from "../../model/release.ts";
import { standInFor } from "../../model/stand-in.ts";
import { isSopsValue } from "../../values/encrypted.ts";
import { documentsOrFault } from "../argocd/generator-sources.ts";
import type { Stated } from "../extractor.ts";
import { type ClusterObjects, entriesOf } from "./objects.ts";
import type { FluxKustomization } from "./schema.ts";

const SWITCH = "kustomize.toolkit.fluxcd.io/substitute";
const VARIABLE = /\$\$(?=\{)|\$\{([A-Za-z_]\w*)((?:[^{}]|\{[^{}]*\})*)\}/g;

export interface StatedVariables extends Variables {
  /** The files that they come from. */
  inputs: string[];
}

export function variablesOf(
  stated: Stated,
  { spec }: FluxKustomization,
  objects: ClusterObjects,
): StatedVariables | undefined {
  if (!spec.postBuild) return undefined;
  const variables: StatedVariables = { known: new Map(), hasUnknown: false, inputs: [] };
  for (const reference of spec.postBuild.substituteFrom) {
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
  for (const [name, value] of Object.entries(spec.postBuild.substitute ?? {})) variables.known.set(name, value);
  return variables;
}

function substituted(text: string, variables: Variables): string {
  return text.replace(VARIABLE, (whole, name: string | undefined, operation: string) => {
    if (name === undefined) return "$";
    const value = variables.known.get(name);
    const fallback = /^:?[-=](.*)/s.exec(operation)?.[1];
    // An object that we cannot see may set it, but a default is written for the case that none does.
    if (fallback !== undefined) return value || substituted(fallback, variables);
    if (value === undefined) return variables.hasUnknown ? standInFor(name) : "";
    return operation === "" ? value : standInFor(`${whole} ${value}`);
  });
}

/** `path` is the file that states the document. */
export function withVariables(document: JsonMap, variables: Variables, path: string, limits: YamlLimits): JsonMap {
  const isOff = ["labels", "annotations"].some((field) => at(document, "metadata", field, SWITCH) === "disabled");
  if (isOff || !JSON.stringify(document).includes("${")) return document;
  const text = substituted(yaml.dump(document, { lineWidth: -1, noRefs: true, quotingType: '"' }), variables);
  return mapAt(documentsOrFault(text, path, limits)[0]);
}

export function withFluxVariables(stated: Stated, variables: StatedVariables | undefined, limits: YamlLimits): Stated {
  const { path, trail } = stated;
  const document = variables && withVariables(stated.document, variables, path, limits);
  if (!document || document === stated.document) return stated;
  return { path, document, trail: { ...trail, inputs: [...trail.inputs, ...variables.inputs] } };
}
