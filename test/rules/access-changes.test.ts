import { describe, expect, test } from "vitest";
import { check, WEB } from "../support/check.ts";
import { judge } from "../support/judge.ts";
import { deployment, manifest, service } from "../support/objects.ts";
import { account, binding, role, rule, runningAs } from "../support/rbac.ts";
import { httpRoute, ingress } from "../support/routes.ts";

/** `words` is a part of the one finding's message, or undefined where there must be none. */
function expectFinding(base, head, words) {
  const result = judge({ base, head });
  expect(result.of("access-changes")).toHaveLength(words ? 1 : 0);
  expect(result.messages("access-changes")).toContain(words ?? "");
}

describe("the way in", () => {
  const typed = (type, spec = {}, annotations = {}) => service({ type, ...spec }, "web", { annotations });
  const INTERNAL = { "service.beta.kubernetes.io/azure-load-balancer-internal": "true" };
  const from = (range) => typed("LoadBalancer", { loadBalancerSourceRanges: [range] });
  const guarded = (name, value) => ingress({ annotations: { [`nginx.ingress.kubernetes.io/${name}`]: value } });

  test.each([
    ["a load balancer", [service()], [typed("LoadBalancer")], "gets a load balancer"],
    ["a node port", [service()], [typed("NodePort")], "gets a node port"],
    ["a node port given up", [typed("NodePort")], [typed("ClusterIP")], "loses its node port"],
    ["a node port given up for a route", [typed("NodePort")], [typed("ClusterIP"), ingress()], undefined],
    ["a second, open Service", [service()], [service(), service({ type: "LoadBalancer" }, "open")], "`Service/open`"],
    [
      "a second Service for open pods",
      [typed("NodePort")],
      [typed("NodePort"), service({ type: "NodePort" }, "b")],
      undefined,
    ],
    [
      "a balancer made public",
      [typed("LoadBalancer", {}, INTERNAL)],
      [typed("LoadBalancer")],
      "no longer marked as internal",
    ],
    ["source ranges opened", [from("10.0.0.0/8")], [from("0.0.0.0/0")], "lets in any"],
    ["source ranges edited", [from("10.0.0.0/8")], [from("10.0.0.0/9")], undefined],
    ["a login dropped", [guarded("auth-url", "https://login.example")], [ingress()], "no longer asks for a login"],
    [
      "an allow-list renamed",
      [guarded("whitelist-source-range", "10.0.0.0/8")],
      [guarded("allowlist-source-range", "10.0.0.0/8")],
      undefined,
    ],
    [
      "another class",
      [ingress({ className: "internal" })],
      [ingress({ className: "public" })],
      "another ingress class",
    ],
    ["another host", [ingress()], [ingress({ host: "b.example.com" })], "stops serving `shop.example.com`"],
    ["a host under a wildcard", [ingress()], [ingress({ host: "*.example.com" })], undefined],
    ["a host that a route takes over", [ingress()], [ingress({ host: "b.example.com" }), httpRoute()], undefined],
    ["a route's other host", [httpRoute()], [httpRoute("b.example.com")], "stops serving `shop.example.com`"],
  ])("%s", (_, base, head, words) => expectFinding([deployment(), ...base], [deployment(), ...head], words));

  test("a first install changes no access", () => {
    expectFinding([], [deployment({ securityContext: { privileged: true } }), typed("LoadBalancer")], undefined);
  });

  test("a first route is told of only where a new chart brings it unasked", async () => {
    const chart = (version, enabled) => ({
      "chart/Chart.yaml": `apiVersion: v2\nname: web\nversion: ${version}\n`,
      "chart/values.yaml": `open: ${enabled}`,
      "chart/templates/all.yaml": manifest(
        deployment(),
        service(),
        `{{ if .Values.open }}\n${manifest(ingress())}\n{{ end }}`,
      ),
      "prod.yaml": "{}",
    });
    const introduced = async (head) =>
      (await check(chart("1.0.0", false), head, [...WEB, "-f", "prod.yaml"])).introduced;
    expect(await introduced(chart("1.1.0", true))).toEqual(["warning access-changes web"]);
    expect(await introduced({ ...chart("1.1.0", false), "prod.yaml": "open: true" })).toEqual([]);
  });
});

