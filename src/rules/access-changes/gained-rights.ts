// Rights in the API that amount to control of a namespace or the cluster. Other new rights are everyday work.

import type { JsonMap } from "../../kube/json.ts";
import { isEmpty, listAt, mapsAt } from "../../kube/json.ts";
import type { KubeObject, ObjectRef } from "../../kube/object.ts";
import { idOf } from "../../kube/object.ts";
import { isBinding, roleOf, subjectsOf } from "../../kube/rbac.ts";
import { code, listed } from "../../text/phrases.ts";
import { releaseObjects } from "../model/release-objects.ts";
import type { Moment, Scenario } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Results } from "../rule.ts";

const RBAC = "rbac.authorization.k8s.io";
const EVERYTHING = "do anything";

/** Each `title` completes "it may …". */
const POWERS = [
  { title: EVERYTHING, group: "*", resources: ["*"], verbs: ["*"] },
  { title: "read every Secret", group: "", resources: ["secrets"], verbs: ["get", "list", "watch"] },
  { title: "run commands in any pod", group: "", resources: ["pods/exec"], verbs: ["create"] },
  { title: "act as any account", group: "", resources: ["users", "groups", "serviceaccounts"], verbs: ["impersonate"] },
  { title: "grant any right", group: RBAC, resources: ["roles", "clusterroles"], verbs: ["bind", "escalate"] },
];

const EDITOR = ["read every Secret", "run commands in any pod", "act as any account"];
const BUILT_IN_ROLES = new Map([
  ["cluster-admin", POWERS.map(({ title }) => title)],
  ["admin", EDITOR],
  ["edit", EDITOR],
]);

function powersIn(rule: JsonMap): string[] {
  if (!isEmpty(rule.resourceNames)) return [];
  const names = (field: string, wanted: string[]): boolean =>
    listAt(rule, field).some((name) => name === "*" || wanted.some((it) => it === name));
  return POWERS.filter(
    ({ group, resources, verbs }) =>
      names("apiGroups", [group]) && names("resources", resources) && names("verbs", verbs),
  ).map(({ title }) => title);
}

interface Grant {
  binding: KubeObject;
  role: ObjectRef;
  subject: ObjectRef;
  powers: string[];
}

function grantsAt(scenario: Scenario, moment: Moment): Grant[] {
  return releaseObjects(scenario, moment)
    .filter(isBinding)
    .flatMap((binding) => {
      const role = roleOf(binding);
      if (!role) return [];
      const known = scenario[moment].get(idOf(role));
      const builtIn = role.kind === "ClusterRole" ? BUILT_IN_ROLES.get(role.name) : undefined;
      const powers = builtIn ?? mapsAt(known?.body, "rules").flatMap(powersIn);
      return powers.length > 0 ? subjectsOf(binding).map((subject) => ({ binding, role, subject, powers })) : [];
    });
}

export function* gainedRights(scenario: Scenario): Results {
  const [former, grants] = [grantsAt(scenario, "before"), grantsAt(scenario, "after")];
  const stillGranted = new Set(grants.map(({ subject }) => idOf(subject)));
  for (const { binding, role, subject, powers } of grants) {
    // An account that is renamed inherits what it had.
    const isSame = (old: ObjectRef): boolean =>
      idOf(old) === idOf(subject) ||
      (old.kind === "ServiceAccount" && old.kind === subject.kind && !stillGranted.has(idOf(old)));
    const held = former
      .filter((old) => isSame(old.subject) && [binding.namespace, ""].includes(old.binding.namespace))
      .flatMap((old) => old.powers);
    const fresh = [...new Set(powers)].filter((power) => !held.includes(power));
    const gained = fresh.includes(EVERYTHING) ? [EVERYTHING] : fresh;
    if (gained.length === 0) continue;
    const scope = binding.namespace ? `in ${code(binding.namespace)}` : "in the whole cluster";
    yield {
      object: binding,
      key: subject.name,
      variant: idOf(subject),
      severity: "warning",
      statement: ["rights", binding.namespace === "", ...gained],
      message: `${named(subject)} gains the right to ${listed(gained)} ${scope}, through ${named(role)}.`,
      remedy: "Check that it needs this. If not, narrow the role, or switch off the feature that brings it.",
      fingerprint: gained.join(),
    };
  }
}
