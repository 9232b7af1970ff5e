// Seeded charts, hand edits and changes. A knob is one place in an object and the values that it may take.
import fc from "fast-check";
import { claim, configMap, deployment, env, job, object, podTemplate, probe } from "../support/objects.ts";

const base64 = (text) => Buffer.from(text).toString("base64");
const under = (prefix, knobs) =>
  Object.fromEntries(Object.entries(knobs).map(([path, options]) => [`${prefix}.${path}`, options]));
const fromKey = (name) => ({ name, valueFrom: { configMapKeyRef: { name: "config", key: "A" } } });
const port = (name, number, rest = {}) => ({ name, port: number, ...rest });

const METADATA = {
  "metadata.labels": [{ team: "a" }, { team: "b", tier: "x" }, {}],
  "metadata.annotations": [{ note: "1" }, { note: "2", other: "x" }, { "helm.sh/resource-policy": "keep" }, null],
};

const POD = {
  "metadata.annotations": [{ a: "1" }, { a: "2", b: "1" }, {}],
  "spec.serviceAccountName": ["one", "two", ""],
  "spec.terminationGracePeriodSeconds": [0, 30, 60],
  "spec.hostPID": [true, false, true, false, "yes"],
  "spec.noSuchField": [undefined, undefined, undefined, 1],
  "spec.nodeSelector": [{ disk: "ssd" }, { disk: "hdd", zone: "a" }, {}],
  "spec.tolerations": [[{ key: "a", operator: "Exists" }], [{ key: "b", value: "c" }], []],
  "spec.imagePullSecrets": [[{ name: "a" }], [{ name: "b" }, { name: "a" }]],
  "spec.securityContext": [{ runAsUser: 1 }, { runAsUser: 2, fsGroup: 2 }, {}, null],
  "spec.volumes": [
    [{ name: "v", emptyDir: {} }],
    [{ name: "v", configMap: { name: "config" } }],
    [
      { name: "v", secret: { secretName: "s", defaultMode: 256 } },
      { name: "w", emptyDir: { sizeLimit: "1024Mi" } },
    ],
  ],
  "spec.initContainers": [
    [{ name: "init", image: "init:1" }],
    [
      { name: "init", image: "init:2", args: ["x"] },
      { name: "more", image: "more" },
    ],
  ],
  ...under("spec.containers.0", {
    "?image": ["web:2", "web:latest"],
    args: [["a"], ["a", "b"], []],
    env: [
      env({ A: "1" }),
      env({ A: "2", B: "" }),
      env({ B: "1", C: "1", A: "1" }),
      [fromKey("A"), ...env({ C: "2" })],
      [...env({ A: "1", B: "1" }), ...env({ A: "2" })],
      [...env({ A: "3" }), ...env({ A: "4" })],
      [],
      null,
    ],
    envFrom: [
      [{ configMapRef: { name: "config" } }],
      [{ configMapRef: { name: "config" }, prefix: "P_" }, { secretRef: { name: "s" } }],
    ],
    ports: [
      [{ containerPort: 80 }],
      [
        { containerPort: 80, name: "http" },
        { containerPort: 81, name: "admin" },
      ],
      [{ containerPort: 8080, name: "http" }],
      [
        { containerPort: 53, protocol: "TCP", name: "tcp" },
        { containerPort: 53, protocol: "UDP", name: "udp" },
      ],
      [{ containerPort: 53, protocol: "UDP", name: "udp" }],
    ],
    resources: [
      { requests: { cpu: 0.5 } },
      { requests: { cpu: "500m", memory: "1.5Gi" }, limits: { cpu: 1 } },
      { limits: { cpu: "250m" } },
      {},
    ],
    livenessProbe: [
      probe(5, 3),
      probe(0, 6, { initialDelaySeconds: 0 }),
      { tcpSocket: { port: 80 } },
      { exec: { command: ["true"] }, timeoutSeconds: 4 },
    ],
    volumeMounts: [[{ name: "v", mountPath: "/v", readOnly: false }], [{ name: "v", mountPath: "/w", readOnly: true }]],
  }),
};

const DATA = [{ A: "1" }, { A: "2", B: "1" }, { B: "1", C: "" }, {}, null];
const encoded = (data) => data && Object.fromEntries(Object.entries(data).map(([key, value]) => [key, base64(value)]));
const claimTemplate = (storage, rest = {}) => [
  {
    ...rest,
    metadata: { name: "data" },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } },
  },
];
const rolling = (rollingUpdate) => ({ type: "RollingUpdate", rollingUpdate });

