import { deployment, object } from "./objects.ts";

const RBAC = "rbac.authorization.k8s.io";

export const account = (name = "web", rest = {}) => object("v1", "ServiceAccount", name, rest);
export const rule = (resource, verb = "list", more = {}) => ({
  apiGroups: [""],
  resources: [resource],
  verbs: [verb],
  ...more,
});
export const role = (rules = [rule("pods")], kind = "Role", name = "web") =>
  object(`${RBAC}/v1`, kind, name, { rules });
export const runningAs = (serviceAccountName, pod = {}, name = "web") =>
  deployment({}, { name, pod: { serviceAccountName, ...pod } });

export function binding({
  subject = "web",
  namespace = "shop",
  roleKind = "Role",
  roleName = "web",
  kind = "RoleBinding",
} = {}) {
  return object(`${RBAC}/v1`, kind, "web", {
    roleRef: { apiGroup: RBAC, kind: roleKind, name: roleName },
    subjects: [{ kind: "ServiceAccount", name: subject, namespace }],
  });
}
