import fc from "fast-check";
import { expect, test } from "vitest";
import { matchesName } from "../../src/config/glob.ts";
import { parseCommands } from "../../src/github/commands.ts";
import { compare } from "../../src/kube/json.ts";
import { managedFieldsSchema, ownersOf, writeSet } from "../../src/kube/ownership.ts";
import { formatPath, parsePath, stepName } from "../../src/kube/path.ts";
import { compareQuantities, formatQuantity, parseQuantity } from "../../src/kube/quantity.ts";
import { InputError } from "../../src/sources/errors.ts";
import { readSnapshot, writeSnapshot } from "../../src/sources/snapshot.ts";
import { configMap, read } from "../support/objects.ts";

const holds = (...args) => fc.assert(fc.property(...args), { seed: 20, numRuns: 500 });
const anyText = fc.string({ unit: "binary" });

test.each([
  ["1.5Gi", "1536Mi"],
  [0.5, "500m"],
  ["1000M", "1G"],
  ["1024Mi", "1Gi"],
  ["0.1Ki", "102400m"],
  ["12e6", "12e6"],
])("the quantity %s is stored as %s", (written, stored) => {
  expect(formatQuantity(parseQuantity(written))).toBe(stored);
});

test("a quantity keeps its value when respelled, and its order", () => {
  const quantity = fc.tuple(fc.nat(10 ** 6), fc.nat(999), fc.constantFrom("", "m", "k", "M", "Ki", "Gi", "e3"));
  holds(quantity, ([whole, fraction, suffix]) => {
    const text = `${whole}.${fraction}${suffix}`;
    expect(compareQuantities(formatQuantity(parseQuantity(text)), text)).toBe(0);
    expect(compareQuantities(text, `${whole + 1}${suffix}`)).toBe(-1);
  });
});

test("a formatted path parses back to its steps, and no text breaks a parser", () => {
  const step = fc.oneof(anyText, fc.record({ name: anyText }));
  holds(fc.array(step, { minLength: 1 }), anyText, (path, junk) => {
    expect(parsePath(formatPath(path))).toEqual(path.map(stepName));
    expect(() => [parsePath(junk), parseQuantity(junk)]).not.toThrow();
  });
});

test("managedFields name the owner of exactly the paths that they hold, however the keys are spelled", () => {
  holds(anyText, anyText, (field, name) => {
    const key = JSON.stringify({ name }).replaceAll("<", "\\u003c");
    const managers = managedFieldsSchema.parse([
      { manager: "m", fieldsV1: { [`f:${field}`]: { [`k:${key}`]: { ".": {}, "f:value": {} } } } },
    ]);
    expect(ownersOf(managers, [field, { name }, "value"])).toHaveLength(1);
    expect(ownersOf(managers, [field, { name: `${name}x` }])).toEqual([]);
    expect(managedFieldsSchema.parse([{ manager: "m", fieldsV1: writeSet(managers[0].fields) }])).toEqual(managers);
  });
  holds(fc.jsonValue(), anyText, (junk, key) => {
    expect(() => managedFieldsSchema.safeParse([{ fieldsV1: { [`k:${key}`]: junk } }])).not.toThrow();
  });
});

test("a command counts on a line of its own, and never in a quote or in code", () => {
  const words = fc.stringMatching(/^[a-z]{1,8}( [a-z]{1,8}){0,4}$/);
  holds(words, words, fc.constantFrom("\n", "\r\n"), (prose, reason, end) => {
    const line = `/drift ack 1A2b,3c ${reason}`;
    expect(parseCommands(`${prose}${end}${line}${end}`)).toEqual([{ name: "ack", ids: ["1a2b", "3c"], reason }]);
    const inert = [
      `> ${line}`,
      `> ${prose}${end}${line}`,
      `\`\`\`${end}${line}${end}\`\`\``,
      `    ${line}`,
      `\`${line}\``,
      `\`a${end}${line}\``,
      `<!--${end}${line}${end}-->`,
      `${prose} ${line}`,
    ];
    expect(inert.flatMap(parseCommands)).toEqual([]);
  });
});

test("a snapshot keeps agreement and emptiness, and a damaged one is refused in our own words", () => {
  const value = fc.constantFrom("", "canary-a", "canary-b");
  holds(value, value, fc.nat(), (stored, live, cut) => {
    const [objects, liveObjects] = [stored, live].map((it) => read(configMap({ KEY: it })));
    const sides = {
      stored: { objects, hooks: [] },
      live: { objects: liveObjects, absent: new Set() },
      cluster: { kubeVersion: "v1.34.3", apis: [] },
    };
    const text = writeSnapshot({ takenAt: new Date(0).toISOString(), name: "web", namespace: "shop", ...sides });
    const snapshot = readSnapshot(text, "file");
    const [before, after] = [snapshot.stored, snapshot.live].map((side) => side.objects[0].body.data.KEY);
    expect([compare(before, after), before === "", text.includes("canary")]).toEqual([
      stored === live ? "same" : "different",
      stored === "",
      false,
    ]);
    expect(() => readSnapshot(text.slice(0, cut % (text.length - 2)), "file")).toThrow(InputError);
  });
});

test("a glob over names matches what its regular expression does", () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 5 });
  holds(text("a", "b", "*"), text("a", "b"), (pattern, name) => {
    expect(matchesName(pattern, name)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
  });
});
