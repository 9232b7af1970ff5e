import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT, temporaryFolder, writeTree } from "../support/repository.ts";

const { run } = parse(readFileSync(join(ROOT, "action.yml"), "utf8")).runs.steps.at(-1);
const ECHO = { "dist/cli.js": "console.log(JSON.stringify(process.argv.slice(2)))" };

function runStep(inputs) {
  const env = { GITHUB_ACTION_PATH: writeTree(temporaryFolder(), ECHO), ...inputs };
  return execa("bash", ["-eo", "pipefail", "-c", run], { env, reject: false });
}

test("each line of `args` is a flag with its value, and no shell reads it", async () => {
  const { stdout } = await runStep({ COMMAND: "gate", ARGS: "--set a=$(id) *\r\n\n  --set=b=c d\n--diff\n" });
  expect(JSON.parse(stdout)).toEqual(["gate", "--job-summary", "--set", "a=$(id) *", "--set=b=c d", "--diff"]);
});

test("the review keeps its flags, and another command is refused", async () => {
  const { stdout } = await runStep({ COMMAND: "review", COMMENT: "false", SARIF: "out" });
  expect(JSON.parse(stdout)).toEqual(["workflow", "--no-comment", "--sarif=out"]);
  expect(await runStep({ COMMAND: "deploy" })).toMatchObject({ exitCode: 2 });
});
