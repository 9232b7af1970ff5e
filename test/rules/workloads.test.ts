import { describe, expect, test } from "vitest";
import { judge } from "../support/judge.ts";
import { claim, deployment, env, object } from "../support/objects.ts";

const VOLUMES = [
  { name: "data", persistentVolumeClaim: { claimName: "data" } },
  { name: "other", persistentVolumeClaim: { claimName: "other" } },
  { name: "scratch", emptyDir: {} },
];
const RECREATE = { strategy: { type: "Recreate" } };
const mounting = (volumeMounts, container = {}, spec = RECREATE, pod = {}) =>
  deployment({ volumeMounts, ...container }, { spec, pod: { volumes: VOLUMES, ...pod } });
const data = { name: "data", mountPath: "/var/db" };

describe("data-detached", () => {
  test.each([
    ["is removed", [], "no longer on the claim `data`"],
    ["moves", [{ ...data, mountPath: "/srv" }], "its data moves to `/srv`"],
    ["moves up", [{ ...data, mountPath: "/var" }], "its data moves to `/var`"],
    ["gains a subPath", [{ ...data, subPath: "db" }], "`/db`, not `/`"],
    ["gets another claim", [{ ...data, name: "other" }], "on the claim `other`"],
    ["gets an emptyDir", [{ ...data, name: "scratch" }], "no longer on the claim `data`"],
  ])("a data mount %s", (_, mounts, words) => {
    const result = judge({ base: [mounting([data])], head: [mounting(mounts)] });
    expect(result.of("data-detached")).toEqual(["introduced error /var/db"]);
    expect(result.messages("data-detached")).toContain(words);
  });

  test.each([
    ["gains a slash", [data], mounting([{ ...data, mountPath: "/var/db/" }])],
    ["gets a second one beside it", [data], mounting([data, { ...data, mountPath: "/exports", subPath: "out" }])],
    [
      "moves with the setting that names it",
      [data],
      mounting([{ ...data, mountPath: "/srv" }], { env: env({ DATA: "/srv" }) }),
    ],
    [
      "becomes its parent, to the same effect",
      [{ ...data, subPath: "db" }],
      mounting([{ ...data, mountPath: "/var" }]),
    ],
    ["was scratch space", [{ ...data, name: "scratch" }], mounting([])],
  ])("a mount that %s is no finding", (_, mounts, head) => {
    expect(judge({ base: [mounting(mounts)], head: [head] }).of("data-detached")).toEqual([]);
  });
});

