import { expect, test } from "vitest";
import { requireOnlyLoopback } from "../oracle/installation.ts";
import { missesOf } from "./compare.ts";

const object = (kind, uid, fields) => ({
  apiVersion: "v1",
  kind,
  metadata: { name: "web", namespace: "shop", uid },
  ...fields,
});
const recorded = (before, after, outcome = "succeeds") => ({ outcome, errors: ["no"], before, after });
const reported = (effects, findings = []) => ({ releases: [{ effects }], findings, errors: [] });

test("a claim with a new UID is a loss, though it looks the same", () => {
  const recording = recorded([object("PersistentVolumeClaim", "1")], [object("PersistentVolumeClaim", "2")]);
  expect(missesOf(recording, reported({}))).toEqual([
    "claim lost unforeseen: PersistentVolumeClaim/web",
    "recreated, but not predicted: PersistentVolumeClaim/web",
  ]);
});

test("a change must be predicted, and nothing else may be", () => {
  const recording = recorded([object("ConfigMap", "1")], [object("ConfigMap", "1", { data: { A: "1" } })]);
  expect(missesOf(recording, reported({ changed: ["ConfigMap/web"] }))).toEqual([]);
  expect(missesOf(recording, reported({ deleted: ["ConfigMap/web"] }))).toEqual([
    "predicted, but not deleted: ConfigMap/web",
    "changed, but not predicted: ConfigMap/web",
  ]);
});

test("the outcome must agree both ways", () => {
  expect(missesOf(recorded([], [], "fails"), reported({}))).toEqual(["fails, but not predicted: no"]);
  expect(missesOf(recorded([], []), reported({ fails: true }))).toEqual(["predicted to fail, but succeeds"]);
});

test("`not-deployed` excuses nothing that did happen", () => {
  const report = reported({}, [{ rule: "not-deployed" }]);
  expect(missesOf(recorded([object("Service", "1")], []), report)).toEqual(["deleted, but not predicted: Service/web"]);
});

test("the recorder refuses a network with a way out", () => {
  const lo = [{ internal: true }];
  expect(() => requireOnlyLoopback({ lo })).not.toThrow();
  expect(() => requireOnlyLoopback({ lo, eth0: [{ internal: false }] })).toThrow("this one has eth0");
});
