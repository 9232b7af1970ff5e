import { describe, expect, test } from "vitest";
import { judge } from "../support/judge.ts";
import { claim, configMap, deployment, job, object } from "../support/objects.ts";

const annotated = (stated, annotations) => ({ ...stated, metadata: { ...stated.metadata, annotations } });
const withOptions = (options, stated) => annotated(stated, { "argocd.argoproj.io/sync-options": options });
const ARGOCD = { refusesEmpty: false, refusesForcedServerApply: true, appliesOnlyChanged: false };
const synced = (base, head, options = {}) =>
  judge({
    base: [configMap({}), base],
    head: [configMap({}), ...[head].flat()],
    apply: options.apply === "server" ? "server-force" : "client",
    release: { deployer: "argocd", options: { argocd: ARGOCD, ...options } },
  });
const FAILS = ["error upgrade-fails"];
const LOSES = ["error pending-deletion"];
const [OLD_JOB, NEW_JOB] = ["a:1", "a:2"].map((image) => job("migrate", { image }));
const SMALLER = claim({}, "500Mi");

test.each([
  ["Force=true", "a Job", OLD_JOB, NEW_JOB, []],
  ["Force=true", "a claim that can be patched", claim(), claim(), []],
  ["Force=true", "a claim that cannot", claim(), SMALLER, LOSES],
  ["Force=true,ServerSideApply=true", "a claim", claim(), claim(), FAILS],
  ["Replace=true", "a Job", OLD_JOB, OLD_JOB, FAILS],
  ["Force=true,Replace=true", "a Job", OLD_JOB, NEW_JOB, []],
  ["Force=true,Replace=true", "a claim", claim(), claim(), LOSES],
])("%s on %s", (options, _, base, head, expected) => {
  expect(synced(base, withOptions(options, head)).loud).toEqual(expected);
});

test("the sync that takes `Force=true` out still obeys it", () => {
  expect(synced(withOptions("Force=true", claim()), SMALLER).loud).toEqual(LOSES);
});

test("a sync of only what differs spares an unchanged claim", () => {
  const forced = withOptions("Force=true,Replace=true", claim());
  expect(synced(forced, forced).of("pending-deletion")).toEqual(["existing error data"]);
  expect(synced(forced, forced, { argocd: { ...ARGOCD, appliesOnlyChanged: true } }).of("pending-deletion")).toEqual(
    [],
  );
});

test("a binding gets another role client-side, and not server-side", () => {
  const binding = (name) =>
    object("rbac.authorization.k8s.io/v1", "RoleBinding", "web", {
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
    });
  expect(synced(binding("view"), binding("other")).of("upgrade-fails")).toEqual([]);
  expect(synced(binding("view"), binding("other"), { apply: "server" }).of("upgrade-fails")).toEqual([
    "introduced error web",
  ]);
});

test("an object that becomes a `Skip` hook is not pruned", () => {
  expect(synced(claim(), annotated(claim(), { "argocd.argoproj.io/hook": "Skip" })).loud).toEqual([]);
});

test("of an object that is there twice, only the last counts", () => {
  expect(synced(claim(), [SMALLER, claim()]).loud).toEqual([]);
});

test.each([
  ["HookFailed", ["introduced warning migrate"]],
  ["HookSucceeded", []],
  ["", []],
])("a changed Job that is a hook with the policy %j finds %j", (policy, expected) => {
  const hook = (stated) =>
    annotated(stated, { "argocd.argoproj.io/hook": "PreSync", "argocd.argoproj.io/hook-delete-policy": policy });
  expect(synced(hook(OLD_JOB), hook(NEW_JOB)).of("upgrade-fails")).toEqual(expected);
});

describe("an automated sync", () => {
  const argocd = { ...ARGOCD, isAutomated: true };
  const ignoredDifferences = [{ group: "apps", kind: "Deployment", paths: [["spec", "replicas"]], managers: [] }];
  const scaled = (replicas) => ({ ...deployment(), spec: { ...deployment().spec, replicas } });
  const hook = (stated) => annotated(stated, { "argocd.argoproj.io/hook": "PreSync" });
  const other = configMap({}, "other");

  test("does not start for a hook alone", () => {
    expect(synced(hook(OLD_JOB), hook(NEW_JOB), { argocd }).of("not-deployed")).toEqual(["introduced notice migrate"]);
    expect(synced(hook(OLD_JOB), [hook(NEW_JOB), other], { argocd }).of("not-deployed")).toEqual([]);
  });

  test.each([
    [[], false, 1],
    [[other], false, 0],
    [[other], true, 1],
  ])(
    "deploys an ignored field only with another change, and unless it is respected (%#)",
    (more, keepsIgnored, held) => {
      const result = synced(scaled(1), [scaled(3), ...more], { argocd, ignoredDifferences, keepsIgnored });
      expect(result.of("not-deployed")).toHaveLength(held);
    },
  );
});
