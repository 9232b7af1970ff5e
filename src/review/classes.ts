import { matchesAny } from "../config/glob.ts";
import { CHANGE_CLASSES, type ChangeClass, type RepositoryConfig } from "../config/repository.ts";
import { indexById, type KubeObject, titleOf } from "../kube/object.ts";
import { type Path, stepName } from "../kube/path.ts";
import { keyIn } from "../rules/model/wording.ts";
import { tellingChanges } from "./diff/telling.ts";

interface Signs {
  kinds?: RegExp;
  fields?: RegExp;
  variables: string[];
}

const SIGNS: Record<ChangeClass, Signs> = {
  admission: {
    kinds:
      /^(Ingress|Gateway|\w+Route|NetworkPolicy|AuthorizationPolicy|(Cluster)?Role(Binding)?|\w+WebhookConfiguration)$/,
    fields: /^(readinessProbe|readinessGates|ports|securityContext|serviceAccountName|loadBalancerSourceRanges)$/,
    variables: ["*AUTH*", "*CORS*", "*ALLOWED_*", "*RATE_LIMIT*", "*OIDC*"],
  },
  "data-availability": {
    kinds: /^(PersistentVolume(Claim)?|StorageClass)$/,
    fields: /^(volumes|volumeMounts|volumeClaimTemplates|persistentVolumeClaimRetentionPolicy)$/,
    variables: ["*DATABASE*", "DB_*", "*_DB_*", "*BUCKET*", "*REDIS*", "*QUEUE*", "*RETENTION*", "*BACKUP*"],
  },
  "resource-protection": {
    kinds: /^(PodDisruptionBudget|ResourceQuota|LimitRange|PriorityClass)$/,
    fields: /^(limits|priorityClassName|sizeLimit)$/,
    variables: ["*_LIMIT*", "*MAX_*", "*_MAX", "*MEMORY*", "*TIMEOUT*"],
  },
  "process-lifecycle": {
    fields:
      /^(startupProbe|livenessProbe|lifecycle|terminationGracePeriodSeconds|progressDeadlineSeconds|minReadySeconds|strategy|updateStrategy|initContainers|command|args|restartPolicy)$/,
    variables: ["*SHUTDOWN*", "*GRACE*", "*DRAIN*", "*STARTUP*", "*WARMUP*"],
  },
  observability: {
    kinds: /^(\w+Monitor|PrometheusRule|Probe)$/,
    fields: /^prometheus\.io\//,
    variables: ["LOG_*", "*_LOG_*", "*METRICS*", "OTEL_*", "*TRACING*", "SENTRY_*"],
  },
  capacity: {
    kinds: /^(\w+PodAutoscaler|ScaledObject)$/,
    fields: /^(replicas|requests|parallelism|nodeSelector|affinity|tolerations|topologySpreadConstraints)$/,
    variables: ["*WORKERS*", "*THREADS*", "*CONCURRENCY*", "*POOL_SIZE*"],
  },
};

function classOf(
  object: KubeObject,
  path: Path,
  configured: RepositoryConfig["classes"],
): [ChangeClass, string] | undefined {
  const byKind = CHANGE_CLASSES.find((name) => SIGNS[name].kinds?.test(object.kind));
  if (byKind) return [byKind, titleOf(object)];
  const variable = keyIn(path);
  if (variable) {
    const found =
      CHANGE_CLASSES.find((name) => matchesAny(configured[name] ?? [], variable)) ??
      CHANGE_CLASSES.find((name) => matchesAny(SIGNS[name].variables, variable));
    return found && [found, variable];
  }
  for (const field of path.filter((step) => typeof step === "string").reverse()) {
    const found = CHANGE_CLASSES.find((name) => SIGNS[name].fields?.test(field));
    if (found && (field !== "initContainers" || stepName(path.at(-1)) !== "image")) return [found, field];
  }
  return undefined;
}

/** The changed fields, by the kind of proof that they call for. */
export function classifyChanges(
  base: KubeObject[],
  head: KubeObject[],
  configured: RepositoryConfig["classes"],
): Partial<Record<ChangeClass, string[]>> {
  const [old, next] = [indexById(base), indexById(head)];
  const classes: Partial<Record<ChangeClass, string[]>> = {};
  for (const [id, object] of new Map([...old, ...next])) {
    const [before, after] = [old.get(id), next.get(id)];
    for (const path of before && after ? tellingChanges(before, after).map((change) => change.path) : [[]]) {
      const [name, field = ""] = classOf(object, path, configured) ?? [];
      if (name && !classes[name]?.includes(field)) classes[name] = [...(classes[name] ?? []), field];
    }
  }
  return classes;
}
