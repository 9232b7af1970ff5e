// biome-ignore-all lint/suspicious/noTemplateCurlyInString: HCL has the same syntax
import fc from "fast-check";
import { expect, test } from "vitest";
import { PastLimit } from "../../src/releases/scripts/limits.ts";
import { HclParser } from "../../src/releases/terraform/hcl/parser.ts";
import { HclSyntaxError } from "../../src/releases/terraform/hcl/syntax.ts";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { release, set, variable, withChart } from "../support/terraform.ts";
import { EXPRESSIONS } from "./terraform-expressions.ts";

const times = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join("\n");
const nested = (count, before, inner, after) => `${before.repeat(count)}${inner}${after.repeat(count)}`;
const using = (expression) => release(set("mode", expression));
const chain = (count, step) =>
  `locals {\nl0 = "a"\n${times(count, (n) => `l${n + 1} = ${step(`local.l${n}`)}`)}\n}\n${using(`local.l${count}`)}`;
const OTHER = { "other/main.tf": release("", { name: '"other"' }) };

test.each([
  ["doubled text", chain(40, (it) => `"\${${it}}\${${it}}"`), "1000000 characters and items"],
  ["a doubled list", chain(40, (it) => `[${it}, ${it}]`), "1000000 characters and items"],
  ["a long chain of locals", chain(3000, (it) => it), "200 levels"],
  ["nested lists", using(nested(5000, "[", "1", "]")), "200 levels"],
  ["nested blocks", release(nested(5000, "a {\n", "", "}\n")), "200 levels"],
  ["a long sum", using(`1${" + 1".repeat(5000)}`), "200 levels"],
  ["nested loops", using(nested(4, "[for a in range(1000) : 1 if length(", "[]", ") < 0]")), "1000000 steps"],
  ["a wide indent", using('indent(999999999, "a\\nb")'), "1000000 characters"],
  ["a huge count", release("count = 999999999"), "2000 instances"],
  ["a module that calls itself", `module "a" {\nsource = "./"\n}\n${release()}`, "20 levels"],
  ["a long file", `${release()}# ${"a".repeat(1_000_000)}`, "1000000 characters"],
])("%s: the file and the limit are named, and other roots are read", async (_, text, limit) => {
  const { lines, unfollowed } = await catalogOf(withChart({ "infra/main.tf": text, ...OTHER }));
  expect(unfollowed).toEqual([expect.stringMatching(`^infra/main.tf: .*limit of ${limit}`)]);
  expect(lines).toEqual(["shop/other charts/web"]);
});

test("another resource that is past its limit costs its own module, and no other module's release", async () => {
  const costly = nested(4, "[for a in range(1000) : 1 if length(", "[]", ") < 0]");
  const files = (mode) => ({
    "main.tf": 'module "crds" {\nsource = "./crds"\n}\nmodule "web" {\nsource = "./web"\n}',
    "crds/main.tf": 'resource "kubectl_manifest" "all" {\nyaml_body = local.all\n}',
    "crds/locals.tf": `locals {\nall = ["${mode}", ${costly}]\n}`,
    "web/main.tf": release(set("mode", `"${mode}"`)),
  });
  const report = await reviewOf(withChart(files("a")), files("b"));
  expect(report.reviewed).toEqual(["shop/web"]);
  expect(report.unread).toMatchObject([{ path: "crds/locals.tf", reason: expect.stringContaining("100000 steps") }]);
});

test("locals that refer to each other are not taken for empty", async () => {
  const text = `locals {\na = local.b\nb = local.a\n}\n${using("local.a")}`;
  const [{ source }] = (await catalogOf(withChart({ "infra/main.tf": text }))).releases;
  expect(source.gaps[0].reason).toContain("cannot be evaluated");
});

test.each([
  ["a missing value", "infra/main.tf", release("  timeout =\n"), 5],
  ["an open string", "infra/main.tf", release('  description = "hunter2\n  x = "'), 5],
  ["a repeated argument", "infra/main.tf", release('  name = "again"'), 5],
  ["an open block", "infra/main.tf", release().slice(0, -2), 7],
  ["a merge conflict", "infra/main.tf", `\n<<<<<<< HEAD\n${release()}`, 2],
  ["a file of variables", "infra/terraform.tfvars", 'a = 1\nb = = "hunter2"', 2],
])("%s is unread with its line, and uninstalls nothing", async (_, path, text, line) => {
  const base = withChart({ "infra/main.tf": release(), "infra/terraform.tfvars": "a = 1", ...OTHER });
  const report = await reviewOf(base, {
    [path]: text,
    "other/main.tf": release(set("mode", '"a"'), { name: '"other"' }),
  });
  expect(report.unread).toMatchObject([{ path, reason: `it is not valid HCL at line ${line}` }]);
  expect([report.conclusion, report.reviewed, report.introduced]).toEqual(["neutral", ["shop/other"], []]);
  expect(JSON.stringify(report)).not.toContain("hunter2");
});

const PIECES = [
  '"',
  "${",
  "%{",
  "}",
  "{",
  "[",
  "]",
  "(",
  ")",
  "\n",
  "<<E\n",
  "\nE\n",
  "~",
  "\\",
  "...",
  ".*",
  "null",
  "x.y",
  "é",
];
const damaged = fc
  .tuple(fc.constantFrom(...EXPRESSIONS.map(([text]) => text)), fc.nat(), fc.nat(4), fc.constantFrom("", ...PIECES))
  .map(
    ([text, at, length, piece]) => text.slice(0, at % text.length) + piece + text.slice((at % text.length) + length),
  );

test("damaged text is parsed or refused, and the parser works afterwards", async () => {
  const parser = await HclParser.load();
  const deep = [
    nested(3000, '"${', "1", '}"'),
    `<<${"E".repeat(5000)}\n`,
    "{[(".repeat(20_000),
    nested(400, "<<E\n${", "1", "}\nE\n"),
  ];
  for (const text of [...deep, ...fc.sample(damaged, { seed: 20, numRuns: 1500 })]) {
    try {
      parser.file(`a = ${text}`, "a.tf");
    } catch (error) {
      if (!(error instanceof HclSyntaxError || error instanceof PastLimit)) throw error;
    }
  }
  expect([...parser.file("a = 1", "a.tf").attributes.keys()]).toEqual(["a"]);
});

test("any expression in any argument gives a release, or says why not", async () => {
  const expression = fc.oneof(damaged, fc.constantFrom(...EXPRESSIONS.map(([text]) => text), "null", "x.y", "var.a"));
  const argument = fc.constantFrom("values", "set", "set_list", "version", "repository", "reuse_values", "timeout");
  const cases = fc.sample(fc.tuple(argument, expression), { seed: 20, numRuns: 400 });
  const files = cases.map(([name, text], n) => [`r${n}/main.tf`, variable("a") + release(`${name} = ${text}`)]);
  const { fault, releases, unfollowed } = await catalogOf(withChart(Object.fromEntries(files)));
  const answered = new Set([
    ...releases.map(({ source }) => source.definition.file),
    ...unfollowed.map((it) => it.split(":")[0]),
  ]);
  expect(fault).toBeUndefined();
  expect(answered.size).toBe(cases.length);
});
