// NetworkPolicies that shut out the traffic which a Service sends to their pods.

import { doorOf } from "../../kube/exposure.ts";
import type { JsonMap } from "../../kube/json.ts";
import { compare, isEmpty, listAt, mapAt, mapsAt, numberAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { containerPortsOf, protocolOf, servicePortsOf } from "../../kube/ports.ts";
import { isRoute, referencesOf } from "../../kube/references.ts";
import { isSelectedBy } from "../../kube/selector.ts";
import { podOf } from "../../kube/workload.ts";
import { listed } from "../../text/phrases.ts";
import { podsBehind, podsSelectedBy } from "../model/graph.ts";
import { releaseObjects } from "../model/release-objects.ts";
import type { Moment, Scenario } from "../model/scenario.ts";
import { remembered } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Observation, Results } from "../rule.ts";

/** Traffic from one port of a Service to the pods of one workload. */
interface Flow {
  service: KubeObject;
  port: JsonMap;
  workload: KubeObject;
  /** On the pod. */
  number: number;
  policies: KubeObject[];
  /** The rules that admit its port. */
  rules: JsonMap[];
  /** It comes from outside the cluster, or through a route. */
  isRouted: boolean;
  /** Only the release's own pods may send it. */
  isPrivate: boolean;
}

const isPolicy = ({ kind, apiVersion }: KubeObject): boolean =>
  kind === "NetworkPolicy" && apiVersion === "networking.k8s.io/v1";

/** A network plugin's own kind of policy may admit what these do not. */
const isOtherPolicy = (object: KubeObject): boolean => object.kind.endsWith("NetworkPolicy") && !isPolicy(object);

const policies = remembered(({ before, after }) => ({
  before: [...before.values()].filter(isPolicy),
  after: [...after.values()].filter(isPolicy),
}));

function isolates({ body, namespace }: KubeObject, workload: KubeObject): boolean {
  const types = listAt(body, "spec", "policyTypes");
  const coversIngress = types.length === 0 || types.includes("Ingress");
  return (
    coversIngress && namespace === workload.namespace && isSelectedBy(workload, mapAt(body, "spec", "podSelector"))
  );
}

function admits(rule: JsonMap, workload: KubeObject, number: number, protocol: string): boolean {
  const takes = (entry: JsonMap): boolean => {
    const { port } = entry;
    if (protocolOf(entry) !== protocol) return false;
    if (typeof port === "number") return port <= number && number <= (numberAt(entry, "endPort") ?? port);
    if (typeof port !== "string") return true;
    return containerPortsOf(workload).some(
      (own) => compare(own.name, port) !== "different" && compare(own.containerPort, number) !== "different",
    );
  };
  return isEmpty(rule.ports) || mapsAt(rule, "ports").some(takes);
}

function numberOn(workload: KubeObject, port: JsonMap): number | undefined {
  const target = port.targetPort ?? port.port;
  if (typeof target === "number") return target;
  return numberAt(
    containerPortsOf(workload).find(({ name }) => name === target),
    "containerPort",
  );
}

function isBackend(routes: KubeObject[], service: KubeObject, { name, port }: JsonMap): boolean {
  return routes
    .flatMap(referencesOf)
    .some(({ targetId, key }) => targetId === service.id && (key === name || key === String(port)));
}

function* flowsOf(scenario: Scenario, moment: Moment, service: KubeObject): Generator<Flow> {
  const routes = releaseObjects(scenario, moment).filter(isRoute);
  // A selector that takes no pod of ours is meant for others, such as a controller in this namespace.
  const namesOwnPods = ({ podSelector, namespaceSelector, ipBlock }: JsonMap): boolean =>
    !namespaceSelector && !ipBlock && podsSelectedBy(scenario, moment, podSelector, service.namespace).length > 0;
  for (const workload of podsBehind(scenario, moment, service)) {
    const pod = podOf(workload);
    if (!pod || pod.spec.hostNetwork === true || workload.kind.endsWith("Job")) continue;
    const own = policies(scenario)[moment].filter((policy) => isolates(policy, workload));
    for (const port of servicePortsOf(service)) {
      const number = numberOn(workload, port);
      if (number === undefined) continue;
      const rules = own
        .flatMap(({ body }) => mapsAt(body, "spec", "ingress"))
        .filter((rule) => admits(rule, workload, number, protocolOf(port)));
      const isRouted = doorOf(service) !== undefined || isBackend(routes, service, port);
      const isPrivate =
        rules.length > 0 && rules.every((rule) => !isEmpty(rule.from) && mapsAt(rule, "from").every(namesOwnPods));
      yield { service, port, workload, number, policies: own, rules, isRouted, isPrivate };
    }
  }
}

const isShut = (flow: Flow): boolean => flow.policies.length > 0 && flow.rules.length === 0;
const isBlocked = (flow: Flow): boolean => isShut(flow) || (flow.isRouted && flow.isPrivate);

function observed(flow: Flow): Observation {
  const { service, port, workload, number } = flow;
  const fault = isShut(flow)
    ? "admits nothing on that port"
    : "admits only pods of that namespace, and no traffic from outside";
  return {
    object: service,
    path: ["spec", "ports", { port: port.port ?? 0, protocol: protocolOf(port) }],
    key: String(number),
    variant: `policy ${workload.id}`,
    severity: "warning",
    statement: ["policy", isShut(flow)],
    message: `${named(service)} sends traffic to port ${number} of ${named(workload)}, where ${listed(flow.policies.map(named))} ${fault}. It works only if a policy outside the release lets it in.`,
    remedy: isShut(flow)
      ? "Admit the pods' own port in the policy."
      : "Admit the ingress controller's namespace, or the clients' addresses.",
  };
}

function* shutPorts(scenario: Scenario, service: KubeObject): Results {
  const flows = [...flowsOf(scenario, "after", service)];
  const old = scenario.before.get(service.id);
  const former = old && flows.some(isBlocked) ? [...flowsOf(scenario, "before", old)] : [];
  for (const flow of flows.filter(isBlocked)) {
    const isSamePort = ({ port }: Flow): boolean => port.port === flow.port.port || (port.name ?? 0) === flow.port.name;
    const was = former.filter(isSamePort);
    // What was blocked already is let in by a policy that we do not see, or is not used.
    if (was.some((it) => isBlocked(it) && (it.isRouted || !flow.isRouted))) continue;
    // A new policy may leave out a Service's side ports on purpose.
    const wasAdmitted = was.some(({ rules }) => rules.length > 0);
    if (flow.isRouted || wasAdmitted || flows.every(isShut)) yield observed(flow);
  }
}

export function* shutOutPorts(scenario: Scenario): Results {
  if (policies(scenario).after.length === 0 || [...scenario.after.values()].some(isOtherPolicy)) return;
  for (const service of releaseObjects(scenario, "after")) {
    if (service.kind === "Service") yield* shutPorts(scenario, service);
  }
}
