// Defaults that the API server sets in code, so that its OpenAPI document does not state them.
import { at, isEmpty, isMap, type JsonMap, listAt, mapAt, newMap, textAt } from "../kube/json.ts";
import type { Shape } from "../kube/shape.ts";

/** `node` is a fresh copy, and its children are complete. */
type SetDefaults = (node: JsonMap, shape: Shape) => void;

const fill =
  (values: JsonMap) =>
  (node: JsonMap): void => {
    for (const [field, value] of Object.entries(values)) node[field] ??= value;
  };

const filled = (node: JsonMap, values: JsonMap): JsonMap => newMap(values, node);

function rollingStrategy(strategy: JsonMap, rollingUpdate: JsonMap): JsonMap {
  const result = filled(strategy, { type: "RollingUpdate" });
  if (result.type === "RollingUpdate") result.rollingUpdate = filled(mapAt(strategy, "rollingUpdate"), rollingUpdate);
  return result;
}

function pullPolicy(image: string): string {
  const [name = "", digest] = image.split("@");
  const tag = /:([^:/]+)$/.exec(name)?.[1] ?? (digest || !image ? "" : "latest");
  return tag === "latest" ? "Always" : "IfNotPresent";
}

function scalingRules(rules: JsonMap, defaults: JsonMap): JsonMap {
  return filled(rules, { selectPolicy: "Max", ...defaults });
}

const policy = (type: string, value: number): JsonMap => newMap({ type, value, periodSeconds: 15 });
const fileMode = fill({ defaultMode: 0o644 });
const webhook = {
  failurePolicy: "Fail",
  matchPolicy: "Equivalent",
  namespaceSelector: newMap(),
  objectSelector: newMap(),
  timeoutSeconds: 10,
};
const RBAC = "rbac.authorization.k8s.io";

export const PROBE_DEFAULTS = { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 };
export const DEFAULT_PROGRESS_DEADLINE = 600;

