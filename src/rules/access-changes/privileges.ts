// Pods that gain power over their node.

import { at, listAt, mapsAt, numberAt, textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { BASELINE_CAPABILITIES, effectiveContext } from "../../kube/pod-security.ts";
import type { Container, Pod } from "../../kube/workload.ts";
import { containerOf, podOf } from "../../kube/workload.ts";
import { code, listed } from "../../text/phrases.ts";
import { releaseObjects } from "../model/release-objects.ts";
import type { Scenario } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Results } from "../rule.ts";

const PRIVILEGED = "a privileged container";
const HOST_NAMESPACES = { hostNetwork: "network", hostPID: "processes", hostIPC: "shared memory" };

function* privilegesOfContainer(pod: Pod, container: Container): Generator<string> {
  const context = effectiveContext(pod, container);
  if (context.privileged === true) yield PRIVILEGED;
  for (const added of listAt(context, "capabilities", "add")) {
    const name = typeof added === "string" ? added.toUpperCase().replace(/^CAP_/, "") : undefined;
    if (name && !BASELINE_CAPABILITIES.includes(name)) yield `the capability ${code(name)}`;
  }
  if (at(context, "seccompProfile", "type") === "Unconfined") yield "a container without seccomp confinement";
  // On the node's network every port is the node's.
  const ports = pod.spec.hostNetwork === true ? [] : mapsAt(container.spec, "ports");
  if (ports.some((port) => numberAt(port, "hostPort"))) yield "a port of the node";
}

/** Each completes "it gains …". */
function privilegesOf(workload: KubeObject): string[] {
  const pod = podOf(workload);
  if (!pod) return [];
  const shared = Object.entries(HOST_NAMESPACES).filter(([field]) => pod.spec[field] === true);
  const folders = mapsAt(pod.spec, "volumes").filter(({ hostPath }) => hostPath);
  return [
    ...shared.map(([, what]) => `the node's ${what}`),
    ...(folders.length > 0 ? ["a `hostPath` volume"] : []),
    ...pod.containers.flatMap((container) => [...privilegesOfContainer(pod, container)]),
  ];
}

/** Undefined where the image decides. */
function runsAsRoot(workload: KubeObject, name: string): boolean | undefined {
  const [pod, container] = [podOf(workload), containerOf(workload, name)];
  if (!pod || !container) return undefined;
  const { runAsUser, runAsNonRoot } = effectiveContext(pod, container);
  // `rollout-stalls` tells of user 0 under `runAsNonRoot`, which never starts.
  if (runAsNonRoot === true) return false;
  return typeof runAsUser === "number" ? runAsUser === 0 : undefined;
}

function* loosened(old: KubeObject, next: KubeObject): Generator<string> {
  const escalates = (container: Container | undefined): unknown =>
    at(container?.spec, "securityContext", "allowPrivilegeEscalation");
  for (const container of podOf(next)?.containers ?? []) {
    const { name } = container;
    const former = containerOf(old, name);
    if (!former) continue;
    const [was, now] = [runsAsRoot(old, name), runsAsRoot(next, name)];
    if (was === false && now === true) yield `root in container ${code(name)}`;
    if (was === false && now === undefined) yield `root in container ${code(name)} if its image asks for that`;
    if (escalates(former) === false && escalates(container) === true)
      yield `privilege escalation in container ${code(name)}`;
  }
}

const imagesOf = (workload: KubeObject): string[] =>
  (podOf(workload)?.containers ?? []).map(({ spec }) => textAt(spec, "image")?.replace(/(:[^:/]+)?(@.*)?$/, "") ?? "");

/** The workload itself as it is deployed, or those of its images that it replaces under a new name. */
function predecessorsOf(scenario: Scenario, workload: KubeObject): KubeObject[] {
  const old = scenario.before.get(workload.id);
  if (old) return [old];
  const images = imagesOf(workload);
  return releaseObjects(scenario, "before").filter(
    (other) => !scenario.rendered.has(other.id) && imagesOf(other).some((image) => images.includes(image)),
  );
}

export function* gainedPrivileges(scenario: Scenario): Results {
  for (const workload of releaseObjects(scenario, "after")) {
    const old = scenario.before.get(workload.id);
    if (old === workload || !podOf(workload)) continue;
    const held = predecessorsOf(scenario, workload).flatMap(privilegesOf);
    const isImplied = (privilege: string): boolean => held.includes(PRIVILEGED) && /capability|seccomp/.test(privilege);
    const gained = privilegesOf(workload).filter((privilege) => !held.includes(privilege) && !isImplied(privilege));
    const all = [...new Set([...gained, ...(old ? loosened(old, workload) : [])])];
    if (all.length === 0) continue;
    yield {
      object: workload,
      variant: "privileges",
      severity: "warning",
      statement: ["privileges", old !== undefined, ...all.map((text) => text.replace(/ in container `.*`/, ""))],
      message: old ? `${named(workload)} gains ${listed(all)}.` : `The new ${named(workload)} has ${listed(all)}.`,
      remedy: "Check that it needs this. If not, keep the former security settings.",
      fingerprint: all.join(),
    };
  }
}
