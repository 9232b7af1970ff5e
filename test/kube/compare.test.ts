import { expect, test } from "vitest";
import { Hidden } from "../../src/kube/hidden.ts";
import { compare } from "../../src/kube/json.ts";

const unknown = Hidden.unknown;

test.each([
  ["a map and an unknown value", { a: 1 }, unknown(), "unknown"],
  ["a list and an unknown value", [1], unknown(), "unknown"],
  ["nothing and an unknown value", undefined, unknown(), "unknown"],
  [
    "nothing and a value that is known to be filled",
    undefined,
    new Hidden(undefined, "secret", { filled: true }),
    "different",
  ],
  ["maps that are equal but for an unknown value", { a: unknown(), b: 1 }, { a: 1, b: 1 }, "unknown"],
  ["maps with an unknown value further down", { a: [{ b: unknown() }] }, { a: [{ b: unknown() }] }, "unknown"],
  ["maps that differ beside an unknown value", { a: unknown(), b: 1 }, { a: 1, b: 2 }, "different"],
  ["equal maps", { a: new Hidden(1, "private") }, { a: 1 }, "same"],
])("%s, either way round", (_, a, b, sameness) => {
  expect([compare(a, b), compare(b, a)]).toEqual([sameness, sameness]);
});