export const DEFAULTS: Record<string, SetDefaults> = {
  DeploymentSpec(spec) {
    fill({ replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: DEFAULT_PROGRESS_DEADLINE })(spec);
    spec.strategy = rollingStrategy(mapAt(spec, "strategy"), { maxSurge: "25%", maxUnavailable: "25%" });
  },
  DaemonSetSpec(spec) {
    spec.revisionHistoryLimit ??= 10;
    spec.updateStrategy = rollingStrategy(mapAt(spec, "updateStrategy"), { maxSurge: 0, maxUnavailable: 1 });
  },
  StatefulSetSpec(spec) {
    fill({ replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: "OrderedReady", serviceName: "" })(spec);
    const strategy = mapAt(spec, "updateStrategy");
    if (!strategy.type || strategy.rollingUpdate) spec.updateStrategy = rollingStrategy(strategy, { partition: 0 });
    const retention = "persistentVolumeClaimRetentionPolicy";
    spec[retention] = filled(mapAt(spec, retention), { whenDeleted: "Retain", whenScaled: "Retain" });
    if (!spec.volumeClaimTemplates) return;
    spec.volumeClaimTemplates = listAt(spec, "volumeClaimTemplates").map((claim) =>
      newMap(mapAt(claim), {
        apiVersion: "v1",
        kind: "PersistentVolumeClaim",
        status: filled(mapAt(claim, "status"), { phase: "Pending" }),
      }),
    );
  },
  ReplicaSetSpec: fill({ replicas: 1 }),
  Job(job) {
    const spec = mapAt(job, "spec");
    job.spec = filled(spec, {
      ...(spec.parallelism === undefined && { completions: 1 }),
      parallelism: 1,
      backoffLimit: spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
      completionMode: "NonIndexed",
      suspend: false,
      manualSelector: false,
      podReplacementPolicy: spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed",
    });
  },
  CronJobSpec: fill({
    concurrencyPolicy: "Allow",
    suspend: false,
    successfulJobsHistoryLimit: 3,
    failedJobsHistoryLimit: 1,
  }),
  PodSpec(spec) {
    fill({
      dnsPolicy: "ClusterFirst",
      restartPolicy: "Always",
      schedulerName: "default-scheduler",
      securityContext: newMap(),
      terminationGracePeriodSeconds: 30,
    })(spec);
    // The old spelling mirrors the new one, and brings it back when a chart drops only the new one.
    const account = spec.serviceAccountName ?? spec.serviceAccount;
    if (account) Object.assign(spec, { serviceAccountName: account, serviceAccount: account });
  },
  Container(container) {
    fill({
      imagePullPolicy: pullPolicy(textAt(container, "image") ?? ""),
      resources: newMap(),
      terminationMessagePath: "/dev/termination-log",
      terminationMessagePolicy: "File",
    })(container);
  },
  Probe: fill(PROBE_DEFAULTS),
  HTTPGetAction: fill({ path: "/", scheme: "HTTP" }),
  GRPCAction: fill({ service: "" }),
  ObjectFieldSelector: fill({ apiVersion: "v1" }),
  ResourceFieldSelector: fill({ divisor: "0" }),
  Volume(volume) {
    if (Object.keys(volume).every((field) => field === "name")) volume.emptyDir = newMap();
  },
  ConfigMapVolumeSource: fileMode,
  SecretVolumeSource: fileMode,
  DownwardAPIVolumeSource: fileMode,
  ProjectedVolumeSource: fileMode,
  ServiceAccountTokenProjection: fill({ expirationSeconds: 3600 }),
  HostPathVolumeSource: fill({ type: "" }),
  PersistentVolumeClaimSpec: fill({ volumeMode: "Filesystem" }),
  PersistentVolumeSpec: fill({ volumeMode: "Filesystem", persistentVolumeReclaimPolicy: "Retain" }),
  ServicePort(port) {
    port.targetPort ||= port.port ?? 0;
  },
  ServiceSpec(spec) {
    fill({ type: "ClusterIP", sessionAffinity: "None" })(spec);
    if (spec.sessionAffinity === "None") delete spec.sessionAffinityConfig;
    else if (!at(spec, "sessionAffinityConfig", "clientIP", "timeoutSeconds")) {
      spec.sessionAffinityConfig = newMap({ clientIP: newMap({ timeoutSeconds: 10_800 }) });
    }
    if (spec.type === "NodePort" || spec.type === "LoadBalancer" || spec.externalIPs)
      spec.externalTrafficPolicy ??= "Cluster";
    if (spec.type !== "ExternalName") spec.internalTrafficPolicy ??= "Cluster";
    if (spec.type === "LoadBalancer") spec.allocateLoadBalancerNodePorts ??= true;
  },
  Secret(secret) {
    secret.type ??= "Opaque";
    if (isMap(secret.stringData)) secret.data = newMap(mapAt(secret, "data"), secret.stringData);
    delete secret.stringData;
  },
  NetworkPolicyPort: fill({ protocol: "TCP" }),
  NetworkPolicySpec(spec) {
    fill({ podSelector: newMap(), policyTypes: isEmpty(spec.egress) ? ["Ingress"] : ["Ingress", "Egress"] })(spec);
  },
  HorizontalPodAutoscalerSpec(spec, shape) {
    spec.minReplicas ??= 1;
    const target = newMap({ type: "Utilization", averageUtilization: 80 });
    if (shape.declares("metrics"))
      spec.metrics ??= [newMap({ type: "Resource", resource: newMap({ name: "cpu", target }) })];
    if (!isMap(spec.behavior)) return;
    const up = { stabilizationWindowSeconds: 0, policies: [policy("Pods", 4), policy("Percent", 100)] };
    spec.behavior = newMap({
      scaleUp: scalingRules(mapAt(spec.behavior, "scaleUp"), up),
      scaleDown: scalingRules(mapAt(spec.behavior, "scaleDown"), { policies: [policy("Percent", 100)] }),
    });
  },
  RoleRef: fill({ apiGroup: RBAC }),
  Subject(subject) {
    if (subject.kind === "User" || subject.kind === "Group") subject.apiGroup ??= RBAC;
  },
  StorageClass: fill({ reclaimPolicy: "Delete", volumeBindingMode: "Immediate" }),
  PriorityClass: fill({ preemptionPolicy: "PreemptLowerPriority" }),
  ValidatingWebhook: fill(webhook),
  MutatingWebhook: fill({ ...webhook, reinvocationPolicy: "Never" }),
  RuleWithOperations: fill({ scope: "*" }),
  ServiceReference: fill({ port: 443 }),
};
