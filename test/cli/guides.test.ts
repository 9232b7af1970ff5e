import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { exampleNames, exampleRepository } from "../../scripts/example-repository.ts";
import { follow, GUIDES } from "../support/guides.ts";
import { cliJson, ROOT } from "../support/repository.ts";

test.each(GUIDES.filter(({ needsCluster }) => !needsCluster))("$name prints what it shows", async ({ steps }) => {
  expect(steps.length).toBeGreaterThan(1);
  expect(await follow(steps)).toEqual(steps);
});

test("a guide that shows something else is found out", async () => {
  const [step] = await follow([{ command: "echo one; echo two", shown: "one\n…\nthree\n" }]);
  expect(step.shown).toBe("one\ntwo\n");
});

test.each(await exampleNames())("the example %s is reviewed as its index says", async (name) => {
  const index = readFileSync(`${ROOT}/examples/README.md`, "utf8").split("\n");
  const row = index.find((line) => line.startsWith(`| \`${name}\``));
  const { findings, unread } = await cliJson(["check", "--repo", await exampleRepository(name)]);
  const [first] = [...findings.map(({ rule }) => rule), ...unread.map(() => "unread")];
  expect(row).toContain(`| \`${first}\``);
});
