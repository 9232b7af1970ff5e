// biome-ignore-all lint/suspicious/noTemplateCurlyInString: HCL has the same syntax
import { expect, test } from "vitest";
import { withNamedStandIns } from "../../src/model/stand-in.ts";
import { evaluate } from "../../src/releases/terraform/hcl/evaluate.ts";
import { callPureFunction } from "../../src/releases/terraform/hcl/functions.ts";
import { HclParser } from "../../src/releases/terraform/hcl/parser.ts";
import { EvaluationError, jsonOf, unknownFrom } from "../../src/releases/terraform/hcl/value.ts";
import { Budget } from "../../src/releases/terraform/limits.ts";
import { EXPRESSIONS } from "./terraform-expressions.ts";

const parser = await HclParser.load();

/** Every name is unknown. */
function resultOf(text) {
  const resolve = (name, steps) => [unknownFrom(name), steps];
  const scope = { budget: new Budget(), names: new Map(), resolve, call: callPureFunction };
  return jsonOf(evaluate(parser.file(`a = ${text}`, "a.tf").attributes.get("a").value, scope));
}

test.each(EXPRESSIONS)("%s", (text, expected) => {
  expect(JSON.parse(resultOf(text))).toEqual(expected);
});

test.each([
  ['"a-${x.y}"', "a-(supplied)"],
  ["merge({a = x}, {b = 1})", { a: "(supplied)", b: 1 }],
  ['format("%s:%d", "a", x)', "a:(supplied)"],
  ['upper("a-${x}")', "(supplied)"],
  ['"a-${x}" == "a-b"', "(supplied)"],
  ['length("a${x}")', "(supplied)"],
  ["merge({a = 1}, x)", "(supplied)"],
  ["[for it in [1, 2] : it if x]", "(supplied)"],
  ["{ (x) = 1 }", "(supplied)"],
  ["false && x", false],
  ['"a%{ if x }b%{ endif }"', "a(supplied)"],
  ["<<E\na: 1\n%{ if x }\nb: 2\n%{ endif }\nE", "(supplied)"],
  ["timestamp()", "(supplied)"],
])("%s is not known in full", (text, expected) => {
  expect(JSON.parse(withNamedStandIns(resultOf(text)))).toEqual(expected);
});

test.each([
  ["x ? 1 : N"],
  ["try(x.y, N)"],
  ['lookup(x, "a", N)'],
  ["coalesce(x, N)"],
  ["[for it in x : it + N]"],
  ['"%{ for it in x }N%{ endfor }"'],
  ['cidrhost("10.0.0.0/8", N)'],
  ["x[*].a[N]"],
])("the unknown of %s changes with what may decide it", (text) => {
  const [one, again, other] = [2, 2, 3].map((number) => resultOf(text.replace("N", number)));
  expect(one).toBe(again);
  expect(one).not.toBe(other);
});

test.each(["{a = 1}.b", "[1][1]", '"a${null}"', '1 + "a"', "coalesce(null)"])("%s is refused", (text) => {
  expect(() => resultOf(text)).toThrow(EvaluationError);
});