/** A path with `?` is required, so it is never dropped. */
const KINDS = [
  {
    start: deployment(),
    knobs: {
      ...under("spec.template", POD),
      "spec.replicas": [0, 2, 3],
      "spec.progressDeadlineSeconds": [20, 900],
      "spec.minReadySeconds": [0, 10, 30],
      "spec.strategy": [
        { type: "Recreate" },
        { type: "RollingUpdate" },
        rolling({ maxSurge: 1 }),
        rolling({ maxUnavailable: 0 }),
        {},
      ],
    },
  },
  {
    start: deployment({}, { kind: "StatefulSet", name: "db", spec: { serviceName: "db" } }),
    knobs: {
      ...under("spec.template", POD),
      "spec.replicas": [1, 3],
      "spec.podManagementPolicy": ["OrderedReady", "Parallel"],
      "spec.updateStrategy": [{ type: "OnDelete" }, { type: "RollingUpdate" }, rolling({ partition: 1 })],
      "spec.volumeClaimTemplates": [
        claimTemplate("1Gi"),
        claimTemplate("1024Mi", { apiVersion: "v1", kind: "PersistentVolumeClaim" }),
        claimTemplate("2Gi"),
      ],
    },
  },
  {
    start: object("batch/v1", "CronJob", "nightly", {
      spec: { schedule: "0 3 * * *", jobTemplate: { spec: { template: podTemplate({}, { restartPolicy: "Never" }) } } },
    }),
    knobs: {
      ...under("spec.jobTemplate.spec.template", POD),
      "spec.suspend": [true, false],
      "spec.?schedule": ["0 4 * * *"],
      "spec.jobTemplate.spec.backoffLimit": [0, 2],
    },
  },
  {
    start: object("v1", "Service", "web", { spec: { ports: [port("http", 80)] } }),
    knobs: {
      "spec.type": ["ClusterIP", "NodePort", "LoadBalancer"],
      "spec.clusterIP": ["None", ""],
      "spec.selector": [{ app: "web" }, { app: "web", tier: "x" }],
      "spec.sessionAffinity": ["None", "ClientIP", "clientIP"],
      "spec.publishNotReadyAddresses": [true, false],
      "spec.?ports": [
        [port("http", 8080)],
        [port("http", 80, { targetPort: "web" }), port("admin", 81)],
        [{ port: 80 }],
        [port("tcp", 53, { protocol: "TCP" }), port("udp", 53, { protocol: "UDP" })],
        [port("udp", 53, { protocol: "UDP" })],
      ],
    },
  },
  {
    start: configMap(undefined, "config"),
    knobs: { data: [...DATA, { A: 1 }, { A: "1", B: null }], binaryData: [{ X: "AAE=" }], immutable: [false, true] },
  },
  {
    start: object("v1", "Secret", "s"),
    knobs: { data: DATA.map(encoded), stringData: DATA, type: ["Opaque", "example.com/other"] },
  },
  {
    start: deployment({}, { kind: "DaemonSet", name: "agent" }),
    knobs: {
      ...under("spec.template", POD),
      "spec.updateStrategy": [{ type: "OnDelete" }, { type: "RollingUpdate" }, rolling({ maxUnavailable: 2 })],
    },
  },
  {
    start: job("migrate"),
    knobs: under("spec", {
      "template.spec.containers.0.?image": ["web:2"],
      "template.metadata.annotations": [{ a: "1" }, {}],
      parallelism: [1, 2],
      completions: [1, 2],
      backoffLimit: [0, 6],
      suspend: [true, false],
    }),
  },
  {
    start: claim(),
    knobs: under("spec", {
      "resources.requests.?storage": ["1024Mi", "2Gi"],
      storageClassName: ["", "fast"],
      volumeMode: ["Filesystem", "Block"],
      "?accessModes": [["ReadWriteMany"]],
    }),
  },
  {
    start: object("rbac.authorization.k8s.io/v1", "RoleBinding", "readers", {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "a" },
    }),
    knobs: {
      "roleRef.?name": ["a", "b"],
      subjects: [[{ kind: "User", name: "u" }], [{ kind: "ServiceAccount", name: "s", apiGroup: "" }], []],
    },
  },
  {
    start: object("policy/v1", "PodDisruptionBudget", "web", { spec: {} }),
    knobs: under("spec", {
      minAvailable: [1, "50%"],
      maxUnavailable: [1],
      selector: [{ matchLabels: { a: "1" } }, { matchLabels: { b: "1" } }, {}],
    }),
  },
  {
    start: object("autoscaling/v2", "HorizontalPodAutoscaler", "web", {
      spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" } },
    }),
    knobs: under("spec", {
      minReplicas: [1, 2, 4],
      "?maxReplicas": [5],
      metrics: [
        [{ type: "Resource", resource: { name: "memory", target: { type: "AverageValue", averageValue: "1024Mi" } } }],
        [],
      ],
      behavior: [{ scaleDown: { stabilizationWindowSeconds: 60 } }, { scaleUp: { selectPolicy: "Min" } }],
    }),
  },
  {
    start: object("networking.k8s.io/v1", "NetworkPolicy", "web", { spec: { podSelector: {} } }),
    knobs: under("spec", {
      ingress: [[{ ports: [{ port: 80 }] }], [{}], []],
      egress: [[{ to: [{ podSelector: {} }] }]],
      policyTypes: [["Ingress"], ["Egress"]],
    }),
  },
  {
    start: object("example.com/v1", "Widget", "gadget", { spec: {} }),
    knobs: under("spec", {
      size: [1, 2],
      colour: ["red", "blue"],
      tags: [["a"], ["b", "a"], ["c"]],
      steps: [["a"], ["a", "b"]],
      parts: [[], env({ a: "1" }), env({ a: "2", b: "1" }), env({ c: "1" })],
      match: [{}, { a: "1" }, { b: "1" }, { a: "2", b: "1" }],
      extra: [{}, { a: { b: 1 } }, { a: { c: [1] }, d: true }, { d: false }],
    }),
  },
];

