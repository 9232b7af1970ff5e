import { describe, expect, test } from "vitest";
import { judge } from "../support/judge.ts";
import { configMap, deployment, env, FROM_CONFIG, FROM_SECRET, hook, job, object, secret } from "../support/objects.ts";

const base = [deployment()];
const account = object("v1", "ServiceAccount", "web");
const withPod = (pod) => deployment({}, { pod });
const claiming = (claimName) => withPod({ volumes: [{ name: "data", persistentVolumeClaim: { claimName } }] });
const scaler = (apiVersion, kind, name) =>
  object(apiVersion, kind, "web", { spec: { maxReplicas: 3, scaleTargetRef: { kind: "Deployment", name } } });

describe("a target that was never there", () => {
  test.each([
    ["an account", [withPod({ serviceAccountName: "web" })]],
    ["a claim", [claiming("data")]],
    ["an autoscaler's workload", [...base, scaler("autoscaling/v2", "HorizontalPodAutoscaler", "api")]],
    ["a ScaledObject's workload", [...base, scaler("keda.sh/v1alpha1", "ScaledObject", "api")]],
  ])("%s is an error with a cluster, and not checked without", (_, head) => {
    expect(judge({ base, head, live: base }).loud).toEqual(["error missing-reference"]);
    const offline = judge({ base, head });
    expect(offline.loud).toEqual([]);
    expect(offline.unchecked).toHaveLength(1);
  });

  test("the default account, one in the cluster and a StatefulSet's claim are there", () => {
    expect(judge({ base, head: [withPod({ serviceAccountName: "default" })], live: base }).loud).toEqual([]);
    expect(judge({ base, head: [withPod({ serviceAccountName: "web" })], live: [...base, account] }).loud).toEqual([]);
    const spec = { volumeClaimTemplates: [{ metadata: { name: "data" } }] };
    const set = deployment({}, { kind: "StatefulSet", name: "db", spec });
    expect(judge({ base, head: [set, claiming("data-db-0")], live: base }).loud).toEqual([]);
  });
});

describe("the order of hooks", () => {
  const keys = secret({ A: "1" });
  const migrate = (events, more) => hook(job("migrate", { envFrom: FROM_SECRET }), events, more);

  test.each([
    ["the upgrade creates it", [keys, migrate()], ["error missing-reference"]],
    [
      "a hook of a higher weight creates it",
      [hook(keys, "pre-upgrade", { weight: "5" }), migrate()],
      ["error missing-reference"],
    ],
    ["a hook of the same weight and a later name creates it", [hook(keys), migrate()], ["error missing-reference"]],
    [
      "only an install creates it",
      [hook(keys, "pre-install", { weight: "-5" }), migrate()],
      ["error missing-reference"],
    ],
    ["a hook of a lower weight creates it", [hook(keys, "pre-upgrade", { weight: "-5" }), migrate()], []],
    [
      "it is deleted only after all hooks",
      [hook(keys, "pre-upgrade", { weight: "-5", "delete-policy": "hook-succeeded" }), migrate()],
      [],
    ],
    ["the Job runs after the upgrade", [keys, migrate("post-upgrade")], []],
  ])("a Job's Secret, where %s", (_, added, loud) => {
    expect(judge({ base, head: [...base, ...added], live: base }).loud).toEqual(loud);
  });

  test("what is deployed already serves, with the keys that it has now", () => {
    const reading = (key) =>
      hook(job("migrate", { env: [{ name: "K", valueFrom: { secretKeyRef: { name: "web-secrets", key } } }] }));
    const both = secret({ A: "1", B: "2" });
    expect(judge({ base: [keys], head: [both, reading("A")] }).loud).toEqual([]);
    expect(judge({ base: [keys], head: [both, reading("B")] }).messages("missing-reference")).toContain(
      "only after its hooks",
    );
  });

  test("a Deployment cannot use a hook that cleans up after itself", () => {
    const head = [
      deployment({ envFrom: FROM_SECRET }),
      hook(keys, "pre-upgrade", { "delete-policy": "hook-succeeded" }),
    ];
    expect(judge({ base, head }).messages("missing-reference")).toContain("deleted once it succeeds");
  });

  test("Argo CD applies one wave together, and runs install hooks too", () => {
    const head = [...base, hook(keys, "pre-install"), migrate()];
    expect(judge({ base, head, live: base, release: { deployer: "argocd" } }).loud).toEqual([]);
  });
});

describe("$(VAR)", () => {
  const late = env({ URL: "http://$(HOST)/", HOST: "db" });

  test.each([
    ["above its definition", { env: late }, ["error missing-reference"]],
    ["below its definition", { env: late.toReversed() }, []],
    ["escaped", { env: env({ URL: "$$(HOST)", HOST: "db" }) }, []],
    ["meant for a shell", { env: env({ RUN: "echo $(date)" }) }, []],
    ["that an unread source may define", { env: late, envFrom: FROM_CONFIG }, ["warning missing-reference"]],
  ])("%s", (_, container, loud) => {
    expect(judge({ base, head: [deployment(container)] }).loud).toEqual(loud);
  });

  test("is defined by `envFrom` first", () => {
    const head = [deployment({ env: late, envFrom: FROM_CONFIG }), configMap({ HOST: "db" })];
    expect(judge({ base, head }).of("missing-reference")).toEqual([]);
  });
});
