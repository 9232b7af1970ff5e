import { describe, expect, test } from "vitest";
import { judge } from "../support/judge.ts";
import { deployment, hook, job, object, service } from "../support/objects.ts";

const listening = (name = "http", containerPort = 8080, more = {}) =>
  deployment({ ports: [{ name, containerPort }], ...more });
const byName = service({ ports: [{ port: 80, targetPort: "http" }] });
const ingress = (name, port) =>
  object("networking.k8s.io/v1", "Ingress", "web", { spec: { defaultBackend: { service: { name, port } } } });
const redirecting = (it) => ({
  ...it,
  metadata: { name: "web", annotations: { "nginx.ingress.kubernetes.io/permanent-redirect": "https://shop.example" } },
});
const route = (backend) =>
  object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", { spec: { rules: [{ backendRefs: [backend] }] } });
const labelled = (labels, name = "web") => deployment({}, { name, template: { labels: { app: "web", ...labels } } });

describe("broken-route", () => {
  const base = [listening(), service()];

  test.each([
    ["a port number that the Service lacks", ingress("web", { number: 81 }), ["error broken-route"]],
    ["a port name that the Service lacks", ingress("web", { name: "http" }), ["error broken-route"]],
    ["a Service that does not exist", ingress("api", { number: 80 }), ["error broken-route"]],
    ["the Service's port", ingress("web", { number: 80 }), []],
    ["an action of AWS's controller", ingress("redirect", { name: "use-annotation" }), []],
    ["a port that a redirect never uses", redirecting(ingress("web", { number: 81 })), []],
    ["a route's wrong port", route({ name: "web", port: 8080 }), ["error broken-route"]],
    ["a route's missing Service", route({ name: "api", port: 80 }), ["error broken-route"]],
    ["a route's right port", route({ name: "web", port: 80 }), []],
    ["a route's backend of another kind", route({ group: "example.com", kind: "Bucket", name: "api" }), []],
    ["a route's backend without traffic", route({ name: "api", port: 80, weight: 0 }), []],
  ])("a backend that names %s", (_, added, loud) => {
    expect(judge({ base, head: [...base, added], live: base }).loud).toEqual(loud);
  });

  test("without a cluster, a Service outside the release is not checked", () => {
    const result = judge({ base, head: [...base, ingress("api", { number: 80 })] });
    expect(result.loud).toEqual([]);
    expect(result.unchecked).toMatchObject([{ what: "whether `Service/api` exists for `Ingress/web`" }]);
  });

  test("a Service that an operator may create is not checked", () => {
    const head = [...base, object("example.com/v1", "Database", "db"), ingress("db-rw", { number: 80 })];
    expect(judge({ base, head, live: base }).loud).toEqual([]);
  });

  test("a renamed container port breaks the Service and the probe that keep the old name", () => {
    const probed = { readinessProbe: { tcpSocket: { port: "http" } } };
    const result = judge({
      base: [listening("http", 8080, probed), byName],
      head: [listening("web", 8080, probed), byName],
    });
    expect(result.loud).toEqual(["error broken-route", "error broken-route"]);
  });

  test("a port number is doubted only once the pods stop declaring it", () => {
    expect(judge({ base, head: [listening("http", 9090), service()] }).of("broken-route")).toEqual([
      "introduced warning 8080",
    ]);
    expect(judge({ base: [listening("http", 9090), service()] }).of("broken-route")).toEqual([]);
    expect(judge({ base: [deployment()], head: [deployment(), service()] }).loud).toEqual([]);
  });

  test("a headless Service's ports route nothing", () => {
    const headless = service({ clusterIP: "None", ports: [{ port: 80, targetPort: "peer" }] }, "peers");
    expect(judge({ base, head: [...base, headless] }).loud).toEqual([]);
  });

  test("a Service also selects a new Job's pods, which lack its port", () => {
    expect(judge({ base, head: [...base, hook(job("migrate"))] }).messages("broken-route")).toContain(
      "`Job/migrate` do not declare",
    );
    expect(judge({ base: [listening(), byName], head: [listening(), byName, hook(job("migrate"))] }).loud).toEqual([]);
  });

  test("a selector that no pod meets names the label at fault", () => {
    const result = judge({ base, head: [listening(), service({ selector: { app: "web", part: "api" } })] });
    expect(result.loud).toEqual(["warning broken-route"]);
    expect(result.messages("broken-route")).toContain("The pods of `Deployment/web` lack `part: api`.");
  });

  test("a selector may take pods from outside the release, or a controller's own label", () => {
    const foreign = service({ selector: { "k8s-app": "dns" } }, "dns");
    expect(judge({ base, head: [...base, foreign] }).loud).toEqual([]);
    const set = deployment({}, { kind: "StatefulSet" });
    const first = service({ selector: { app: "web", "statefulset.kubernetes.io/pod-name": "web-0" } });
    expect(judge({ base: [set], head: [set, first] }).loud).toEqual([]);
  });

  test("a client-side patch loses UDP beside TCP", () => {
    const tcp = { name: "tcp", port: 443, protocol: "TCP" };
    const sides = {
      base: [deployment(), service({ ports: [tcp] })],
      head: [deployment(), service({ ports: [tcp, { name: "udp", port: 443, protocol: "UDP" }] })],
    };
    expect(judge(sides).of("broken-route")).toEqual(["introduced error 443/UDP"]);
    expect(judge({ ...sides, apply: "server" }).loud).toEqual([]);
  });
});

describe("downtime", () => {
  const balancer = (spec = {}, name = "web", annotations = {}) =>
    service({ type: "LoadBalancer", ...spec }, name, { annotations });
  const scheme = (value) => ({ "service.beta.kubernetes.io/aws-load-balancer-scheme": value });

  test.each([
    ["is renamed", balancer(), balancer({}, "edge"), "is replaced by one for `Service/edge`"],
    ["becomes a ClusterIP", balancer(), service({ type: "ClusterIP" }), "gives up its load balancer"],
    [
      "changes its scheme",
      balancer({}, "web", scheme("internal")),
      balancer({}, "web", scheme("internet-facing")),
      "needs a new load balancer",
    ],
    [
      "gets another address",
      balancer({ loadBalancerIP: "192.0.2.1" }),
      balancer({ loadBalancerIP: "192.0.2.2" }),
      "The reserved address",
    ],
  ])("a load balancer %s", (_, old, next, words) => {
    const messages = judge({ base: [deployment(), old], head: [deployment(), next] }).messages("downtime");
    expect(messages).toContain(words);
    expect(messages).not.toContain("192.0.2");
  });

  test("another annotation leaves the load balancer alone", () => {
    expect(
      judge({ base: [deployment(), balancer()], head: [deployment(), balancer({}, "web", { team: "a" })] }).loud,
    ).toEqual([]);
  });

  test("a selector runs ahead of the pods, unless they have the label already", () => {
    const head = [labelled({ part: "api" }), service({ selector: { app: "web", part: "api" } })];
    expect(judge({ base: [labelled({}), service()], head }).loud).toEqual(["warning downtime"]);
    expect(judge({ base: [labelled({ part: "api" }), service()], head }).loud).toEqual([]);
  });

  test("a renamed Deployment is deleted before its successor is ready", () => {
    const result = judge({ base: [labelled({}), service()], head: [labelled({}, "api"), service()] });
    expect(result.messages("downtime")).toContain("the upgrade deletes `Deployment/web` at once");
  });
});
