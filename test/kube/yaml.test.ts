import { expect, test } from "vitest";
import { ManifestReader } from "../../src/kube/manifest.ts";
import { parseYaml } from "../../src/kube/yaml.ts";
import { configMap, LIMITS, manifest, read } from "../support/objects.ts";

test.each([
  ["yes", true],
  ["off", false],
  ["y", true],
  ["0644", 420],
  ["0x1F", 31],
  ["1_000", 1000],
  ["1e3", 1000],
  ["089", 89],
  ["80:22", "80:22"],
  ["2024-01-02", "2024-01-02"],
  ["1.2.3", "1.2.3"],
  ["~", null],
  ["'yes'", "yes"],
  ["!!str 5", "5"],
  ["!vault text", "text"],
])("%s reads as go-yaml reads it", (text, value) => {
  expect(parseYaml(`a: ${text}`, LIMITS)).toEqual([{ a: value }]);
});

test("merge keys, repeated keys, a byte-order mark, CRLF and loose indentation are taken", () => {
  const text = "\uFEFFa: &a {x: 1}\r\nb:\r\n  <<: *a\r\n  k: 1\r\n  k: 2\r\n  list: [\r\n1]\r\n";
  expect(parseYaml(text, LIMITS)).toEqual([{ a: { x: 1 }, b: { x: 1, k: 2, list: [1] } }]);
});

test.each([
  ["a:\n  b:\n  |\n    x: 1\n  c:\n  >-\n    y\n", { a: { b: "x: 1\n", c: "y" } }],
  ["a:\r\n|-\r\n x\r\nb: 1\r\n", { a: "x", b: 1 }],
  ["a:\n-\n|\n  x\n", { a: ["x\n"] }],
  ["a: |\n  b:\n  |\n    x\n", { a: "b:\n|\n  x\n" }],
])("a block's header right below its key is taken, as by Helm: %j", (text, value) => {
  expect(parseYaml(text, LIMITS)).toEqual([value]);
});

test("one further left is refused, with its line", () => {
  expect(() => parseYaml("a:\n    b:\n  |\n      x\n", LIMITS)).toThrow(expect.objectContaining({ line: 3 }));
});

test("keys that JavaScript objects inherit are keys like any other", () => {
  const [{ body }] = read(
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {__proto__: '', constructor: ''}",
  );
  expect(Object.keys(body.data)).toEqual(["__proto__", "constructor"]);
});

const aliasBomb = Array.from(
  { length: 12 },
  (_, level) => `l${level}: &l${level} [${Array(9).fill(level ? `*l${level - 1}` : "x")}]`,
).join("\n");

test.each([
  ["yamlNodes", aliasBomb],
  ["yamlDepth", `${"[".repeat(5000)}${"]".repeat(5000)}`],
  ["yamlDepth", "a: &a [*a]"],
])("input past %s is refused by name", (limit, text) => {
  expect(() => parseYaml(text, LIMITS)).toThrow(limit);
});

test("an error gives the line and quotes nothing", () => {
  const text = `${manifest(configMap({}))}\n---\npassword: *canary\n`;
  expect(() => read(text)).toThrow(/^at line 10, it is not valid YAML \(unidentified alias\)$/);
});

test("lists are unwrapped, comments passed over, and sources kept", () => {
  const list = manifest({ apiVersion: "v1", kind: "List", items: [configMap({}, "a"), configMap({}, "b")] });
  expect(
    read(`---\n# nothing\n---\n# Source: web/templates/x.yaml\n${list}`).map(({ id, source }) => [id, source]),
  ).toEqual([
    ["/ConfigMap/shop/a", "web/templates/x.yaml"],
    ["/ConfigMap/shop/b", "web/templates/x.yaml"],
  ]);
});

test("too many objects are refused by name", () => {
  const reader = new ManifestReader({ ...LIMITS, objects: 1 });
  expect(() => reader.read(manifest(configMap({}, "a"), configMap({}, "b")), "shop", "deployed")).toThrow("(objects)");
});
