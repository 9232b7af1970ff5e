import { describe, expect, test } from "vitest";
import { APP, judge, written } from "../support/judge.ts";
import { claim, configMap, deployment, env, FROM_CONFIG, job, object, secret } from "../support/objects.ts";

const anchor = configMap({ A: "1" }, "anchor");
const reader = (container = {}) => deployment({ envFrom: FROM_CONFIG, ...container });
const byKey = (key, optional) =>
  deployment({ env: [{ name: "Q", valueFrom: { configMapKeyRef: { name: "web-config", key, optional } } }] });
const service = (ports, name = "web") => object("v1", "Service", name, { spec: { selector: { app: "web" }, ports } });
const withVolume = (name, mounted = name) =>
  deployment(
    { volumeMounts: [{ name: mounted, mountPath: "/v" }] },
    { pod: { volumes: name ? [{ name, emptyDir: {} }] : [] } },
  );
const withSidecar = (name) => deployment({}, { pod: { initContainers: [{ name, image: "proxy:1" }] } });
const autoscaler = (version) =>
  object(`autoscaling/${version}`, "HorizontalPodAutoscaler", "web", { spec: { maxReplicas: 2 } });
const KEEP = { metadata: { annotations: { "helm.sh/resource-policy": "keep" } } };

describe("pending-deletion", () => {
  test.each([
    ["a claim", [claim()], [], ["introduced error data"]],
    ["a renamed claim", [claim()], [{ ...claim(), metadata: { name: "data2" } }], ["introduced error data"]],
    ["a kept claim", [claim(KEEP)], [], []],
    [
      "a full and an empty key",
      [configMap({ A: "1", B: "", C: "1" })],
      [configMap({ C: "1" })],
      ["introduced warning A", "introduced notice B"],
    ],
    [
      "a key that is still required",
      [configMap({ K: "1" }), byKey("K")],
      [configMap({}), byKey("K")],
      ["introduced error K"],
    ],
    [
      "a key that is only optional",
      [configMap({ K: "1" }), byKey("K", true)],
      [configMap({}), byKey("K", true)],
      ["introduced warning K"],
    ],
    [
      "a key that moves inline",
      [configMap({ K: "1" }), reader()],
      [configMap({}), reader({ env: env({ K: "1" }) })],
      ["introduced notice K"],
    ],
    ["a ConfigMap that is still read", [configMap({ K: "1" }), reader()], [reader()], ["introduced error web-config"]],
    [
      "a ConfigMap under a new hash",
      [configMap({ K: "1" }, "c-1a2b")],
      [configMap({ K: "2" }, "c-3c4d")],
      ["introduced notice c-1a2b"],
    ],
    ["a Job named after the revision", [job("migrate-7")], [job("migrate-8", { image: "web:2" })], []],
    ["a renamed Service", [service([{ port: 80 }])], [service([{ port: 80 }], "site")], ["introduced warning web"]],
    ["an apiVersion bump", [autoscaler("v1")], [autoscaler("v2")], []],
    [
      "an inline entry over the same value",
      [configMap({ K: "1" }), reader({ env: env({ K: "1" }) })],
      [configMap({ K: "1" }), reader()],
      ["introduced notice K"],
    ],
    [
      "an inline entry over another value",
      [configMap({ K: "1" }), reader({ env: env({ K: "2" }) })],
      [configMap({ K: "1" }), reader()],
      ["introduced warning K"],
    ],
    [
      "a variable that an argument expands",
      [deployment({ args: ["$(K)"], env: env({ K: "1" }) })],
      [deployment({ args: ["$(K)"] })],
      ["introduced error K"],
    ],
    [
      "a source",
      [configMap({ K: "1" }), reader()],
      [configMap({ K: "1" }), deployment()],
      ["introduced warning web-config"],
    ],
    ["a container", [withSidecar("proxy")], [deployment()], ["introduced warning proxy"]],
    ["a renamed container", [withSidecar("proxy")], [withSidecar("envoy")], ["introduced notice proxy"]],
    ["a volume that is still mounted", [withVolume("v")], [withVolume(undefined, "v")], ["introduced error v"]],
    ["a renamed volume", [withVolume("v")], [withVolume("w")], ["introduced notice v"]],
    [
      "a port that a Service targets",
      [deployment({ ports: [{ name: "http", containerPort: 80 }] }), service([{ port: 80, targetPort: "http" }])],
      [deployment(), service([{ port: 80, targetPort: "http" }])],
      ["introduced error 80"],
    ],
  ])("%s", (_, base, head, expected) => {
    expect(judge({ base: [anchor, ...base], head: [anchor, ...head] }).of("pending-deletion")).toEqual(expected);
  });

  test("is existing once merged, resolved when undone, and nothing if never deployed", () => {
    const [full, bare] = [configMap({ A: "1", B: "1" }), configMap({ A: "1" })];
    expect(judge({ stored: full, base: bare }).of("pending-deletion")).toEqual(["existing warning B"]);
    expect(judge({ stored: full, base: bare, head: full }).of("pending-deletion")).toEqual(["resolved warning B"]);
    expect(judge({ stored: bare, base: full, head: bare }).of("pending-deletion")).toEqual([]);
  });

  test("is no worse once fewer workloads need the deleted object", () => {
    const other = (container) => deployment(container, { name: "other" });
    const base = [reader(), other({ envFrom: FROM_CONFIG })];
    expect(
      judge({ stored: [configMap({ K: "1" }), ...base], base, head: [reader(), other()] }).of("pending-deletion"),
    ).toContain("existing error web-config");
  });

  test("says what is uncovered, and pairs a renamed key", () => {
    const uncovering = judge({
      base: [configMap({ K: "1" }), reader({ env: env({ K: "2" }) })],
      head: [configMap({ K: "1" }), reader()],
    });
    expect(uncovering.messages("pending-deletion")).toContain(
      "uncovers the value in `ConfigMap/web-config`, which differs",
    );
    expect(
      judge({ base: configMap({ OLD: "x" }), head: configMap({ NEW: "x" }) }).messages("pending-deletion"),
    ).toContain("renamed to `NEW`");
  });

  test("is an error for an entry added by hand that goes with its list, client-side only", () => {
    const sides = { base: deployment({ env: env({ A: "1" }) }), head: deployment() };
    const live = written(deployment({ env: env({ A: "1", HAND: "1" }) }), "kubectl-set", [
      ...APP,
      "env",
      { name: "HAND" },
    ]);
    expect(judge({ ...sides, live }).of("pending-deletion")).toEqual(["introduced warning A", "introduced error HAND"]);
    expect(judge({ ...sides, live, apply: "server" }).of("pending-deletion")).not.toContain("introduced error HAND");
  });

  test("is an error when cleaning up a duplicate removes both entries", () => {
    const base = deployment({ env: [...env({ A: "1" }), ...env({ A: "2" })] });
    expect(judge({ base, head: deployment({ env: env({ A: "2" }) }) }).of("pending-deletion")).toEqual([
      "introduced error A",
    ]);
  });

  test("under Argo CD depends on pruning, and on its own annotation", () => {
    const release = { deployer: "argocd" };
    expect(judge({ base: [anchor, claim(KEEP)], head: anchor, release }).messages("pending-deletion")).toContain(
      "only when a sync prunes",
    );
    const unpruned = claim({ metadata: { annotations: { "argocd.argoproj.io/sync-options": "Prune=false" } } });
    expect(judge({ base: [anchor, unpruned], head: anchor, release }).of("pending-deletion")).toEqual([]);
  });
});

test("left-behind: a kept object, and a key dropped from stringData but not from data", () => {
  expect(judge({ base: [anchor, claim(KEEP)], head: anchor }).of("left-behind")).toEqual(["introduced notice data"]);
  expect(judge({ base: secret({ A: "1", B: "1" }), head: secret({ A: "1" }) }).of("left-behind")).toEqual([
    "introduced warning B",
  ]);
  const encoded = (data) => object("v1", "Secret", "s", { data });
  expect(judge({ base: encoded({ A: "MQ==", B: "MQ==" }), head: encoded({ A: "MQ==" }) }).of("left-behind")).toEqual(
    [],
  );
});
