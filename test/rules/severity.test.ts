// What makes a finding block: its severity, and that this change introduced it.
import { describe, expect, test } from "vitest";
import { judge } from "../support/judge.ts";
import { configMap, definition, deployment, env, FROM_CONFIG, object } from "../support/objects.ts";

const anchor = configMap({ A: "1" }, "anchor");
const reader = (name) => deployment({ envFrom: FROM_CONFIG }, { name });
const volume = object("v1", "PersistentVolume", "disk", {
  spec: { accessModes: ["ReadWriteOnce"], capacity: { storage: "1Gi" }, hostPath: { path: "/data" } },
});

test.each([volume, object("v1", "Namespace", "team"), definition({}), deployment({}, { kind: "StatefulSet" })])(
  "deleting a $kind is an error",
  (gone) => {
    const deletions = judge({ base: [anchor, gone], head: anchor }).of("pending-deletion");
    expect(deletions).toEqual([`introduced error ${gone.metadata.name}`]);
  },
);

test("a ConfigMap under a new hash is a mere replacement only with all its keys", () => {
  const renamedWith = (data) =>
    judge({ base: configMap({ A: "1", B: "1" }, "c-1a2b"), head: configMap(data, "c-3c4d") }).loud;
  expect(renamedWith({ A: "1", B: "2", C: "1" })).toEqual([]);
  expect(renamedWith({ A: "1" })).toEqual(["warning pending-deletion"]);
});

describe("a finding that base has too is introduced", () => {
  test("once it is more severe", () => {
    const sides = { stored: [anchor, configMap({ K: "1" })], base: anchor, head: [anchor, reader("web")] };
    expect(judge(sides).of("pending-deletion")).toEqual(["introduced error web-config"]);
  });

  test("once it harms more", () => {
    const base = [reader("web")];
    const sides = { stored: [configMap({ K: "1" }), ...base], base, head: [...base, reader("worker")] };
    expect(judge(sides).of("pending-deletion")).toEqual(["introduced error web-config"]);
  });

  test("once it is about another value", () => {
    const shadowing = (value) => [configMap({ K: value }), deployment({ envFrom: FROM_CONFIG, env: env({ K: "1" }) })];
    const originWith = (value) => judge({ base: shadowing("2"), head: shadowing(value) }).of("env-shadow")[0];
    expect([originWith("2"), originWith("3")]).toEqual(["existing error K", "introduced error K"]);
  });
});

const binding = (kind) => (role) =>
  object("rbac.authorization.k8s.io/v1", kind, "web", {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
  });
const frozen = (field) => (value) => object("v1", "ConfigMap", "web", { immutable: true, [field]: { A: value } });

test.each([
  ["a RoleBinding's role", binding("RoleBinding")],
  ["a ClusterRoleBinding's role", binding("ClusterRoleBinding")],
  ["an immutable ConfigMap's data", frozen("data")],
  ["an immutable ConfigMap's binary data", frozen("binaryData")],
])("changing %s is an error", (_, objectWith) => {
  expect(judge({ base: objectWith("view"), head: objectWith("edit") }).loud).toEqual(["error upgrade-fails"]);
});
