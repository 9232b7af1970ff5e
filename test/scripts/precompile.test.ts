import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { execa } from "execa";
import { expect, test } from "vitest";
import { ROOT, temporaryFolder, writeTree } from "../support/repository.ts";

const COMPILED = `dist/core.js.${process.version}.${process.arch}`;

test("V8 accepts the code that the build compiled", () => {
  const cachedData = readFileSync(join(ROOT, COMPILED));
  const script = new Script(readFileSync(join(ROOT, "dist/core.js"), "utf8"), { cachedData });
  expect(script.cachedDataRejected).toBe(false);
});

test.each([
  ["is for another Node", (path) => rmSync(path)],
  ["is refused", (path) => writeFileSync(path, "something else")],
])("where that %s, the command runs all the same, and loads its other parts", async (_, spoil) => {
  const folder = writeTree(temporaryFolder(), { "package.json": '{"type": "module"}' });
  cpSync(join(ROOT, "dist"), join(folder, "dist"), { recursive: true });
  spoil(join(folder, COMPILED));
  const { stderr } = await execa(process.execPath, ["dist/cli.js", "releases"], { cwd: folder, reject: false });
  expect(stderr).toContain("is not a git repository");
});
