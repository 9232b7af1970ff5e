// Which labels and annotations something is known to read.

import type { Json, Maybe } from "../../kube/json.ts";
import { compare, isMap, mapAt, mapsAt, scalarOf } from "../../kube/json.ts";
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

const SELECTS_OTHER_KINDS = /^(ClusterRole|PersistentVolumeClaim|\w+WebhookConfiguration|\w+AdmissionPolicy\w*)$/;

function* termsIn(node: Maybe, field: string, isOnlyOfPods: boolean): Generator<Term> {
  if (Array.isArray(node)) for (const item of node) yield* termsIn(item, field, isOnlyOfPods);
  if (!isMap(node)) return;
  if (/selectors?$|^subsets$/i.test(field)) {
    const ofPods = isOnlyOfPods && field !== "namespaceSelector";
    const labels = { ...node, ...mapAt(node, "matchLabels"), ...mapAt(node, "labels") };
    for (const [key, value] of Object.entries(labels)) yield { key, value, isOnlyOfPods: ofPods };
    for (const { key } of mapsAt(node, "matchExpressions")) yield { key: String(scalarOf(key)), isOnlyOfPods: ofPods };
  }
  for (const [key, child] of Object.entries(node)) yield* termsIn(child, key, isOnlyOfPods);
}

export function selectorTerms(objects: KubeObject[]): Term[] {
  return objects
    .filter((object) => !object.schemas && !holdsKeys(object))
    .flatMap((object) => [...termsIn(object.body, "", isBuiltIn(object) && !SELECTS_OTHER_KINDS.test(object.kind))]);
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
