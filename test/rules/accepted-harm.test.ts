// Upgrades that the API server accepts, and that do harm all the same.
import { describe, expect, test } from "vitest";
import { check, WEB } from "../support/check.ts";
import { judge } from "../support/judge.ts";
import { CHART, claim, configMap, deployment, hook, job, manifest, object, service } from "../support/objects.ts";
import { account, binding, role, runningAs } from "../support/rbac.ts";
import { httpRoute, ingress } from "../support/routes.ts";

const listening = (containerPort = 8080, name = "http") => deployment({ ports: [{ name, containerPort }] });

describe("a hook that holds data", () => {
  const BOTH = "pre-install,pre-upgrade";
  const onInstall = hook(claim(), "pre-install");
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  const scratchUser = hook(
    object("batch/v1", "Job", "work", { spec: { template: { spec: { ...job("work").spec.template.spec, volumes } } } }),
    BOTH,
    { weight: "1" },
  );
  const namespace = object("v1", "Namespace", "shop");

  test.each([
    ["a claim that starts to run on upgrades", [onInstall], [hook(claim(), BOTH)], ["introduced error data"]],
    ["a new claim", [], [hook(claim(), BOTH)], ["introduced warning data"]],
    ["a namespace", [hook(namespace, "pre-install")], [hook(namespace, BOTH)], ["introduced error shop"]],
    ["a claim for installs only", [onInstall], [onInstall], []],
    ["a claim that is never deleted first", [onInstall], [hook(claim(), BOTH, { "delete-policy": "hook-failed" })], []],
    ["a claim that only hooks use", [], [hook(claim(), BOTH), scratchUser], []],
  ])("%s", (_, base, head, expected) => {
    expect(judge({ base: [configMap({}), ...base], head: [configMap({}), ...head] }).of("pending-deletion")).toEqual(
      expected,
    );
  });

  test("Argo CD runs an install's hooks on every sync", () => {
    const result = judge({ base: [configMap({}), onInstall], release: { deployer: "argocd" } });
    expect(result.of("pending-deletion")).toEqual(["existing error data"]);
  });
});

describe("a host and path of ingress-nginx", () => {
  const canary = { "nginx.ingress.kubernetes.io/canary": "true" };
  const WARNED = ["introduced warning b"];
  const around = [listening(), service()];
  const refusals = (base, head, deployer) =>
    judge({ base: [...around, ...base], head: [...around, ...head], release: { deployer } }).of("upgrade-fails");

  test.each([
    ["a rename", [ingress({ name: "b" })], WARNED],
    ["a second Ingress", [ingress(), ingress({ name: "b" })], WARNED],
    ["a path that moves to an earlier Ingress", [ingress({ name: "b" }), ingress({ paths: ["/a"] })], WARNED],
    ["a path that moves to a later one", [ingress({ paths: ["/a"] }), ingress({ name: "b" })], []],
    ["another path", [ingress(), ingress({ name: "b", paths: ["/b"] })], []],
    ["another type of path", [ingress(), ingress({ name: "b", pathType: "Exact" })], []],
    ["another class", [ingress(), ingress({ name: "b", className: "nginx-internal" })], []],
    ["a canary", [ingress(), ingress({ name: "b", annotations: canary })], []],
  ])("%s", (_, head, expected) => expect(refusals([ingress()], head)).toEqual(expected));

  test("an Ingress that leaves the group `extensions` is the same one, and is not deleted", () => {
    const base = [...around, { ...ingress(), apiVersion: "extensions/v1beta1" }];
    expect(judge({ base, head: [...around, ingress()] }).loud).toEqual([]);
  });

  test("a rename passes under another controller, and where the old one is pruned first", () => {
    expect(refusals([ingress({ className: "traefik" })], [ingress({ name: "b", className: "traefik" })])).toEqual([]);
    expect(refusals([ingress()], [ingress({ name: "b" })], "argocd")).toEqual([]);
  });
});