describe("rollout-stalls", () => {
  test.each([
    ["registry.example/web:2.0261225e+07", "tag"],
    ["registry.example/web:", "tag"],
    ["registry.example/Web:1", "repository"],
    ["/web:1", "repository"],
    ["https://registry.example/web:1", "repository"],
    ["web@%!s(<nil>)", "digest"],
  ])("%s has no valid %s", (image, part) => {
    expect(judge({ base: [deployment()], head: [deployment({ image })] }).messages("rollout-stalls")).toContain(
      `no valid ${part}`,
    );
  });

  test.each([
    "web",
    "localhost:5000/a/b_c__d-e:V1.0_rc",
    `Registry.Example/web:1@sha256:${"a".repeat(64)}`,
    "[::1]:5000/web",
  ])("%s is valid", (image) => {
    expect(judge({ base: [deployment()], head: [deployment({ image })] }).loud).toEqual([]);
  });

  test("root under runAsNonRoot, unless the container opts out", () => {
    const asRoot = (more) =>
      deployment({ securityContext: { runAsUser: 0, ...more } }, { pod: { securityContext: { runAsNonRoot: true } } });
    expect(judge({ base: [deployment()], head: [asRoot({})] }).loud).toEqual(["error rollout-stalls"]);
    expect(judge({ base: [deployment()], head: [asRoot({ runAsNonRoot: false })] }).loud).toEqual([]);
  });

  const disk = (mode) => claim({ spec: { accessModes: [mode], resources: { requests: { storage: "1Gi" } } } });
  test.each([
    ["ReadWriteOnce", {}, {}, ["warning rollout-stalls"]],
    ["ReadWriteOncePod", {}, {}, ["error rollout-stalls"]],
    ["ReadWriteMany", {}, {}, []],
    ["ReadWriteOnce", { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } }, {}, []],
    ["ReadWriteOnce", {}, { nodeName: "one" }, []],
    ["ReadWriteOnce", { ...RECREATE, replicas: 2 }, {}, ["warning rollout-stalls"]],
  ])("a %s claim under %j and %j", (mode, spec, pod, loud) => {
    expect(
      judge({ base: [disk(mode), mounting([data])], head: [disk(mode), mounting([data], {}, spec, pod)] }).loud,
    ).toEqual(loud);
  });

  const sized = (cpu, spec = {}) => deployment({ resources: { requests: { cpu } } }, { spec });
  const quota = (used) =>
    object("v1", "ResourceQuota", "team", {
      spec: { hard: { "requests.cpu": "2" } },
      status: { used: { "requests.cpu": used } },
    });
  test.each([
    ["fits", "1", sized("600m"), []],
    ["has no room for a surge", "1600m", sized("600m"), ["error rollout-stalls"]],
    ["needs no surge", "1600m", sized("600m", RECREATE), []],
    ["scales past it", "1", sized("500m", { replicas: 4 }), ["error rollout-stalls"]],
    ["scales up to it", "1", sized("500m", { replicas: 3 }), []],
  ])("under a quota, a workload that %s", (_, used, head, loud) => {
    expect(judge({ base: [sized("500m")], head: [head], live: [sized("500m"), quota(used)] }).loud).toEqual(loud);
  });

  test("a level that the running pods miss harms the first change that restarts them", () => {
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    const live = [deployment(), object("v1", "Namespace", "shop", { metadata: { labels } })];
    expect(judge({ base: [deployment()], live }).of("rollout-stalls")).toEqual(["existing warning web"]);
    expect(judge({ base: [deployment()], head: [deployment({ image: "web:2" })], live }).loud).toEqual([
      "error rollout-stalls",
    ]);
  });
});

describe("stale-pods", () => {
  test.each([
    ["StatefulSet", { updateStrategy: { type: "OnDelete" } }, "`OnDelete`"],
    ["DaemonSet", { updateStrategy: { type: "OnDelete" } }, "`OnDelete`"],
    [
      "StatefulSet",
      { replicas: 3, updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition: 2 } } },
      "below ordinal 2",
    ],
    ["Deployment", { paused: true }, "paused"],
  ])("a %s with %j keeps its old pods", (kind, spec, words) => {
    const base = [deployment({}, { kind, spec })];
    expect(judge({ base, head: [deployment({ image: "web:2" }, { kind, spec })] }).messages("stale-pods")).toContain(
      words,
    );
    expect(judge({ base }).of("stale-pods")).toEqual([]);
  });
});

describe("blocks-drain", () => {
  const budget = (spec, name = "web") =>
    object("policy/v1", "PodDisruptionBudget", name, { spec: { selector: { matchLabels: { app: "web" } }, ...spec } });
  const scaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "web", {
    spec: { minReplicas: 3, maxReplicas: 5, scaleTargetRef: { kind: "Deployment", name: "web" } },
  });

  test.each([
    [2, [budget({ minAvailable: 2 })], true],
    [2, [budget({ minAvailable: "60%" })], true],
    [5, [budget({ maxUnavailable: 0 })], true],
    [5, [budget({ maxUnavailable: 1 }), budget({ maxUnavailable: 1 }, "second")], true],
    [2, [budget({ minAvailable: "50%" })], false],
    [1, [budget({ maxUnavailable: "10%" })], false],
    [0, [budget({ minAvailable: 1 })], false],
    [undefined, [budget({ minAvailable: 2 }), scaler], false],
  ])("case %#, with %s replicas", (replicas, added, blocks) => {
    const base = [deployment({}, { spec: { replicas } })];
    expect(judge({ base, head: [...base, ...added] }).loud).toEqual(blocks ? ["warning blocks-drain"] : []);
  });
});
