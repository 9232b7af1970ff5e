import type { JsonMap, Maybe } from "./json.ts";
import { at, compare, listAt, mapAt, mapsAt, textAt } from "./json.ts";
import type { KubeObject } from "./object.ts";
import { podOf } from "./workload.ts";

/** The labels of a pod, or of the pods that a workload makes. */
export function podLabelsOf(object: KubeObject): JsonMap {
  return mapAt(object.body, ...(podOf(object)?.templatePath ?? []), "metadata", "labels");
}

const LABELS_FROM_CONTROLLERS: Record<string, RegExp> = {
  Deployment: /^pod-template-hash$/,
  Rollout: /^rollouts-pod-template-hash$/,
  StatefulSet: /^(statefulset\.kubernetes\.io\/pod-name|apps\.kubernetes\.io\/pod-index|controller-revision-hash)$/,
  Job: /(^|\/)job-name$/,
};

/** An unknown value may match, and so may a label that the workload's controller adds. */
export function mayHaveLabels(object: KubeObject, wanted: JsonMap): boolean {
  const labels = podLabelsOf(object);
  return Object.entries(wanted).every(
    ([name, value]) =>
      LABELS_FROM_CONTROLLERS[object.kind]?.test(name) || compare(at(labels, name), value ?? "") !== "different",
  );
}

function meets(labels: JsonMap, requirement: JsonMap): boolean {
  const value = at(labels, textAt(requirement, "key") ?? "");
  const isAmong = listAt(requirement, "values").some((choice) => compare(value, choice) === "same");
  switch (requirement.operator) {
    case "In":
      return isAmong;
    case "NotIn":
      return !isAmong;
    case "Exists":
      return value !== undefined;
    default:
      return value === undefined;
  }
}

/** For a selector with `matchLabels` and `matchExpressions`. */
export function isSelectedBy(object: KubeObject, selector: Maybe): boolean {
  if (!selector || !mayHaveLabels(object, mapAt(selector, "matchLabels"))) return false;
  return mapsAt(selector, "matchExpressions").every((requirement) => meets(podLabelsOf(object), requirement));
}

/** Empty for a Service whose endpoints do not come from a selector. */
export function selectorOf({ kind, apiVersion, body }: KubeObject): JsonMap {
  const selects = kind === "Service" && apiVersion === "v1" && at(body, "spec", "type") !== "ExternalName";
  return mapAt(selects ? body : undefined, "spec", "selector");
}

/** As the API takes it; undefined unless every value is a known label value. */
export function selectorText(selector: JsonMap): string | undefined {
  const terms = Object.entries(selector).map(([name, value]) => `${name}=${value}`);
  return terms.every((term) => /^[\w./-]+=[\w.-]*$/.test(term)) ? terms.sort().join(",") : undefined;
}

/** Names one list that was read in full. The namespace `*` stands for all. */
export const listingOf = (kind: string, namespace: string, selector = ""): string =>
  `${kind} ${namespace} ${selector}`.trim();