describe("a binding", () => {
  const bound = (name, to) => [account(name), role(), binding(to), runningAs(name)];
  const unbound = [account(), runningAs("web")];

  test.each([
    ["keeps an account's old name", bound("web"), bound("shop"), ["introduced error web"]],
    ["follows the new name", bound("web"), bound("shop", { subject: "shop" }), []],
    ["names the wrong namespace", unbound, bound("web", { namespace: "default" }), ["introduced warning web"]],
    ["names an account of others", unbound, bound("web", { subject: "scraper", namespace: "monitoring" }), []],
    ["names a Role that is not made", unbound, bound("web", { roleName: "wbe" }), ["introduced warning wbe"]],
  ])("that %s", (_, base, head, expected) => expect(judge({ base, head }).of("missing-reference")).toEqual(expected));
});

describe("a monitor", () => {
  const monitor = (kind, field, ports, more = {}) =>
    object("monitoring.coreos.com/v1", kind, "web", {
      spec: { selector: { matchLabels: { app: "web" } }, [field]: ports.map((port) => ({ port })), ...more },
    });
  const ofServices = (ports = ["http"], more = {}) => monitor("ServiceMonitor", "endpoints", ports, more);
  const ofPods = monitor("PodMonitor", "podMetricsEndpoints", ["http"]);
  const served = (name = "http", app = "web") =>
    service({ ports: [{ name, port: 80, targetPort: 8080 }] }, "web", { labels: { app } });

  test.each([
    ["a renamed port", [served("web"), ofServices()], ["introduced warning http"]],
    ["a port renamed on both sides", [served("web"), ofServices(["web"])], []],
    ["a changed label", [served("http", "shop"), ofServices()], ["introduced warning web"]],
    [
      "another namespace",
      [served(), ofServices(["http"], { namespaceSelector: { matchNames: ["b"] } })],
      ["introduced warning web"],
    ],
    ["a further port of an optional sidecar", [served(), ofServices(["http", "reloader"])], []],
  ])("of Services, with %s", (_, head, expected) => {
    expect(
      judge({ base: [listening(), served(), ofServices()], head: [listening(), ...head] }).of("broken-route"),
    ).toEqual(expected);
  });

  test("of pods loses a renamed port", () => {
    const result = judge({ base: [listening(), ofPods], head: [listening(8080, "web"), ofPods] });
    expect(result.of("broken-route")).toEqual(["introduced warning http"]);
  });

  test("that is new, for another release's Service, is left alone", () => {
    const other = ofServices(["metrics"], { selector: { matchLabels: { app: "db" } } });
    expect(judge({ base: [listening(), served()], head: [listening(), served(), other] }).loud).toEqual([]);
  });
});

describe("a NetworkPolicy", () => {
  const policy = (rules, more = {}, name = "web") =>
    object("networking.k8s.io/v1", "NetworkPolicy", name, { spec: { podSelector: {}, ingress: rules, ...more } });
  const admitting = (port, more = {}) => policy([{ ports: [{ port, ...more }] }]);
  const byName = service({ ports: [{ port: 80, targetPort: "http" }] });
  const WARNED = ["warning broken-route"];

  test.each([
    ["keeps the old number", admitting(8080), WARNED],
    ["names the port", admitting("http"), []],
    ["has a range", admitting(8000, { endPort: 9999 }), []],
  ])("that %s while the pods' port moves", (_, own, loud) => {
    expect(judge({ base: [listening(), byName, own], head: [listening(9090), byName, own] }).loud).toEqual(loud);
  });

  test.each([
    ["denies all", [policy([])], WARNED],
    ["admits the Service's number, not the pods'", [admitting(80)], WARNED],
    ["admits only its own namespace", [policy([{ from: [{ podSelector: {} }] }])], WARNED],
    ["admits another namespace", [policy([{ from: [{ namespaceSelector: { matchLabels: { name: "edge" } } }] }])], []],
    ["denies all beside one that admits", [policy([], {}, "deny"), admitting(8080)], []],
    ["is about egress", [policy([], { policyTypes: ["Egress"] })], []],
    ["selects other pods", [policy([], { podSelector: { matchLabels: { app: "db" } } })], []],
  ])("that is new behind a route and %s", (_, added, loud) => {
    const base = [listening(), byName, httpRoute()];
    expect(judge({ base, head: [...base, ...added] }).loud).toEqual(loud);
  });

  test("may leave out a side port that no route names", () => {
    const ports = [8080, 9090].map((port) => ({ name: `p${port}`, port }));
    const base = [deployment(), service({ ports })];
    expect(judge({ base, head: [...base, admitting(8080)] }).loud).toEqual([]);
  });
});

