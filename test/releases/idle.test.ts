import { expect, test } from "vitest";
import { changedStatements, meanTheSame } from "../../src/suspects/idle.ts";
import { LIMITS } from "../support/objects.ts";

test.each([
  ["a comment", "# one\na: 1", "# two\na: 1", true],
  ["a template's action in a comment", "# {{ if .on }}\na: 1", "# {{ if .off }}\na: 1", false],
  ["a version that YAML reads as the same number", "a: 1.1", "a: 1.10", false],
  ["text that is no YAML", "a: [1", "a: [2", false],
])("whether a change to %s is idle", (_, before, after, isIdle) => {
  expect(meanTheSame("a.yaml", [before, after], LIMITS)).toBe(isIdle);
});

test("commands in another order are a change", () => {
  const [apply, remove] = [{ text: "kubectl apply -f a.yaml" }, { text: "kubectl delete -f a.yaml" }];
  expect(changedStatements([remove, apply], [apply, remove])).toEqual([apply, remove]);
  expect(changedStatements([remove, apply], [remove, apply])).toEqual([]);
});