export const MODES = [
  { name: "Helm 3", install: 3, upgrade: 3, apply: "client", flags: [] },
  { name: "Helm 4", install: 4, upgrade: 4, apply: "server", flags: [] },
  { name: "Helm 4, forced", install: 4, upgrade: 4, apply: "server-force", flags: ["--force-conflicts"] },
  { name: "Helm 3, then 4", install: 3, upgrade: 4, apply: "client", flags: [] },
  { name: "Helm 3, then 4 server-side", install: 3, upgrade: 4, apply: "server", flags: ["--server-side=true"] },
];

export function put(target, path, change) {
  const fields = path.replace("?", "").split(".");
  const last = fields.pop();
  const holder = fields.reduce((node, field) => {
    node[field] ??= {};
    return node[field];
  }, target);
  holder[last] = structuredClone(change(holder[last]));
}

/** By hand, people add to a list or a map more often than they replace it. */
function added(existing, value) {
  if (Array.isArray(existing) && Array.isArray(value)) {
    const isNamesake = (item) => value.some((other) => (other.name ?? other) === (item.name ?? item));
    return [...existing.filter((item) => !isNamesake(item)), ...value];
  }
  return existing && value && typeof value === "object" ? { ...existing, ...value } : value;
}

export function dice(seed) {
  const stream = fc.sample(fc.noBias(fc.nat(2 ** 30)), { seed, numRuns: 500 });
  const below = (limit) => stream.pop() % limit;
  return { below, pick: (list) => list[below(list.length)] };
}

export function generate(seed) {
  const { below, pick } = dice(seed);
  const kinds = new Set(Array.from({ length: 1 + below(2) }, () => pick(KINDS)));
  const objects = [...kinds].map(({ start, knobs }) => {
    const all = { ...METADATA, ...knobs };
    // Changes and hand edits keep to a few knobs, so that they meet.
    const hot = Array.from({ length: 3 }, () => pick(Object.keys(all)));
    const turn = (target, path) =>
      put(target, path, (old) => (below(4) === 0 ? (path.includes("?") ? old : undefined) : pick(all[path])));
    const first = structuredClone(start);
    for (const path of [...hot, pick(Object.keys(all)), pick(Object.keys(all))]) turn(first, path);
    const second = structuredClone(first);
    for (let turns = 1 + below(3); turns > 0; turns--) turn(second, pick(hot));
    const edits = Array.from({ length: below(3) }, () => {
      const path = pick(hot);
      const [value, how] = [pick(all[path]), below(5)];
      return {
        label: `${["drop", "replace"][how] ?? "add to"} ${path} ${JSON.stringify(value)}`,
        apply: (live) => put(live, path, (old) => (how === 0 ? undefined : how === 1 ? value : added(old, value))),
      };
    });
    const fate = ["dropped", "deleted by hand", "new", "new, but exists"][below(30)];
    return { first, second, edits, fate };
  });
  return { mode: MODES[seed % MODES.length], objects };
}