describe("a rollout that may end every pod", () => {
  const rolling = (replicas, maxUnavailable, pod = {}) =>
    deployment({}, { pod, spec: { replicas, strategy: { rollingUpdate: { maxUnavailable } } } });
  const recreating = (pod = {}) => deployment({}, { pod, spec: { strategy: { type: "Recreate" } } });
  const onClaim = { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] };

  test.each([
    ["one of one", rolling(1, 0), rolling(1, 1), 1],
    ["all of three", rolling(3, 1), rolling(3, "100%"), 1],
    ["replicas that fall to it", rolling(2, 1), rolling(1, 1), 1],
    ["Recreate", deployment(), recreating(), 1],
    ["one of two", rolling(2, 0), rolling(2, 1), 0],
    ["a share that rounds down", rolling(1, 0), rolling(1, "50%"), 0],
    ["what was so before", rolling(1, 1), rolling(1, "100%"), 0],
    ["Recreate for a claim", rolling(1, 0, onClaim), recreating(onClaim), 0],
  ])("%s", (_, base, head, findings) => {
    expect(judge({ base: [base, service()], head: [head, service()] }).of("downtime")).toHaveLength(findings);
    expect(judge({ base: [base], head: [head] }).of("downtime")).toEqual([]);
  });
});

describe("names and labels", () => {
  const long = (length) => "a".repeat(length);
  const FAILS = ["error upgrade-fails"];
  const labelled = (labels) => configMap({}, "b", { metadata: { labels } });
  const set = (name) => deployment({}, { kind: "StatefulSet", name });

  test.each([
    ["a hook Job of 64", hook(job(long(64))), FAILS],
    ["a hook Job of 63", hook(job(long(63))), []],
    ["a test's Job of 64, which no deploy runs", hook(job(long(64)), "test"), []],
    ["a Job that is long only by an unknown revision", job(`${long(58)}-1000000`), []],
    ["an indexed Job", job(long(62), {}, { completionMode: "Indexed", completions: 2 }), FAILS],
    ["a label's key", labelled({ [`example.com/${long(64)}`]: "a" }), FAILS],
    ["a label's key with a long prefix", labelled({ [`${long(60)}.example.com/${long(63)}`]: "a" }), []],
    ["a Service's port name", service({ ports: [{ name: long(64), port: 80 }] }), FAILS],
    ["a StatefulSet of 52", set(long(52)), []],
    ["a StatefulSet of 55", set(long(55)), ["error rollout-stalls"]],
    ["a StatefulSet of 64", set(long(64)), FAILS],
  ])("%s", (_, added, loud) => {
    expect(judge({ base: [deployment()], head: [deployment(), added] }).loud).toEqual(loud);
  });
});

describe("a random name", () => {
  const DRAW = "p{{ randAlpha 8 | lower }}";
  const chart = (objects, start = "") => ({
    "chart/Chart.yaml": CHART,
    "chart/templates/all.yaml": start + manifest(objects),
  });
  const ported = (name) => [listening(8080, name), service({ ports: [{ port: 80, targetPort: name }] })];
  const configured = (name) => [configMap({ A: "b" }, name), deployment({ envFrom: [{ configMapRef: { name } }] })];
  const errorsOf = async (base, head) =>
    (await check(base, head, WEB)).introduced.filter((it) => it.startsWith("error"));

  test.each([
    ["a port", ported, "error broken-route web"],
    ["a ConfigMap", configured, "error missing-reference web"],
  ])("of %s must be drawn once", async (_, objects, error) => {
    const base = chart(objects("fixed"));
    expect(await errorsOf(base, chart(objects(DRAW)))).toEqual([error]);
    expect(await errorsOf(base, chart(objects("p{{ $name }}"), "{{ $name := randAlpha 8 | lower }}\n"))).toEqual([]);
  });
});
