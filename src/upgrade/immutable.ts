import type { Difference } from "../kube/difference.ts";
import { differences } from "../kube/difference.ts";
import { at, compare, type JsonMap, mapAt, textAt } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { formatPath, stepName } from "../kube/path.ts";
import { compareQuantities } from "../kube/quantity.ts";
import { ANY } from "../kube/shape.ts";
import { code } from "../text/phrases.ts";
import { admit } from "./admit.ts";
import type { Refusal } from "./refusal.ts";

const inSpec = (fields: string): string[] => fields.split(" ").map((field) => `spec.${field}`);

const ALWAYS: Record<string, string[]> = {
  Deployment: inSpec("selector"),
  DaemonSet: inSpec("selector"),
  ReplicaSet: inSpec("selector"),
  StatefulSet: inSpec("selector serviceName podManagementPolicy volumeClaimTemplates"),
  Job: inSpec("template selector completionMode podFailurePolicy backoffLimitPerIndex successPolicy managedBy"),
  PersistentVolumeClaim: inSpec("accessModes volumeMode selector resources.limits"),
  PersistentVolume: inSpec("volumeMode hostPath nfs local"),
  Secret: ["type"],
  RoleBinding: ["roleRef"],
  ClusterRoleBinding: ["roleRef"],
  StorageClass: ["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"],
  PriorityClass: ["value", "preemptionPolicy"],
  IngressClass: inSpec("controller"),
  RuntimeClass: ["handler"],
  CustomResourceDefinition: inSpec("scope group names.plural"),
};

/** What may still change in a Job that was created suspended. */
const SCHEDULING =
  /^spec\.template\.(metadata\.(labels|annotations)|spec\.(nodeSelector|tolerations|schedulingGates|affinity))/;

function frozenFields(kind: string, before: JsonMap, after: JsonMap): string[] {
  const [old, next] = [mapAt(before, "spec"), mapAt(after, "spec")];
  const fields = [...(ALWAYS[kind] ?? [])];
  const onceSet = (names: string): string[] =>
    names.split(" ").flatMap((name) => (old[name] === undefined ? [] : inSpec(name)));
  if (before.immutable === true) fields.push("immutable", "data", "binaryData");
  if (kind === "Job" && !(next.completionMode === "Indexed" && next.completions === next.parallelism)) {
    fields.push("spec.completions");
  }
  if (kind === "PersistentVolumeClaim") fields.push(...onceSet("storageClassName volumeName"));
  if (kind === "Service" && old.type !== "ExternalName" && next.type !== "ExternalName") {
    // Without a live side the allocated address is not known, but it is certainly not `None`.
    if (old.clusterIP !== undefined || next.clusterIP === "None") fields.push("spec.clusterIP");
    if (old.type === "LoadBalancer" && next.type === "LoadBalancer") fields.push("spec.loadBalancerClass");
  }
  return fields;
}

/** `expandable` answers for a storage class, where that could be read. */
function* claimSize(
  before: KubeObject,
  after: JsonMap,
  expandable: (name: string) => boolean | undefined,
): Generator<Refusal> {
  const path = ["spec", "resources", "requests", "storage"];
  const change = compareQuantities(at(after, ...path), at(before.body, ...path)) ?? 0;
  const refuse = (detail: string): Refusal => ({ reason: "immutable", path, detail });
  const phase = before.status?.phase;
  // Only the live claim shows whether the cluster gave it a default class.
  const className = at(before.body, "spec", "storageClassName");
  const isClassless = className === "" || (className === undefined && phase !== undefined);
  if (change < 0) yield refuse("cannot shrink");
  else if (change > 0 && phase && phase !== "Bound") yield refuse("cannot grow while the claim is not bound");
  else if (change > 0 && isClassless) yield refuse("cannot grow, since the claim has no storage class");
  else if (change > 0) {
    const allowed = expandable(textAt(before.body, "spec", "storageClassName") ?? "");
    const doubt = allowed === undefined ? "unread-class" : undefined;
    if (!allowed) yield { ...refuse("cannot grow unless its storage class allows expansion"), doubt };
  }
}

/** A list without keys differs as a whole, though one label in it may be all that changes. */
function narrowed(change: Difference): Difference {
  const { path, before, after } = change;
  if (!Array.isArray(before) || !Array.isArray(after) || before.length !== after.length) return change;
  const inside = after.flatMap((item, index) =>
    differences(before[index], item, ANY, [...path, { name: textAt(item, "metadata", "name") ?? index }]),
  );
  return inside.find((it) => it.certain && it.path.at(-2) === "labels") ?? change;
}

/** `depth` is that of the immutable field. Labels are never hidden, so they are given with their values. */
function whatChanges(change: Difference, depth: number): string {
  const { path, before, after } = narrowed(change);
  if (path.length <= depth) return "";
  const isLabel = /^(labels|matchLabels)$/.test(stepName(path.at(-2)));
  const isShown = isLabel && typeof before === "string" && typeof after === "string";
  return `, yet ${code(formatPath(path.slice(depth)))} changes${isShown ? ` from ${code(before)} to ${code(after)}` : ""}`;
}

export function* immutableChanges(
  before: KubeObject,
  after: JsonMap,
  expandable: (name: string) => boolean | undefined,
): Generator<Refusal> {
  const isWaitingJob =
    before.kind === "Job" && at(before.body, "spec", "suspend") === true && !before.status?.startTime;
  for (const field of frozenFields(before.kind, before.body, after)) {
    const path = field.split(".");
    const next = at(after, ...path);
    if (compare(at(before.body, ...path), next) === "same") continue;
    // The server prints some zero values that it reads as absent.
    const old = at(admit(before.body, before.shape), ...path);
    const found = differences(
      old,
      next,
      path.reduce((shape, name) => shape.field(name), before.shape),
      path,
    );
    const changes = found.filter((it) => !(isWaitingJob && SCHEDULING.test(formatPath(it.path))));
    const change = changes.find(({ certain }) => certain);
    if (change) {
      yield { reason: "immutable", path, detail: `is immutable${whatChanges(change, path.length)}` };
    } else if (changes.length > 0) {
      yield { reason: "immutable", path, detail: "is immutable", doubt: "incomparable" };
    }
  }
  if (before.kind === "PersistentVolumeClaim") yield* claimSize(before, after, expandable);
}
