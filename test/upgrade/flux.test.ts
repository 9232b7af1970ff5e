import { expect, test } from "vitest";
import { indexById } from "../../src/kube/object.ts";
import { PLAIN_UPGRADE } from "../../src/model/options.ts";
import { Predictor } from "../../src/upgrade/predict.ts";
import { written } from "../support/judge.ts";
import { configMap, read } from "../support/objects.ts";

/** Upgrades a ConfigMap to which `manager` has added a key. */
function upgrade(deployed, { manager = "kubectl-edit", annotations = {} } = {}) {
  const of = (data) => configMap(data, "web", { metadata: { annotations } });
  const live = written(of({ A: "1", BY_HAND: "1" }), manager, ["data", "BY_HAND"]);
  const { after, refusals } = new Predictor({
    release: { name: "web", namespace: "shop" },
    stored: indexById(read([of({ A: "1" })])),
    storedHooks: [],
    live: indexById(read([live])),
    ...deployed,
  }).predict(read([of({ A: "2" })], "repository"));
  return { keys: [...after.values()].flatMap(({ body }) => Object.keys(body.data)), refusals };
}

test.each([
  [{}, ["A"]],
  [{ manager: "an-operator" }, ["A", "BY_HAND"]],
  [{ annotations: { "kustomize.toolkit.fluxcd.io/ssa": "Merge" } }, ["A", "BY_HAND"]],
])("a Kustomization removes only what kubectl added: %j leaves %j", (edit, keys) => {
  expect(upgrade({ deployer: "flux-kustomize", apply: "server-force" }, edit).keys).toEqual(keys);
});

test.each([
  ["client", ["A"]],
  ["server-force", ["A", "BY_HAND"]],
])("a HelmRelease's force, applied as %s, leaves %j", (apply, keys) => {
  expect(upgrade({ deployer: "flux", apply, options: { ...PLAIN_UPGRADE, replaces: true } }).keys).toEqual(keys);
});

test("a pending revision stops Helm, and not Flux", () => {
  const reasonsFor = (deployer) =>
    upgrade({ deployer, apply: "client", status: "pending-upgrade" }).refusals.map(({ reason }) => reason);
  expect([reasonsFor("helm"), reasonsFor("flux")]).toEqual([["pending"], []]);
});
