import { describe, expect, test } from "vitest";
import { APP, judge, written } from "../support/judge.ts";
import { claim, configMap, deployment, env, FROM_CONFIG, job, object, probe } from "../support/objects.ts";

const starting = (failures, progressDeadlineSeconds, options = {}) =>
  deployment({ startupProbe: probe(10, failures) }, { ...options, spec: { progressDeadlineSeconds } });
const scaled = (replicas) => deployment({}, { spec: { replicas } });
const AUTOSCALER = object("autoscaling/v2", "HorizontalPodAutoscaler", "web", {
  spec: { maxReplicas: 9, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" } },
});

describe("probe-deadline", () => {
  const sidecar = { name: "proxy", image: "proxy:1", restartPolicy: "Always", startupProbe: probe(10, 30) };
  test.each([
    ["an allowance that reaches the default", starting(30), starting(60), ["introduced error web"]],
    ["one just below it", starting(30), starting(59), []],
    ["a deadline lowered to the allowance", starting(30), starting(30, 300), ["introduced error web"]],
    [
      "a sidecar that starts first",
      starting(30),
      starting(30, undefined, { pod: { initContainers: [sidecar] } }),
      ["introduced error web"],
    ],
    ["a longer allowance", starting(70), starting(80), ["introduced error web"]],
    ["a shorter one", starting(80), starting(70), ["existing error web"]],
    ["a failure that takes hours to show", starting(30, 900), starting(1080, 11_400), ["introduced warning web"]],
    ["one that takes half an hour", starting(30, 600), starting(30, 1800), []],
    [
      "a StatefulSet, which has no deadline",
      scaled(1),
      [scaled(1), starting(999, undefined, { kind: "StatefulSet" })],
      [],
    ],
  ])("%s", (_, base, head, expected) => {
    expect(judge({ base, head }).of("probe-deadline")).toEqual(expected);
  });

  test("shows the arithmetic in human units", () => {
    expect(judge({ base: starting(30), head: starting(1080) }).messages("probe-deadline")).toContain(
      "may take 3 h to start (1080 × 10 s; was 5 min), but the rollout is declared failed after 10 min (`progressDeadlineSeconds` is unset)",
    );
  });

  test("finds half a change, unless the hidden setting stays as it is", () => {
    const side = (MODE, failures) => [
      configMap({ MODE }),
      deployment({ envFrom: FROM_CONFIG, env: env({ MODE: "pinned" }), startupProbe: probe(5, failures) }),
    ];
    expect(judge({ base: side("a", 10), head: side("b", 20) }).of("probe-deadline")).toEqual(["introduced error MODE"]);
    expect(judge({ base: side("a", 10), head: side("a", 20) }).of("probe-deadline")).toEqual([]);
  });
});

test("inert-probe-delay, only beside a startup probe", () => {
  const livenessProbe = probe(10, 3, { initialDelaySeconds: 60 });
  const found = (container) => judge({ base: deployment(), head: deployment(container) }).of("inert-probe-delay");
  expect([found({ livenessProbe, startupProbe: probe(5, 5) }), found({ livenessProbe })]).toEqual([
    ["introduced notice web"],
    [],
  ]);
});

describe("replicas-reset", () => {
  const live = [
    AUTOSCALER,
    written(scaled(7), "kube-controller-manager", ["spec", "replicas"], { subresource: "scale" }),
  ];
  test.each([
    ["a dropped field", { base: scaled(3), head: scaled() }, ["introduced warning web"]],
    ["a count lowered on purpose", { base: scaled(3), head: scaled(2) }, []],
    ["a new fight with an autoscaler", { base: scaled(3), head: [scaled(3), AUTOSCALER] }, ["introduced warning web"]],
    ["a lower count under an autoscaler", { base: scaled(3), head: scaled(2), live }, ["introduced warning web"]],
    ["a higher one", { base: scaled(3), head: scaled(4), live }, ["existing warning web"]],
    [
      "a field dropped server-side",
      { base: scaled(3), head: scaled(), live, apply: "server" },
      ["resolved warning web"],
    ],
  ])("%s", (_, sides, expected) => {
    expect(judge(sides).of("replicas-reset")).toEqual(expected);
  });
});

describe("an edit by hand", () => {
  const withValue = (A) => deployment({ env: env({ A }) });
  const live = written(withValue("hotfix"), "kubectl-set", [...APP, "env", { name: "A" }, "value"]);
  test("is reverted client-side, unless the chart adopts it", () => {
    expect(judge({ base: withValue("1"), live }).of("hand-edit-reverted")).toEqual(["existing warning A"]);
    expect(judge({ base: withValue("1"), head: withValue("hotfix"), live }).of("hand-edit-reverted")).toEqual([
      "resolved warning A",
    ]);
    expect(
      judge({ base: withValue("1"), head: withValue("2"), live: withValue("1") }).of("hand-edit-reverted"),
    ).toEqual([]);
  });

  test("stops a server-side upgrade, unless that is forced", () => {
    expect(judge({ base: withValue("1"), live, apply: "server" }).messages("upgrade-fails")).toContain(
      "is held by `kubectl-set`",
    );
    expect(judge({ base: withValue("1"), live, apply: "server-force" }).of("upgrade-fails")).toEqual([]);
  });
});

describe("upgrade-fails, from the stored side alone", () => {
  const claims = (labels, more = {}) =>
    deployment(
      {},
      {
        kind: "StatefulSet",
        spec: { volumeClaimTemplates: [{ ...more, metadata: { name: "data", labels }, spec: claim().spec }] },
      },
    );
  const service = (clusterIP) => object("v1", "Service", "web", { spec: { clusterIP, ports: [{ port: 80 }] } });
  const budget = (version) => object(`policy/${version}`, "PodDisruptionBudget", "web", { spec: { minAvailable: 1 } });
  test.each([
    [
      "a version label in a claim template",
      claims({ chart: "web-1" }),
      claims({ chart: "web-2" }),
      {},
      "`spec.volumeClaimTemplates`",
    ],
    [
      "a claim template that only gains its kind",
      claims(),
      claims(undefined, { apiVersion: "v1", kind: "PersistentVolumeClaim" }),
      {},
      undefined,
    ],
    ["a Job's image", job("once"), job("once", { image: "web:2" }), {}, "`spec.template`"],
    [
      "a Job that cleans up after itself",
      job("once", {}, { ttlSecondsAfterFinished: 5 }),
      job("once", { image: "web:2" }),
      {},
      undefined,
    ],
    ["a Service made headless", service(), service("None"), {}, "`spec.clusterIP`"],
    ["a shrunk claim", claim({}, "2Gi"), claim(), {}, "cannot shrink"],
    ["a respelled claim", claim({}, "1024Mi"), claim(), {}, undefined],
    [
      "a number for text",
      deployment(),
      deployment({ env: env({ PORT: 8080 }) }),
      {},
      "must be a string, but is a number",
    ],
    [
      "Recreate, server-side",
      deployment(),
      deployment({}, { spec: { strategy: { type: "Recreate" } } }),
      { apply: "server" },
      "rollingUpdate",
    ],
    [
      "Recreate, client-side",
      deployment(),
      deployment({}, { spec: { strategy: { type: "Recreate" } } }),
      {},
      undefined,
    ],
    [
      "a value in the wrong case",
      deployment(),
      deployment({ imagePullPolicy: "always" }),
      {},
      "must be one of `Always`, `IfNotPresent` and `Never`",
    ],
    [
      "an unknown field, server-side",
      deployment(),
      deployment({ resources: { limit: {} } }),
      { apply: "server" },
      "is no field of this kind",
    ],
    [
      "that field on a newer cluster",
      deployment(),
      deployment({ resources: { limit: {} } }),
      { apply: "server", release: { kubeVersion: "1.99" } },
      undefined,
    ],
    [
      "a removed API",
      budget("v1"),
      budget("v1beta1"),
      { release: { kubeVersion: "1.30" } },
      "fails: the API `policy/v1beta1`",
    ],
    ["that API on an old cluster", budget("v1"), budget("v1beta1"), { release: { kubeVersion: "1.24" } }, undefined],
  ])("%s", (_, base, head, more, expected) => {
    expect(judge({ base, head, ...more }).messages("upgrade-fails")).toEqual(
      expected ? expect.stringContaining(expected) : "",
    );
  });
});

test("a field that the same change adds to its definition is known", () => {
  const definition = (properties) =>
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", {
      spec: {
        group: "example.com",
        names: { kind: "Widget" },
        versions: [{ name: "v1", schema: { openAPIV3Schema: { properties: { spec: { properties } } } } }],
      },
    });
  const widget = (spec) => object("example.com/v1", "Widget", "gadget", { spec });
  const base = [definition({ a: { type: "integer" } }), widget({ a: 1 })];
  const failures = (schema) =>
    judge({ base, head: [schema, widget({ a: 1, b: 1 })], apply: "server" }).of("upgrade-fails");
  expect([failures(base[0]), failures(definition({ a: { type: "integer" }, b: { type: "integer" } }))]).toEqual([
    ["introduced error gadget"],
    [],
  ]);
});

