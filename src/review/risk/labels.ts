// Which labels and annotations something is known to read.

import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { append, compare, isMap, mapAt, mapsAt, scalarOf } from "../../kube/json.ts";
import { isChecksumAnnotation } from "../../kube/noise.ts";
import type { KubeObject } from "../../kube/object.ts";
import { isBuiltIn } from "../../kube/object.ts";
import { holdsKeys } from "../../kube/references.ts";
import type { Edit } from "./edits.ts";

/** One term of a selector. Without a value, any change of the label may matter. */
export interface Term {
  key: string;
  value?: Json;
  /** It cannot select by an object's own labels. */
  isOnlyOfPods: boolean;
}

const SELECTOR_FIELD = /selectors?$|^subsets$/i;
const SELECTS_OTHER_KINDS = /^(ClusterRole|PersistentVolumeClaim|\w+WebhookConfiguration|\w+AdmissionPolicy\w*)$/;

function termsOf(selector: JsonMap, isOnlyOfPods: boolean): Term[] {
  const labels = { ...selector, ...mapAt(selector, "matchLabels"), ...mapAt(selector, "labels") };
  return [
    ...Object.entries(labels).map(([key, value]) => ({ key, value, isOnlyOfPods })),
    ...mapsAt(selector, "matchExpressions").map(({ key }) => ({ key: String(scalarOf(key)), isOnlyOfPods })),
  ];
}

export function selectorTerms(objects: KubeObject[]): Term[] {
  const terms: Term[] = [];
  const visit = (node: Maybe, field: string, isOnlyOfPods: boolean): void => {
    if (Array.isArray(node)) for (const item of node) visit(item, field, isOnlyOfPods);
    if (!isMap(node)) return;
    if (SELECTOR_FIELD.test(field)) append(terms, termsOf(node, isOnlyOfPods && field !== "namespaceSelector"));
    for (const key of Object.keys(node)) visit(node[key], key, isOnlyOfPods);
  };
  for (const object of objects.filter((it) => !it.schemas && !holdsKeys(it))) {
    visit(object.body, "", isBuiltIn(object) && !SELECTS_OTHER_KINDS.test(object.kind));
  }
  return terms;
}

export function isSelected({ path, before, after }: Edit, object: KubeObject, terms: Term[]): boolean {
  const isOfPod = path.length > 3 || object.kind === "Pod";
  const mayEqual = (value: Json): boolean => [before, after].some((side) => compare(side, value) !== "different");
  return terms.some(
    ({ key, value, isOnlyOfPods }) =>
      key === path.at(-1) && (isOfPod || !isOnlyOfPods) && (value === undefined || mayEqual(value)),
  );
}

/** Without a prefix, only these are read: by Istio, Grafana's sidecars, the Prometheus operator and others. */
const READ_WITHOUT_PREFIX =
  /inject|^(istio|grafana|prometheus|alertmanager|loki|kiali|ingress|fluent)|^(release|role|rollout-group|control-plane|sidecar)$/i;
/** Selectors elsewhere commonly go by these, so only adding one is idle. */
const IDENTITY = /^(app|k8s-app|name|component|app\.kubernetes\.io\/(name|instance|component|part-of|managed-by))$/;
const DESCRIPTIVE_PREFIX = /^(app\.kubernetes\.io|artifacthub\.io|a8r\.io|([\w.-]+\.)?example(\.(com|org|net))?)\//;
const DESCRIPTIVE_NAME =
  /\/((chart-|app-|bundle-)?version|chart|description|change-cause|team|owners?|maintainers?|contact|docs|documentation|runbook|cost-cent(er|re)|commit|notes?)$/;

/** A prefix names the controller that a key is meant for, so a key that has one is read unless it only describes. */
export function isReadByController({ path, before }: Edit): boolean {
  const key = String(path.at(-1));
  if (path.at(-2) === "annotations" && isChecksumAnnotation(key)) return false;
  if (IDENTITY.test(key)) return before !== undefined;
  if (!/\..*\//.test(key)) return READ_WITHOUT_PREFIX.test(key);
  return !DESCRIPTIVE_PREFIX.test(key) && !DESCRIPTIVE_NAME.test(key);
}
