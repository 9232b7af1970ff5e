import { expect, test } from "vitest";
import { check, WEB } from "../support/check.ts";
import { judge, written } from "../support/judge.ts";
import { chart, claim, deployment, FROM_SECRET, job, manifest, object, podTemplate } from "../support/objects.ts";
import { temporaryFile } from "../support/repository.ts";

const statefulSet = (spec = {}, pod = {}) =>
  object("apps/v1", "StatefulSet", "db", {
    spec: { selector: { matchLabels: { app: "web" } }, template: podTemplate({}, pod), ...spec },
  });

test.each(["client", "server"])("a zero value that the server adds is no change under %s apply", (apply) => {
  const sides = { base: [statefulSet()], live: [statefulSet({ serviceName: "" })], apply };
  expect(judge({ ...sides, head: [statefulSet({ replicas: 2 })] }).of("upgrade-fails")).toEqual([]);
  expect(judge({ ...sides, head: [statefulSet({ serviceName: "db" })] }).of("upgrade-fails")).toEqual([
    "introduced error db",
  ]);
});

test("a volume that a claim template overrides needs no claim", () => {
  const pod = { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] };
  const messagesWith = (spec) =>
    judge({ base: [statefulSet(spec, pod), claim()], head: [statefulSet(spec, pod)] }).messages("pending-deletion");
  expect(messagesWith({})).toContain("still required");
  expect(messagesWith({ volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim().spec }] })).not.toContain(
    "still required",
  );
});

test.each([
  [{ aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: "b" } }] } }, []],
  [{}, ["existing warning reader"]],
])("the rules of a ClusterRole with %j are a hand edit only if nothing aggregates them", (fields, found) => {
  const role = (verb) =>
    object("rbac.authorization.k8s.io/v1", "ClusterRole", "reader", {
      ...fields,
      rules: [{ apiGroups: [""], resources: ["pods"], verbs: [verb] }],
    });
  const live = [written(role("list"), "clusterrole-aggregation-controller", ["rules"])];
  expect(judge({ base: [role("get")], live }).of("hand-edit-reverted")).toEqual(found);
});

test.each([
  ["create", []],
  ["get", ["error missing-reference web-secrets"]],
])("a missing Secret beside a hook that may %s Secrets finds %j", async (verb, found) => {
  const asHook = (it) => ({ ...it, metadata: { ...it.metadata, annotations: { "helm.sh/hook": "pre-upgrade" } } });
  const role = object("rbac.authorization.k8s.io/v1", "Role", "init", {
    rules: [{ apiGroups: [""], resources: ["secrets"], verbs: [verb] }],
  });
  const head = chart([deployment({ envFrom: FROM_SECRET }), asHook(role), asHook(job("init"))]);
  const stored = manifest(deployment());
  const result = await check(chart([deployment()]), head, [...WEB, "--live", temporaryFile(stored)], { stored });
  expect(result.introduced).toEqual(found);
});
