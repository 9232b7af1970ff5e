import { isLeaf, mapAt, textAt } from "../../kube/json.ts";
import type { Mask } from "../../kube/mask.ts";
import type { KubeObject } from "../../kube/object.ts";
import { parsePath, select } from "../../kube/path.ts";
import { dataOf, holdsKeys } from "../../kube/references.ts";
import { podOf } from "../../kube/workload.ts";
import { listed } from "../../text/phrases.ts";

// What a reviewer wants to know of an object that is new or gone.

const FACTS: [label: string, path: string][] = [
  ["replicas", "spec.replicas"],
  ["schedule", "spec.schedule"],
  ["type", "spec.type"],
  ["ports", "spec.ports[*].port"],
  ["hosts", "spec.rules[*].host"],
  ["hosts", "spec.hostnames[*]"],
  ["storage", "spec.resources.requests.storage"],
  ["storage", "spec.volumeClaimTemplates[*].spec.resources.requests.storage"],
  ["target", "spec.scaleTargetRef.name"],
  ["minReplicas", "spec.minReplicas"],
  ["maxReplicas", "spec.maxReplicas"],
  ["minAvailable", "spec.minAvailable"],
  ["maxUnavailable", "spec.maxUnavailable"],
  ["role", "roleRef.name"],
  ["subjects", "subjects[*].name"],
  ["resources", "rules[*].resources[*]"],
  ["verbs", "rules[*].verbs[*]"],
];

export function briefOf(object: KubeObject, mask: Mask): string {
  const valuesAt = (path: string): string[] =>
    [...select(object.body, object.shape, parsePath(path) ?? [])].flatMap(({ value }) =>
      isLeaf(value) ? String(mask(value)) : [],
    );
  const facts: [string, string[]][] = [
    ["image", podOf(object)?.containers.flatMap(({ spec }) => textAt(spec, "image") ?? []) ?? []],
    ["keys", holdsKeys(object) ? Object.keys(dataOf(object)) : []],
    ...FACTS.map(([label, path]): [string, string[]] => [label, valuesAt(path)]),
  ];
  const stated = facts.filter(([, values]) => values.length > 0);
  const fields = Object.keys(mapAt(object.body, "spec"));
  if (stated.length === 0) return fields.length > 0 ? `sets ${listed(fields, 6)}` : "";
  return stated.map(([label, values]) => `${label}: ${listed(values, 6)}`).join("; ");
}
