import { describe, expect, test } from "vitest";
import { APP, judge, written } from "../support/judge.ts";
import {
  configMap,
  deployment,
  env,
  FROM_CONFIG,
  FROM_SECRET,
  job,
  object,
  podTemplate,
  secret,
} from "../support/objects.ts";

const app = (data, inline, more = {}, options = {}) => [
  configMap(data),
  deployment({ envFrom: FROM_CONFIG, env: env(inline), ...more }, options),
];
const keyRef = (name, key, optional) => ({
  name,
  valueFrom: { configMapKeyRef: { name: "web-config", key, optional } },
});
const PLAIN = app({ MODE: "a" }, {});

describe("env-shadow", () => {
  test.each([
    ["a new inline entry", PLAIN, app({ MODE: "a" }, { MODE: "b" }), ["introduced error MODE"]],
    ["an entry with no value", PLAIN, app({ MODE: "a" }, { MODE: undefined }), ["introduced error MODE"]],
    [
      "a new key under an agreeing entry",
      app({}, { MODE: "a" }),
      app({ MODE: "a" }, { MODE: "a" }),
      ["introduced warning MODE"],
    ],
    [
      "an edit of the hidden value",
      app({ MODE: "a" }, { MODE: "b" }),
      app({ MODE: "c" }, { MODE: "b" }),
      ["introduced error MODE"],
    ],
    [
      "an edit of the winning value",
      app({ MODE: "a" }, { MODE: "b" }),
      app({ MODE: "a" }, { MODE: "c" }),
      ["existing error MODE"],
    ],
    [
      "the remedy's first step",
      app({ MODE: "a" }, { MODE: "b" }),
      app({ MODE: "b" }, { MODE: "b" }),
      ["existing warning MODE"],
    ],
    ["the remedy's second step", app({ MODE: "b" }, { MODE: "b" }), app({ MODE: "b" }, {}), ["resolved warning MODE"]],
    [
      "a prefix that meets",
      PLAIN,
      app({ MODE: "a" }, { P_MODE: "b" }, { envFrom: [{ ...FROM_CONFIG[0], prefix: "P_" }] }),
      ["introduced error P_MODE"],
    ],
    [
      "a prefix that misses",
      PLAIN,
      app({ MODE: "a" }, { MODE: "b" }, { envFrom: [{ ...FROM_CONFIG[0], prefix: "P_" }] }),
      [],
    ],
    ["valueFrom of that same key", PLAIN, app({ MODE: "a" }, {}, { env: [keyRef("MODE", "MODE")] }), []],
    ["a missing optional key", PLAIN, app({ MODE: "a" }, {}, { env: [keyRef("MODE", "OTHER", true)] }), []],
    [
      "one source over another",
      PLAIN,
      [secret({ MODE: "b" }), ...app({ MODE: "a" }, {}, { envFrom: [...FROM_CONFIG, ...FROM_SECRET] })],
      ["introduced notice MODE"],
    ],
    [
      "binaryData",
      PLAIN,
      [configMap({}, "web-config", { binaryData: { MODE: "YQ==" } }), app({}, { MODE: "b" })[1]],
      [],
    ],
  ])("%s", (_, base, head, expected) => {
    expect(judge({ base, head }).of("env-shadow")).toEqual(expected);
  });

  const container = { name: "init", image: "web:1", envFrom: FROM_CONFIG, env: env({ MODE: "b" }) };
  test.each([
    deployment({}, { pod: { initContainers: [container] } }),
    job("once", container),
    object("batch/v1", "CronJob", "nightly", { spec: { jobTemplate: { spec: { template: podTemplate(container) } } } }),
    object("v1", "Pod", "bare", podTemplate(container)),
    object("argoproj.io/v1alpha1", "Rollout", "web", { spec: { template: podTemplate(container) } }),
  ])("is seen in a $kind", (workload) => {
    expect(judge({ base: PLAIN[0], head: [PLAIN[0], workload] }).of("env-shadow")).toEqual(["introduced error MODE"]);
  });

  test("names the writer of a live entry that hides this edit", () => {
    const live = [PLAIN[0], written(app({}, { MODE: "b" })[1], "kubectl-set", [...APP, "env", { name: "MODE" }])];
    const messages = judge({ base: PLAIN, head: app({ MODE: "c" }, {}), live }).messages("env-shadow");
    expect(messages).toMatch(/its new value will not take effect.*not in the chart; `kubectl-set` wrote it/);
  });

  test("gives no verdict on a Secret in the cluster, and lists a source that was not read", () => {
    const [base, head] = [{}, { TOKEN: "guess" }].map((inline) =>
      deployment({ envFrom: FROM_SECRET, env: env(inline) }),
    );
    const live = [base, object("v1", "Secret", "web-secrets", { data: { TOKEN: btoa("guess") } })];
    expect(judge({ base, head, live }).messages("env-shadow")).toMatch(/cannot be compared.*different identities/);
    expect(judge({ base, head }).unchecked).toContainEqual({
      what: "shadows over `Secret/web-secrets`",
      reason: "its keys are not known",
    });
  });
});

test("env-collision, but not for the proxy variables", () => {
  expect(judge({ base: PLAIN, head: app({ MODE: "a" }, { Mode: "a" }) }).of("env-collision")).toEqual([
    "introduced error Mode",
  ]);
  expect(judge({ base: PLAIN, head: app({ no_proxy: "a" }, { NO_PROXY: "a" }) }).of("env-collision")).toEqual([]);
});

