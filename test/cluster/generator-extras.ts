// Hooks, omitted fields and repeats, on top of a generated case. They have dice of their own, so that a seed's plain
// case stays what it is.
import { configMap, object } from "../support/objects.ts";
import { dice, put } from "./generator.ts";

const under = (prefix, fields) =>
  Object.fromEntries(Object.entries(fields).map(([path, value]) => [`${prefix}.${path}`, value]));

const POD = {
  hostNetwork: false,
  dnsPolicy: "ClusterFirst",
  schedulerName: "",
  priorityClassName: "",
  hostname: "",
  automountServiceAccountToken: false,
  "containers.0.workingDir": "",
  "containers.0.stdin": false,
  "containers.0.imagePullPolicy": "",
  "containers.0.terminationMessagePath": "",
};

/** Optional fields, each with the zero value or the default that a chart may spell out. */
const OPTIONAL = {
  Deployment: { ...under("spec.template.spec", POD), "spec.paused": false, "spec.revisionHistoryLimit": 10 },
  StatefulSet: { "spec.serviceName": "", "spec.podManagementPolicy": "", "spec.volumeClaimTemplates": [] },
  DaemonSet: under("spec.template.spec", POD),
  Job: { ...under("spec.template.spec", POD), "spec.completionMode": "NonIndexed", "spec.manualSelector": false },
  CronJob: { "spec.concurrencyPolicy": "", "spec.successfulJobsHistoryLimit": 3 },
  Service: { "spec.type": "", "spec.externalIPs": [], "spec.loadBalancerIP": "", "spec.ports.0.nodePort": 0 },
  Secret: { type: "", immutable: false },
  PersistentVolumeClaim: { "spec.volumeName": "", "spec.volumeMode": "Filesystem" },
  RoleBinding: { "roleRef.apiGroup": "" },
};

const EVENTS = [
  "pre-install,pre-upgrade",
  "pre-upgrade",
  "pre-install",
  "post-install,post-upgrade",
  "test",
  undefined,
];
const POLICIES = [
  undefined,
  "hook-succeeded",
  "hook-failed",
  "before-hook-creation",
  "before-hook-creation,hook-succeeded",
];
// No Job or Pod: Helm waits for those, and no controller runs.
const HOOKS = [
  [
    configMap({ A: "1" }, "hook"),
    configMap({ A: "2" }, "hook"),
    configMap({ "no key": "1" }, "hook"),
    configMap({ A: 1 }, "hook"),
  ],
  [
    object("v1", "ServiceAccount", "hook"),
    object("v1", "ServiceAccount", "hook", { metadata: { labels: { a: "not valid" } } }),
  ],
  [object("v1", "Secret", "hook", { type: "Opaque" }), object("v1", "Secret", "hook", { type: "example.com/other" })],
];

function omitFields({ first, second }, { below, pick }) {
  const fields = Object.entries(OPTIONAL[first.kind] ?? {});
  for (let turns = fields.length > 0 ? below(3) : 0; turns > 0; turns--) {
    const [path, zero] = pick(fields);
    for (const side of [first, second]) put(side, path, () => pick([undefined, undefined, zero]));
  }
}

function hookCase({ below, pick }) {
  const versions = pick(HOOKS);
  const annotated = (body) => {
    const hook = structuredClone(body);
    hook.metadata.annotations = { "helm.sh/hook": pick(EVENTS), "helm.sh/hook-delete-policy": pick(POLICIES) };
    return hook;
  };
  const fate = ["dropped", "deleted by hand", "new", "new, but exists"][below(10)];
  return { first: annotated(versions[0]), second: annotated(pick([versions[0], ...versions])), edits: [], fate };
}

export function withExtras({ mode, objects }, seed) {
  const rolls = dice(seed + 2 ** 24);
  for (const generated of objects) omitFields(generated, rolls);
  const hooks = rolls.below(3) === 0 ? [hookCase(rolls)] : [];
  const twice = configMap({ A: "1" }, "twice");
  const repeats =
    rolls.below(20) === 0
      ? [{ first: twice, second: twice, edits: [], fate: rolls.pick(["new", undefined]), isRepeated: true }]
      : [];
  return { mode, objects: [...objects, ...hooks, ...repeats] };
}
