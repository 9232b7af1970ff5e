import type { JsonMap } from "./json.ts";
import { at, mapsAt, textAt } from "./json.ts";
import type { KubeObject, ObjectRef } from "./object.ts";
import { referencesOf } from "./references.ts";
import { coreRef, podOf } from "./workload.ts";

export const isBinding = ({ kind, apiVersion }: ObjectRef): boolean =>
  /^(Cluster)?RoleBinding$/.test(kind) && apiVersion.startsWith("rbac.authorization.k8s.io/");

export function roleOf(binding: KubeObject): ObjectRef | undefined {
  return referencesOf(binding).find(({ path }) => path[0] === "roleRef")?.target;
}

/** A user or a group has no namespace. Undefined where a name is not known. */
function subjectRef(subject: JsonMap, binding: KubeObject): ObjectRef | undefined {
  const { kind, name, namespace = binding.namespace } = subject;
  if (typeof kind !== "string" || typeof name !== "string" || typeof (namespace ?? "") !== "string") return undefined;
  return coreRef(kind, name, kind === "ServiceAccount" ? String(namespace || binding.namespace) : "");
}

export function subjectsOf(binding: KubeObject): ObjectRef[] {
  return mapsAt(binding.body, "subjects").flatMap((subject) => subjectRef(subject, binding) ?? []);
}

/** Whether the binding may give its role to this account, by name or through a group. */
export function mayBind(binding: KubeObject, account: ObjectRef): boolean {
  const { name, namespace } = account;
  const names = [
    "system:authenticated",
    "system:serviceaccounts",
    `system:serviceaccounts:${namespace}`,
    `system:serviceaccount:${namespace}:${name}`,
  ];
  return mapsAt(binding.body, "subjects").some((subject) => {
    const ref = subjectRef(subject, binding);
    if (ref?.kind === "ServiceAccount") return ref.name === name && ref.namespace === namespace;
    return !ref || names.includes(ref.name);
  });
}

/** The account that a workload's pods run as. Undefined for any other object, and where the name is not known. */
export function accountOf(workload: KubeObject): ObjectRef | undefined {
  const spec = podOf(workload)?.spec;
  const field = at(spec, "serviceAccountName") ? "serviceAccountName" : "serviceAccount";
  const name = at(spec, field) ? textAt(spec, field) : "default";
  return spec && name ? coreRef("ServiceAccount", name, workload.namespace) : undefined;
}