test("client-side, an unknown field is a dead value", () => {
  const result = judge({ base: deployment(), head: deployment({ resources: { limit: { cpu: 1 } } }) });
  expect([result.of("dead-value"), result.of("upgrade-fails")]).toEqual([["introduced warning web"], []]);
});

test("an intent that matches no object is listed as not checked", () => {
  const intent = [{ reason: "Typo", object: "deployment/web", path: "spec.replicas", atLeast: 2 }];
  expect(judge({ base: deployment(), intent }).unchecked).toEqual([
    { what: "the intent `Typo`", reason: "no object matches `deployment/web`" },
  ]);
});

describe("intent", () => {
  const reason = "Production survives a node";
  const atLeastTwo = { reason, environments: "prod", object: "Deployment/*", path: "spec.replicas", atLeast: 2 };
  const budget = object("policy/v1", "PodDisruptionBudget", "web", { spec: {} });
  const memory = (limit, heap) => deployment({ resources: { limits: { memory: limit } }, env: env({ HEAP: heap }) });
  const limit = { reason, object: "*/web", path: "spec.template.spec.containers[*].resources.limits.memory" };
  const tied = { ...limit, changesWith: { path: "spec.template.spec.containers[app].env[HEAP].value" } };
  test.each([
    ["a default below the least", atLeastTwo, scaled(2), scaled(), ["introduced error web"]],
    ["another environment", { ...atLeastTwo, environments: "dev" }, scaled(2), scaled(1), []],
    ["a breach that eases", { ...atLeastTwo, atLeast: 5 }, scaled(2), scaled(3), ["existing error web"]],
    [
      "an object that goes",
      { reason, object: "PodDisruptionBudget/*", present: true },
      [scaled(2), budget],
      scaled(2),
      ["introduced error"],
    ],
    [
      "a quantity above the most",
      { ...limit, atMost: "1Gi" },
      memory("1024Mi", "a"),
      memory("1.5Gi", "a"),
      ["introduced error web"],
    ],
    [
      "a hidden value",
      { ...limit, path: tied.changesWith.path, equals: "a" },
      memory("1Gi", "a"),
      memory("1Gi", "b"),
      ["introduced error HEAP"],
    ],
    ["one of two tied fields", tied, memory("1Gi", "a"), memory("2Gi", "a"), ["introduced error web"]],
    ["both of them", tied, memory("1Gi", "a"), memory("2Gi", "b"), []],
  ])("%s", (_, intent, base, head, expected) => {
    const result = judge({ base, head, intent: [intent] });
    expect(result.of("variant-drift")).toEqual(expected);
    expect(result.messages("variant-drift").includes(reason)).toBe(expected.length > 0);
  });
});
