// Each fixture is a real upgrade on Kubernetes 1.34.3, with Helm 3.19.0 (client) or 4.2.0 (server).
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { indexById, titleOf } from "../../src/kube/object.ts";
import { Predictor } from "../../src/upgrade/predict.ts";
import { flattenAll, read } from "../support/objects.ts";

const folder = new URL("../fixtures/upgrades/", import.meta.url);
const runs = readdirSync(folder).flatMap((name) => {
  const { runs: recorded, ...sides } = JSON.parse(readFileSync(new URL(name, folder), "utf8"));
  return recorded.map((run) => ({ name, ...sides, ...run }));
});

test.each(runs)("$name, $apply: $outcome", ({ stored, proposed, live, apply, outcome, changed, deleted }) => {
  const deployed = {
    release: { name: "web", namespace: "shop" },
    deployer: "helm",
    apply,
    stored: indexById(read(stored)),
    live: indexById(read(live)),
  };
  const { after, refusals } = new Predictor(deployed).predict(read(proposed));
  expect(refusals.length > 0 ? "fails" : "succeeds").toBe(outcome);
  if (outcome === "fails") return;
  const actual = [...indexById([...read(live), ...read(changed)]).values()].filter(
    (object) => !deleted.includes(titleOf(object)),
  );
  expect(flattenAll(after.values())).toEqual(flattenAll(actual));
});
