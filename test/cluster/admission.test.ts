// Each verdict on a pod is compared with the API server's own.
import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { judge } from "../support/judge.ts";
import { deployment, object } from "../support/objects.ts";
import { api, newNamespace } from "./cluster.ts";
import { dice } from "./generator.ts";

/** A namespace with these policies, and the objects as the server has them. */
async function namespaceWith(labels, policies = []) {
  const name = await newNamespace();
  const root = `/api/v1/namespaces/${name}`;
  const merge = (path, body) => api("PATCH", path, body, "application/merge-patch+json");
  await merge(root, { metadata: { labels } });
  await api("POST", `${root}/serviceaccounts`, { metadata: { name: "default" } });
  const live = [object("v1", "Namespace", "shop", { metadata: { labels } })];
  for (const { status, ...policy } of policies) {
    const path = `${root}/${policy.kind.toLowerCase()}s`;
    const created = await api("POST", path, policy);
    // No controller runs to fill it in.
    const { body } = status ? await merge(`${path}/${policy.metadata.name}/status`, { status }) : created;
    live.push({ ...body, metadata: { name: policy.metadata.name } });
  }
  return {
    async verdicts(container, pod) {
      const workload = deployment(container, { pod });
      const metadata = { name: `pod-${randomBytes(4).toString("hex")}` };
      const answer = await api("POST", `${root}/pods?dryRun=All`, { metadata, spec: workload.spec.template.spec });
      const anchor = [object("v1", "ConfigMap", "anchor")];
      const found = judge({ base: anchor, head: [...anchor, workload], live: [...anchor, ...live] }).messages(
        "rollout-stalls",
      );
      return { real: answer.status !== 201, predicted: found.includes("will be refused"), answer };
    },
  };
}

async function expectAgreement(namespace, cases) {
  const refused = [];
  for (const [container, pod] of cases) {
    const { real, predicted, answer } = await namespace.verdicts(container, pod);
    expect(predicted, `${JSON.stringify([container, pod])}: ${answer.body.message}`).toBe(real);
    refused.push(real);
  }
  expect(new Set(refused)).toEqual(new Set([true, false]));
}

describe("Pod Security", () => {
  const STRICT = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };
  const STRICT_POD = { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } };
  const cases = [
    [{}, {}],
    [{ privileged: true, allowPrivilegeEscalation: true }, {}],
    [{ allowPrivilegeEscalation: undefined }, {}],
    [{ capabilities: undefined }, {}],
    [{ capabilities: { drop: ["ALL"], add: ["NET_BIND_SERVICE"] } }, {}],
    [{ capabilities: { drop: ["ALL"], add: ["CHOWN"] } }, {}],
    [{ capabilities: { drop: ["ALL"], add: ["NET_ADMIN"] } }, {}],
    [{ capabilities: { drop: ["all"] } }, {}],
    [{ runAsNonRoot: false }, {}],
    [{ runAsNonRoot: true }, { runAsNonRoot: undefined }],
    [{ runAsNonRoot: true }, { runAsNonRoot: false }],
    [{}, { runAsUser: 0 }],
    [{}, { seccompProfile: undefined }],
    [{ seccompProfile: { type: "Unconfined" } }, {}],
    [{ appArmorProfile: { type: "Unconfined" } }, {}],
    [{ seLinuxOptions: { type: "spc_t" } }, {}],
    [{}, { seLinuxOptions: { type: "container_t", level: "s0" } }],
    [{}, { sysctls: [{ name: "net.core.somaxconn", value: "1" }] }],
    [{}, { sysctls: [{ name: "net.ipv4.tcp_syncookies", value: "1" }] }],
  ].map(([own, pod]) => [{ securityContext: { ...STRICT, ...own } }, { securityContext: { ...STRICT_POD, ...pod } }]);
  const others = [
    [{ ports: [{ containerPort: 80, hostPort: 80 }] }, {}],
    [{ readinessProbe: { tcpSocket: { host: "db", port: 80 } } }, {}],
    [{}, { hostNetwork: true }],
    [{}, { volumes: [{ name: "v", hostPath: { path: "/" } }] }],
    [{}, { volumes: [{ name: "v", nfs: { server: "a", path: "/" } }] }],
    [{}, { volumes: [{ name: "v", emptyDir: {} }] }],
    [{}, { initContainers: [{ name: "init", image: "init" }] }],
  ].map(([own, pod]) => [
    { securityContext: STRICT, ...own },
    { securityContext: STRICT_POD, ...pod },
  ]);

  test.each([
    ["baseline", "latest"],
    ["restricted", "latest"],
    ["restricted", "v1.21"],
  ])("%s at %s", async (level, version) => {
    const label = "pod-security.kubernetes.io/enforce";
    await expectAgreement(await namespaceWith({ [label]: level, [`${label}-version`]: version }), [
      ...cases,
      ...others,
    ]);
  });
});

describe("quotas and limit ranges", () => {
  const quota = (hard, used) => object("v1", "ResourceQuota", "team", { spec: { hard }, status: { hard, used } });
  const range = (...limits) => object("v1", "LimitRange", "team", { spec: { limits } });

  function sizes() {
    const { pick } = dice(1);
    const resources = () => {
      const [low, high] = pick([
        ["50m", "200m"],
        ["200m", "200m"],
        ["300m", "1"],
        ["600m", "2"],
      ]);
      return { requests: pick([undefined, { cpu: low }]), limits: pick([undefined, { cpu: high }]) };
    };
    const init = () => [
      { name: "init", image: "init", resources: resources(), restartPolicy: pick([undefined, "Always"]) },
    ];
    return Array.from({ length: 40 }, () => [
      { resources: resources() },
      { initContainers: pick([undefined, init()]) },
    ]);
  }

  test.each([
    ["a quota on requests", [quota({ cpu: "1" }, { cpu: "500m" })]],
    ["a quota on limits", [quota({ "limits.cpu": "2" }, { "limits.cpu": "800m" })]],
    [
      "a quota with defaults",
      [
        quota({ "requests.cpu": "1" }, { "requests.cpu": "400m" }),
        range({ type: "Container", defaultRequest: { cpu: "100m" } }),
      ],
    ],
    ["a default limit", [range({ type: "Container", default: { cpu: "250m" } })]],
    ["a container's range", [range({ type: "Container", min: { cpu: "100m" }, max: { cpu: "1" } })]],
    ["a ratio", [range({ type: "Container", maxLimitRequestRatio: { cpu: "3" } })]],
    ["a pod's range", [range({ type: "Pod", max: { cpu: "1" } })]],
  ])("%s", async (_, policies) => {
    await expectAgreement(await namespaceWith({}, policies), sizes());
  });
});
