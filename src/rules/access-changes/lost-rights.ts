// Pods that lose the API, while the release still holds the roles that were meant for them.

import { at, isEmpty, mapsAt } from "../../kube/json.ts";
import type { KubeObject, ObjectRef } from "../../kube/object.ts";
import { idOf } from "../../kube/object.ts";
import { accountOf, isBinding, mayBind, roleOf } from "../../kube/rbac.ts";
import { podOf } from "../../kube/workload.ts";
import { listed } from "../../text/phrases.ts";
import { releaseObjects } from "../model/release-objects.ts";
import type { Moment, Scenario } from "../model/scenario.ts";
import { ownObjects, remembered } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Observation, Results } from "../rule.ts";

const bindings = remembered((scenario) => ({
  before: releaseObjects(scenario, "before").filter(isBinding),
  after: ownObjects(scenario).filter(isBinding),
}));

function rolesOf(scenario: Scenario, moment: Moment, workload: KubeObject): ObjectRef[] {
  const account = accountOf(workload);
  const own = bindings(scenario)[moment].filter((binding) => !account || mayBind(binding, account));
  return own.flatMap((binding) => roleOf(binding) ?? []);
}

/** A role that is not known may give anything. One for a security policy is used by admission, without a token. */
function givesApiRights(scenario: Scenario, moment: Moment, ref: ObjectRef): boolean {
  const role = scenario[moment].get(idOf(ref));
  if (!role) return !/psp|scc|podsecurity/i.test(ref.name);
  const isForAdmission = (verbs: unknown): boolean => Array.isArray(verbs) && verbs.every((verb) => verb === "use");
  return !isEmpty(role.body.aggregationRule) || mapsAt(role.body, "rules").some(({ verbs }) => !isForAdmission(verbs));
}

/** Undefined where the account decides, and was not read. */
function hasToken(scenario: Scenario, moment: Moment, workload: KubeObject): boolean | undefined {
  const spec = podOf(workload)?.spec;
  const sources = mapsAt(spec, "volumes").flatMap((volume) => mapsAt(volume, "projected", "sources"));
  // A token for another audience is of no use at the API.
  if (sources.some(({ serviceAccountToken: token }) => token && !at(token, "audience"))) return true;
  const mounts = podOf(workload)?.containers.flatMap((container) => mapsAt(container.spec, "volumeMounts")) ?? [];
  if (mounts.some(({ mountPath }) => /secrets\/kubernetes\.io\/serviceaccount/.test(String(mountPath)))) return true;
  const account = accountOf(workload);
  const stated =
    at(spec, "automountServiceAccountToken") ??
    at(account && scenario[moment].get(idOf(account))?.body, "automountServiceAccountToken") ??
    true;
  return typeof stated === "boolean" ? stated : undefined;
}

function usersOf(scenario: Scenario, role: ObjectRef): KubeObject[] {
  const hasRole = (workload: KubeObject): boolean =>
    rolesOf(scenario, "after", workload).some((it) => idOf(it) === idOf(role));
  return ownObjects(scenario).filter((it) => podOf(it) && hasToken(scenario, "after", it) !== false && hasRole(it));
}

function lostToken(scenario: Scenario, workload: KubeObject, roles: ObjectRef[]): Observation | undefined {
  // Where an account is shared, the role may be meant for a workload that keeps its token. A Job only borrows it.
  const isInUse = (role: ObjectRef): boolean => usersOf(scenario, role).some(({ kind }) => kind !== "Job");
  const idle = roles.filter((role) => givesApiRights(scenario, "after", role) && !isInUse(role));
  if (idle.length === 0) return undefined;
  return {
    object: workload,
    path: [...(podOf(workload)?.templatePath ?? []), "spec", "automountServiceAccountToken"],
    severity: "warning",
    statement: ["token"],
    message: `The pods of ${named(workload)} no longer get their account's token, so they lose the API, though the account is still bound to ${listed(idle.map(named))}.`,
    remedy: "Set `automountServiceAccountToken: true` for them, or remove the binding if they need no API.",
  };
}

function lostRoles(scenario: Scenario, old: KubeObject, workload: KubeObject): Observation | undefined {
  const kept = rolesOf(scenario, "after", workload);
  const isStillMeant = (role: ObjectRef): boolean =>
    scenario.rendered.has(idOf(role)) || bindings(scenario).after.some((it) => idOf(roleOf(it) ?? it) === idOf(role));
  const lost = rolesOf(scenario, "before", old).filter((role) => {
    if (!givesApiRights(scenario, "before", role)) return false;
    const isKept = kept.some((it) => idOf(it) === idOf(role));
    // Rules that move to another role are no loss.
    if (isKept) return !kept.some((it) => givesApiRights(scenario, "after", it));
    return isStillMeant(role) && usersOf(scenario, role).length === 0;
  });
  if (lost.length === 0) return undefined;
  const isEmptied = lost.every((role) => kept.some((it) => idOf(it) === idOf(role)));
  const roles = listed(lost.map(named));
  return {
    object: workload,
    variant: "roles",
    severity: "warning",
    statement: ["roles", isEmptied],
    message: isEmptied
      ? `The pods of ${named(workload)} lose their rights: ${roles} is still bound to their account, and has no rules left.`
      : `The pods of ${named(workload)} lose the rights of ${roles}, which stays in the release and is no longer bound to their account.`,
    remedy: "Give their account the role again, or remove the role if they do not need it.",
  };
}

export function* lostRights(scenario: Scenario): Results {
  if (bindings(scenario).before.length === 0) return;
  for (const workload of releaseObjects(scenario, "after")) {
    const old = scenario.before.get(workload.id);
    if (!old || !podOf(workload) || !accountOf(old) || hasToken(scenario, "before", old) !== true) continue;
    const observation =
      hasToken(scenario, "after", workload) === false
        ? lostToken(scenario, workload, rolesOf(scenario, "after", workload))
        : lostRoles(scenario, old, workload);
    if (observation) yield observation;
  }
}
