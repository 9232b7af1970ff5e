import { expect, test } from "vitest";
import { check, WEB } from "../support/check.ts";
import { watchedHelm } from "../support/helm.ts";
import { chart } from "../support/objects.ts";

const UNUSED = {
  "chart/templates/_unused.tpl":
    '{{ define "password" }}{{ lookup "v1" "Secret" "" "" | default (randAlphaNum 8) }}{{ end }}',
};
const configWith = (value) =>
  chart(`apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  MODE: {{ .Values.mode }}\n  TEXT: ${value}`);

/** Reviews a change of `mode`, and counts the renders. */
async function review(value, files = {}, settings = undefined) {
  const helm = watchedHelm();
  const base = { ...configWith(value), ...UNUSED, "prod.yaml": "mode: fast\n", ...files };
  const options = { env: helm.env, settings };
  const report = await check(base, { "prod.yaml": "mode: slow\n" }, [...WEB, "-f", "prod.yaml"], options);
  return { ...report, renders: helm.renders() };
}

const changedFields = ({ diff }) => [...new Set(diff.join().match(/MODE|TEXT/g))];

test("a release that reaches no unstable call is rendered once a side", async () => {
  const report = await review('{{ if false }}{{ now }}{{ end }}{{/* now " */}}plain');
  expect([report.renders, changedFields(report)]).toEqual([2, ["MODE"]]);
});

test.each([
  ["in a helper", '{{ include "password" . }}'],
  ["without arguments", "{{ now.UnixNano | quote }}"],
  ["as an argument", '{{ default uuidv4 "" }}'],
  ["at the end of a pipe", '{{ "abcdefghijklmnopqrstuvwxyz" | shuffle }}'],
  ["after quoted braces", '{{ print "x{{ y }}" (randAlpha 12) }}'],
  [
    "after quoted braces, as the only one",
    '{{ print "x{{ y }}" (randAlpha 12) }}',
    { "chart/templates/_unused.tpl": "" },
  ],
  ["after a quoted quote", `{{ print "x" '"' (randAlpha 12) '"' }}`],
  ["in a literal that tpl runs", '{{ tpl "{{ randAlpha 12 }}" . }}'],
  ["in a value that tpl runs", "{{ tpl .Values.text . }}", { "chart/values.yaml": 'text: "{{ randAlpha 12 }}"' }],
  ["in a file that tpl runs", '{{ tpl (.Files.Get "text") . }}', { "chart/text": "{{ randAlpha 12 }}" }],
])("a call %s is still found unstable", async (_, value, files = {}) => {
  expect(changedFields(await review(value, files))).toEqual(["MODE"]);
});

test.each([
  ["in text", "now {{ .Values.mode }}", "now slow"],
  ["in a string", '{{ print "now " .Values.mode }}', "now slow"],
  ["in a printed action", "x{{ `{{ now }}` }} {{ .Values.mode }}", "x{{ now }} slow"],
])("a function's name %s is rendered as it is", async (_, value, rendered) => {
  expect(JSON.stringify((await review(value)).diff)).toContain(rendered);
});

test("the clock that a template hands to tpl does not break the second render", async () => {
  const { findings } = await review(`{{ tpl "{{ now | date \\"2006\\" }}" . | quote }}`);
  expect(findings).toEqual([]);
});

test("a function that Helm lacks fails the render, reached or not", async () => {
  const { findings } = await review("{{ if false }}{{ randWord }}{{ end }}");
  expect(findings).toMatchObject([{ rule: "render-fails", message: expect.stringContaining("randWord") }]);
});

test("a render that ends at a limit is not tried again", async () => {
  const { findings, renders } = await review('{{ repeat 3000000 "x" }}', {}, { limits: { outputMiB: 1 } });
  expect([renders, findings]).toMatchObject([
    2,
    [{ rule: "render-fails", message: expect.stringContaining("outputMiB") }],
  ]);
});