describe("privileges", () => {
  const under = (securityContext, more) => deployment({ securityContext }, more);
  const adding = (name) => under({ capabilities: { add: [name] } });

  test.each([
    ["privileged", deployment(), under({ privileged: true }), "gains a privileged container"],
    ["the node's network", deployment(), deployment({}, { pod: { hostNetwork: true } }), "the node's network"],
    ["a strong capability", deployment(), adding("SYS_ADMIN"), "`SYS_ADMIN`"],
    ["an everyday capability", deployment(), adding("NET_BIND_SERVICE"), undefined],
    ["a capability in place of privileged", under({ privileged: true }), adding("SYS_ADMIN"), undefined],
    ["root", under({ runAsUser: 1000 }), under({ runAsUser: 0 }), "gains root"],
    ["no more runAsNonRoot", under({ runAsNonRoot: true }), deployment(), "if its image asks for that"],
    [
      "a setting that moves to the pod",
      under({ runAsUser: 1000 }),
      deployment({}, { pod: { securityContext: { runAsUser: 1000 } } }),
      undefined,
    ],
    ["root that the image had", deployment(), under({ runAsUser: 0 }), undefined],
    ["a renamed workload", under({ privileged: true }), under({ privileged: true }, { name: "agent" }), undefined],
  ])("%s", (_, base, head, words) => expectFinding([base], [head], words));
});

describe("rights", () => {
  const base = [account(), role(), binding(), runningAs("web")];
  const withRules = (...rules) => [account(), role(rules), binding(), runningAs("web")];
  const NO_TOKEN = { automountServiceAccountToken: false };
  const projected = {
    volumes: [{ name: "token", projected: { sources: [{ serviceAccountToken: { path: "token" } }] } }],
  };
  const admin = binding({ kind: "ClusterRoleBinding", roleKind: "ClusterRole", roleName: "cluster-admin" });

  test.each([
    ["every Secret", withRules(rule("pods"), rule("secrets")), "read every Secret in `shop`"],
    ["one Secret", withRules(rule("pods"), rule("secrets", "get", { resourceNames: ["a"] })), undefined],
    ["an everyday right", withRules(rule("pods"), rule("services")), undefined],
    ["a narrower role", withRules(rule("pods", "get")), undefined],
    ["cluster-admin", [...base, admin], "do anything in the whole cluster"],
    ["a role without rules", withRules(), "has no rules left"],
    ["no token for the pod", [account(), role(), binding(), runningAs("web", NO_TOKEN)], "lose the API"],
    ["no token for the account", [account("web", NO_TOKEN), role(), binding(), runningAs("web")], "lose the API"],
    [
      "a token that the pod asks for",
      [account("web", NO_TOKEN), role(), binding(), runningAs("web", { automountServiceAccountToken: true })],
      undefined,
    ],
    ["a projected token", [account(), role(), binding(), runningAs("web", { ...NO_TOKEN, ...projected })], undefined],
    ["no token and no role", [account(), runningAs("web", NO_TOKEN)], undefined],
    ["the default account", [account(), role(), binding(), runningAs("default")], "no longer bound to their account"],
    [
      "a role that another workload takes",
      [account(), role(), binding(), deployment(), runningAs("web", {}, "agent")],
      undefined,
    ],
  ])("%s", (_, head, words) => expectFinding(base, head, words));

  test("a renamed account gains nothing", () => {
    const named = (name) => [account(name), role([rule("secrets")]), binding({ subject: name }), runningAs(name)];
    expectFinding(named("web"), named("shop"), undefined);
  });
});