test("env-duplicate, within one container only", () => {
  const twice = deployment({ env: [...env({ A: "1" }), ...env({ A: "2" })] });
  const apart = deployment(
    { env: env({ A: "1" }) },
    { pod: { initContainers: [{ name: "init", image: "a", env: env({ A: "2" }) }] } },
  );
  expect([twice, apart].map((head) => judge({ base: deployment(), head }).of("env-duplicate"))).toEqual([
    ["introduced warning A"],
    [],
  ]);
});

describe("missing-reference", () => {
  const needs = (key, optional) => deployment({ env: [keyRef("Q", key, optional)] });
  const maker = object("external-secrets.io/v1", "ExternalSecret", "sync", {
    spec: { target: { name: "web-secrets" } },
  });
  const fromSecret = deployment({ envFrom: FROM_SECRET });
  test.each([
    ["a key that the chart lacks", { head: [PLAIN[0], needs("QUEUE")] }, ["introduced error QUEUE"]],
    [
      "a key beside a monitor of the same name",
      { head: [PLAIN[0], needs("QUEUE"), object("monitoring.coreos.com/v1", "ServiceMonitor", "web-config")] },
      ["introduced error QUEUE"],
    ],
    ["an optional key", { head: [PLAIN[0], needs("QUEUE", true)] }, []],
    ["a Secret that nobody looked for", { head: [PLAIN[0], fromSecret] }, []],
    [
      "a Secret that the cluster lacks",
      { head: [PLAIN[0], fromSecret], live: PLAIN },
      ["introduced error web-secrets"],
    ],
    ["a Secret that a controller will write", { head: [PLAIN[0], fromSecret, maker], live: PLAIN }, []],
  ])("%s", (_, sides, expected) => {
    expect(judge({ base: PLAIN, ...sides }).of("missing-reference")).toEqual(expected);
  });
});

describe("stale-pods", () => {
  const volumes = [{ name: "c", configMap: { name: "web-config" } }];
  const mounting = (subPath) => () =>
    deployment({ volumeMounts: [{ name: "c", mountPath: "/c", subPath }] }, { pod: { volumes } });
  const reading = (options = {}, inline = {}) => deployment({ envFrom: FROM_CONFIG, env: env(inline) }, options);
  test.each([
    ["env", () => reading(), ["introduced warning MODE"]],
    ["a subPath", mounting("MODE"), ["introduced warning MODE"]],
    ["another key's subPath", mounting("OTHER"), []],
    ["an ordinary mount", mounting(), ["introduced notice MODE"]],
    ["a checksum", (value) => reading({ template: { annotations: { "checksum/config": value } } }), []],
    ["Reloader", () => reading({ metadata: { annotations: { "reloader.stakater.com/auto": "true" } } }), []],
    ["a shadowed key", () => reading({}, { MODE: "x" }), []],
    ["a Job", () => job("once", { envFrom: FROM_CONFIG }), []],
  ])("%s", (_, workload, expected) => {
    const [base, head] = ["a", "b"].map((value) => [configMap({ MODE: value, OTHER: "1" }), workload(value)]);
    expect(judge({ base, head }).of("stale-pods")).toEqual(expected);
  });

  test("is a notice for an empty key, and warns of the old credential", () => {
    expect(judge({ base: PLAIN, head: app({ MODE: "a", NEW: "" }, {}) }).of("stale-pods")).toEqual([
      "introduced notice NEW",
    ]);
    const [base, head] = ["a", "b"].map((TOKEN) => [secret({ TOKEN }), deployment({ envFrom: FROM_SECRET })]);
    expect(judge({ base, head }).messages("stale-pods")).toContain("old credential must stay valid");
  });
});

describe("env-contract", () => {
  const contract = {
    prefixes: "SHOP_",
    allowed: ["SHOP_TIMEOUT", "SHOP_DEBUG"],
    required: "SHOP_URL",
    forbidden: [{ names: "SHOP_DEBUG", environments: "prod*" }],
  };
  const base = app({ SHOP_URL: "a" }, {});
  test.each([
    [
      "an unknown name from a ConfigMap",
      app({ SHOP_URL: "a", SHOP_TIMEUOT: "1" }, {}),
      {},
      ["introduced error SHOP_TIMEUOT"],
    ],
    ["a name without the prefix", app({ SHOP_URL: "a" }, { OTHER: "1" }), {}, []],
    ["a missing required name", app({ SHOP_TIMEOUT: "1" }, {}), {}, ["introduced error SHOP_URL"]],
    ["a forbidden name", app({ SHOP_URL: "a" }, { SHOP_DEBUG: "1" }), {}, ["introduced error SHOP_DEBUG"]],
    ["the same name in development", app({ SHOP_URL: "a" }, { SHOP_DEBUG: "1" }), { environment: "dev" }, []],
  ])("%s", (_, head, release, expected) => {
    expect(judge({ base, head, contract, release }).of("env-contract")).toEqual(expected);
  });
});

test.each([
  ["DB_PASSWORD", "hunter22", true],
  ["apiKey", "abcd1234", true],
  ["DATABASE_URL", "postgres://app:hunter22@db/shop", true],
  ["DATABASE_URL", "postgres://app:$(PASSWORD)@db/shop", false],
  ["TOKEN_PATH", "/run/token", false],
  ["PASSWORD_MIN_LENGTH", "12", false],
  ["EXISTING_SECRET", "db-login", false],
  ["DB_PASSWORD", "", false],
])("plaintext-credential: %s=%s is %s", (name, value, isFound) => {
  const head = app({ [name]: value }, { [`X_${name}`]: value });
  expect(judge({ base: PLAIN, head }).of("plaintext-credential")).toHaveLength(isFound ? 2 : 0);
  expect(judge({ base: head }).of("plaintext-credential")).toEqual([]);
});
