import { expect, test } from "vitest";
import { envsubst } from "../../src/releases/flux/envsubst.ts";

const variable = (expression) => `\${${expression}}`;

function substituted(text) {
  const faults = { unset: new Set(), isMalformed: false };
  const known = new Map(Object.entries({ HOST: "web.shop.example", EMPTY: "" }));
  return { text: envsubst(text, { known, hasUnknown: false }, faults), ...faults, unset: [...faults.unset] };
}

test.each([
  ["HOST^", "Web.shop.example"],
  ["HOST^^", "WEB.SHOP.EXAMPLE"],
  ["#HOST", "16"],
  ["HOST:4:4", "shop"],
  ["HOST/./-", "web-shop.example"],
  ["HOST//./-", "web-shop-example"],
  ["HOST/#web/api", "api.shop.example"],
  ["HOST/%example/test", "web.shop.test"],
  ["HOST#*.", "shop.example"],
  ["HOST##*.", "example"],
  ["HOST%.*", "web.shop"],
  ["HOST%%.*", "web"],
  ["EMPTY:=none", "none"],
  [`OTHER:-${variable("HOST")}`, "web.shop.example"],
  ["EMPTY", ""],
])("%s gives %j", (expression, text) => {
  expect(substituted(variable(expression))).toEqual({ text, unset: [], isMalformed: false });
});

test("two dollars are one, wherever they stand", () => {
  expect(substituted(`$$ $HOST $${variable("HOST")}`).text).toBe(`$ $HOST ${variable("HOST")}`);
});

test("a variable in a default must be set too, and a dot ends no name", () => {
  expect(substituted(variable(`HOST:=${variable("OTHER")}`)).unset).toEqual(["OTHER"]);
  expect(substituted(variable("__field.name")).isMalformed).toBe(true);
});
