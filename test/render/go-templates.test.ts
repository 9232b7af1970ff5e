import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { parseOperatorSettings } from "../../src/config/operator.ts";
import { goLiteral } from "../../src/render/go-templates/calls.ts";
import { GoTemplates } from "../../src/render/go-templates/evaluator.ts";
import { watchedHelm } from "../support/helm.ts";
import { temporaryFolder, writeTree } from "../support/repository.ts";

const evaluator = () => new GoTemplates(parseOperatorSettings("{}", "settings").limits).evaluator();

const key = fc.constantFrom("a", "b");
const leaf = fc.constantFrom("text", "", 1, "long ".repeat(100));
const data = fc.record({
  a: fc.dictionary(key, fc.dictionary(key, leaf)),
  b: fc.record({ a: fc.dictionary(key, leaf) }),
});
const operand = fc.constantFrom(".", "$", ".a", ".b", "$.b.a", "$.a.b", "$.b.a.b", '"a .b"');
const mapping = fc.constantFrom(".", "$.a", "$.b", "$.b.a", "$.a.b");
const { body: template } = fc.letrec((tie) => ({
  body: fc.array(tie("step"), { minLength: 1, maxLength: 2 }).map((steps) => steps.join(" ")),
  step: fc.oneof(
    { maxDepth: 2 },
    operand.map((it) => `{{ toJson ${it} }}`),
    fc.constant('{{ $_ := set $.b "b" (dict "a" "altered") }}'),
    mapping.map((it) => `{{ $x := ${it} }}{{- toJson $x -}}`),
    fc
      .tuple(fc.constantFrom("if", "with"), mapping, tie("body"), tie("body"))
      .map(([keyword, it, inside, otherwise]) => `{{ ${keyword} ${it} }}${inside}{{- else }}${otherwise}{{ end }}`),
    tie("body").map((inside) => `{{ range $.b }}${inside}{{ end }}`),
  ),
}));

test("a template gives the same with only the data that it can read as with all of it", async () => {
  const cases = fc.sample(fc.record({ text: template, data }), { numRuns: 400, seed: 20 });
  const calls = cases.map((it, index) => `- "{{ include "all/templates/_${index}" ${goLiteral(it.data)} | b64enc }}"`);
  const chart = writeTree(temporaryFolder(), {
    "Chart.yaml": "apiVersion: v2\nname: all\nversion: 1.0.0\n",
    "templates/all.yaml": ["results:", ...calls].join("\n"),
    ...Object.fromEntries(cases.map(({ text }, index) => [`templates/_${index}`, text])),
  });
  const output = execFileSync(process.env.HELM_BIN, ["template", chart], { encoding: "utf8" });
  const evaluate = evaluator();
  expect(await Promise.all(cases.map((it) => evaluate({ ...it, functions: {} })))).toEqual(
    [...output.matchAll(/^- "(.*)"$/gm)].map(([, encoded]) => atob(encoded)),
  );
});

test("a failure costs only its own template, and one that is sure costs no run of Helm", async ({ onTestFinished }) => {
  const helm = watchedHelm();
  vi.stubEnv("HELM_BIN", helm.env.HELM_BIN);
  onTestFinished(() => void vi.unstubAllEnvs());
  const texts = [
    '{{ if .no }}{{ fail "not reached" }}{{ end }}{{ .a }}',
    '{{ hasKey (fail "first") "a" }}{{ fail "second" }}',
    '{{ if .no }}{{ else }}{{ "piped" | fail }}{{ end }}',
    '{{ or .a (fail "not reached") }}',
    '{{ with .a }}{{- if (fail "inside") }}{{ end }}{{ end }}{{ .no.such }}',
    '{{ range list 1 }}{{ fail "in a loop" }}{{ end }}',
    '{{ `(fail "quoted")` }}',
  ];
  const evaluate = evaluator();
  const results = await Promise.all(texts.map((text) => evaluate({ text, data: { a: "a" }, functions: {} })));
  expect(results.map((it) => (it.helmText ? { failure: it.helmText } : it))).toEqual([
    "a",
    { failure: "first" },
    { failure: "piped" },
    "a",
    { failure: "inside" },
    { failure: expect.stringContaining("in a loop") },
    '(fail "quoted")',
  ]);
  expect(helm.renders()).toBe(2);
});
