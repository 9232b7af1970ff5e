// Bindings that name an account or a Role which will not exist. The API server accepts both.

import type { KubeObject, ObjectRef } from "../../kube/object.ts";
import { idOf } from "../../kube/object.ts";
import { accountOf, isBinding, mayBind, roleOf, subjectsOf } from "../../kube/rbac.ts";
import { code, listed, sentences } from "../../text/phrases.ts";
import type { Observation, Results } from "../rule.ts";
import { ownWorkloads } from "./graph.ts";
import { isOperated } from "./makers.ts";
import { releaseObjects } from "./release-objects.ts";
import type { Scenario } from "./scenario.ts";
import { ownObjects } from "./scenario.ts";
import { named } from "./wording.ts";

const exists = ({ after, hooks, uncertain }: Scenario, id: string): boolean =>
  after.has(id) || uncertain.has(id) || hooks.some((hook) => hook.id === id);

/** Workloads that ran as the account, and go on as one that the binding does not name. */
function strandedBy(scenario: Scenario, binding: KubeObject, account: ObjectRef): KubeObject[] {
  return releaseObjects(scenario, "after").filter((workload) => {
    const old = scenario.before.get(workload.id);
    const [was, now] = [old && accountOf(old), accountOf(workload)];
    const hasRole = (other: KubeObject): boolean =>
      isBinding(other) &&
      idOf(roleOf(other) ?? other) === idOf(roleOf(binding) ?? binding) &&
      !!now &&
      mayBind(other, now);
    return was && now && idOf(was) === idOf(account) && !ownObjects(scenario).some(hasRole);
  });
}

/** An account of the release that runs pods and that nothing binds, of this name or in this namespace. */
function likelyMeant(scenario: Scenario, subject: ObjectRef): ObjectRef | undefined {
  const bindings = ownObjects(scenario).filter(isBinding);
  const accounts = ownWorkloads(scenario).flatMap(({ workload }) => accountOf(workload) ?? []);
  return accounts.find(
    (own) =>
      scenario.rendered.has(idOf(own)) &&
      (own.name === subject.name || own.namespace === subject.namespace) &&
      !bindings.some((binding) => mayBind(binding, own)),
  );
}

function missingAccount(scenario: Scenario, binding: KubeObject, account: ObjectRef): Observation | undefined {
  const id = idOf(account);
  if (account.name === "default" || exists(scenario, id)) return undefined;
  // Pods that name a missing account have a finding of their own.
  if (ownWorkloads(scenario).some(({ workload }) => idOf(accountOf(workload) ?? workload) === id)) return undefined;
  const isDeleted = scenario.before.has(id);
  const old = scenario.before.get(binding.id);
  const isNewSubject = !old || !mayBind(old, account);
  const mayBeMade = ownObjects(scenario).some(isOperated);
  const meant = isNewSubject && !mayBeMade ? likelyMeant(scenario, account) : undefined;
  if (!isDeleted && !meant) return undefined;
  const stranded = isDeleted ? strandedBy(scenario, binding, account) : [];
  return {
    object: binding,
    path: ["subjects"],
    key: account.name,
    variant: id,
    severity: stranded.length > 0 ? "error" : "warning",
    statement: ["subject", isDeleted, stranded.length > 0],
    message: sentences(
      `${named(binding)} names ${named(account)} in ${code(account.namespace)}, which ${isDeleted ? "the upgrade deletes" : "the release does not make"}.`,
      stranded.length > 0 && `The pods of ${listed(stranded.map(named))} go on as another account, without its rights.`,
      meant && `Nothing binds the release's own ${named(meant)} in ${code(meant.namespace)}.`,
    ),
    remedy: "Make the binding name the account that the pods run as.",
  };
}

/** `pending-deletion` tells of a Role that is deleted. A ClusterRole is often one of the cluster's own. */
function missingRole(scenario: Scenario, binding: KubeObject): Observation | undefined {
  const role = roleOf(binding);
  const isNew = !scenario.before.has(binding.id);
  if (role?.kind !== "Role" || !isNew || exists(scenario, idOf(role)) || scenario.before.has(idOf(role)))
    return undefined;
  const objects = ownObjects(scenario);
  const bound = new Set(objects.filter(isBinding).map((it) => idOf(roleOf(it) ?? it)));
  const unbound = objects.find((it) => it.kind === "Role" && it.namespace === role.namespace && !bound.has(it.id));
  if (!unbound) return undefined;
  return {
    object: binding,
    path: ["roleRef"],
    key: role.name,
    severity: "warning",
    statement: ["role"],
    message: `${named(binding)} names ${named(role)}, which the release does not make. Nothing binds its own ${named(unbound)}.`,
    remedy: "Correct the name in `roleRef`.",
  };
}

export function* danglingBindings(scenario: Scenario): Results {
  for (const binding of ownObjects(scenario).filter(isBinding)) {
    const accounts = subjectsOf(binding).filter(({ kind }) => kind === "ServiceAccount");
    const results = [
      ...accounts.map((account) => missingAccount(scenario, binding, account)),
      missingRole(scenario, binding),
    ];
    yield* results.flatMap((result) => result ?? []);
  }
}
