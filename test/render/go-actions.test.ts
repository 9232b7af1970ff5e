import { expect, test } from "vitest";
import { actionsIn, actionsRunIn } from "../../src/render/go-actions.ts";
import { traitsOf, withRevision } from "../../src/render/template-source.ts";

test.each([
  ["braces in quotes", 'a {{ f "}}" }} b {{ g }}', [' f "}}" ', " g "]],
  ["a comment", "{{- /* it's {{ f }} */ -}}{{ g }}", [" g "]],
  ["a template in a quoted string", 'a: "{{ include \\"x\\" . }}"\nb: "{{ g }}"', [' include \\"x\\" . ', " g "]],
  ["braces that open nothing", "# use {{ here\n# or {{/* there\na: {{ g }}", [" g "]],
  ["an open quote", "# {{ it's\na: {{ g }}", [" g "]],
])("actions are found beside %s", (_, text, actions) => {
  expect(actionsRunIn(text)).toEqual(actions);
});

test("an action within quotes is not run by Go, but may be by tpl", () => {
  const text = '{{ tpl "{{ now }}" . }}';
  expect([actionsRunIn(text).length, actionsIn(text).at(-1)]).toEqual([1, " now "]);
  expect(traitsOf([Buffer.from(text)]).mayBeUnstable).toBe(true);
});

test("the revision is put in after quoted braces too", () => {
  const template = Buffer.from('{{ printf "}}%d" .Release.Revision }} .Release.Revision');
  expect(withRevision(template, 7).toString()).toBe('{{ printf "}}%d" 7 }} .Release.Revision');
});
