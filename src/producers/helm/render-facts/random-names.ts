// Finds references that two renders both leave unmet, each with other names.

import type { Maybe } from "../../../kube/json.ts";
import { at, groupBy, mapAt, mapsAt } from "../../../kube/json.ts";
import { oncePer } from "../../../kube/memo.ts";
import type { KubeObject, ObjectRef } from "../../../kube/object.ts";
import { containerPortsOf, servicePortsOf } from "../../../kube/ports.ts";
import { isBinding, subjectsOf } from "../../../kube/rbac.ts";
import { isRoute, referencesOf } from "../../../kube/references.ts";
import { mayHaveLabels, podLabelsOf, selectorOf } from "../../../kube/selector.ts";
import { podOf } from "../../../kube/workload.ts";
import type { Rendering } from "../../../render/render.ts";
import { PROBE_KEY, PROBE_VALUE } from "../../../render/template-source.ts";
import type { RandomName } from "../../../rules/model/render-facts.ts";
import { twinsOf, withNameAndBody } from "../../as-deployed/twins.ts";
import { generatedName } from "../unstable-fields.ts";

/** A name, and those among which it must be. */
interface Link extends Omit<RandomName, "object"> {
  wanted: Maybe;
  offered: Maybe[];
}

const PROBES = ["startupProbe", "readinessProbe", "livenessProbe"];

const placeOf = ({ kind, namespace }: ObjectRef): string => `${kind} ${namespace}`;
const byKind = oncePer((all: KubeObject[]) => groupBy(all, placeOf));

function* linksToObjects(object: KubeObject, all: KubeObject[]): Generator<Link> {
  const subjects = isBinding(object) ? subjectsOf(object) : [];
  const references = [
    ...referencesOf(object).filter(({ required }) => required),
    ...subjects.map((target) => ({ target, path: ["subjects"], key: undefined })),
  ];
  const harms = isRoute(object) ? "route" : "reference";
  for (const { target, path, key } of references) {
    const kin = byKind(all).get(placeOf(target)) ?? [];
    // A step into a list may be random too, and the path is part of a finding's id.
    const steady = path.filter((step) => typeof step === "string");
    yield { harms, path: steady, what: `a ${target.kind}`, wanted: target.name, offered: kin.map(({ name }) => name) };
    const service = harms === "route" ? kin.find(({ name }) => name === target.name) : undefined;
    const ports = service ? servicePortsOf(service).flatMap(({ name, port }) => [name, String(port)]) : [];
    yield { harms, path: steady, what: "a port", wanted: service && key, offered: ports };
  }
}

function* linksOfService(service: KubeObject, all: KubeObject[]): Generator<Link> {
  if (service.kind !== "Service") return;
  const selector = selectorOf(service);
  const workloads = all.filter((it) => podOf(it) && it.namespace === service.namespace);
  for (const [label, wanted] of Object.entries(selector)) {
    const offered = workloads.map((workload) => podLabelsOf(workload)[label]);
    yield { harms: "route", path: ["spec", "selector"], what: "a label", wanted, offered };
  }
  const ports = workloads.filter((it) => mayHaveLabels(it, selector)).flatMap(containerPortsOf);
  for (const { targetPort } of servicePortsOf(service)) {
    yield {
      harms: "route",
      path: ["spec", "ports"],
      what: "a port",
      wanted: targetPort,
      offered: ports.map(({ name }) => name),
    };
  }
}

function* linksWithinPod(workload: KubeObject): Generator<Link> {
  const pod = podOf(workload);
  if (!pod) return;
  for (const [label, wanted] of Object.entries(mapAt(workload.body, "spec", "selector", "matchLabels"))) {
    yield {
      harms: "upgrade",
      path: ["spec", "selector"],
      what: "a label",
      wanted,
      offered: [podLabelsOf(workload)[label]],
    };
  }
  const volumes = [
    ...mapsAt(pod.spec, "volumes").map(({ name }) => name),
    ...mapsAt(workload.body, "spec", "volumeClaimTemplates").map((claim) => at(claim, "metadata", "name")),
  ];
  const path = [...pod.templatePath, "spec", "containers"];
  for (const { spec } of pod.containers) {
    for (const { name } of mapsAt(spec, "volumeMounts"))
      yield { harms: "upgrade", path, what: "a volume", wanted: name, offered: volumes };
    const offered = mapsAt(spec, "ports").map(({ name }) => name);
    for (const probe of PROBES) {
      const wanted = at(spec, probe, "httpGet", "port") ?? at(spec, probe, "tcpSocket", "port");
      yield { harms: "route", path, what: "a port", wanted, offered };
    }
  }
}

const linksOf = (object: KubeObject, all: KubeObject[]): Link[] => [
  ...linksToObjects(object, all),
  ...linksOfService(object, all),
  ...linksWithinPod(object),
];

const isUnmet = ({ wanted, offered }: Link): boolean => typeof wanted === "string" && !offered.includes(wanted);
const isLookedUp = (name: Maybe): boolean =>
  [PROBE_KEY, PROBE_VALUE].some((probe) => String(name).toLowerCase().includes(probe.toLowerCase()));

function isDrawnApart(first: Link, second: Link): boolean {
  if (!isUnmet(first) || !isUnmet(second) || [second.wanted, ...second.offered].some(isLookedUp)) return false;
  const drawn = first.offered.filter((name) => typeof name === "string" && !second.offered.includes(name));
  // A random name is nobody's outside the release. A fixed one may be, unless it is a port's or a volume's.
  const isLocal = first.what === "a port" || first.harms === "upgrade";
  return first.wanted === second.wanted ? isLocal && drawn.length > 0 : isLocal || drawn.length > 0;
}

export function findRandomNames({ objects, probe }: Rendering): RandomName[] {
  if (!probe || probe === objects) return [];
  const twins = twinsOf(objects, probe);
  return objects.flatMap((object) => {
    const twin = twins.get(object);
    const links = linksOf(object, objects);
    const others = twin && links.some(isUnmet) ? linksOf(twin, probe) : [];
    if (!twin || others.length !== links.length) return [];
    const name = twin.name === object.name ? object.name : generatedName(object.name, twin.name, { role: "next" });
    return links
      .filter((link, index) => isDrawnApart(link, others[index] ?? link))
      .map(({ harms, path, what }) => ({ object: withNameAndBody(object, name, object.body), harms, path, what }));
  });
}
