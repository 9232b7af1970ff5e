// Reviews the pull request of examples/shop with the built command.
import { rm } from "node:fs/promises";
import { execa } from "execa";
import { exampleRepository } from "./example-repository.ts";
import { ensureHelm, ensureKustomize } from "./tools.ts";

const programs = { HELM_BIN: await ensureHelm(), KUSTOMIZE_BIN: await ensureKustomize() };
const folder = await exampleRepository("shop");

try {
  const args = ["dist/cli.js", "check", "--repo", folder, "--head", "change", "--format", "markdown"];
  const { exitCode } = await execa(process.execPath, [...args, ...process.argv.slice(2)], {
    env: programs,
    stdio: "inherit",
    reject: false,
  });
  // The example is meant to be blocked, so only "could not evaluate" is a failure of the demo.
  process.exitCode = exitCode === 0 || exitCode === 1 ? 0 : 2;
} finally {
  await rm(folder, { recursive: true, force: true });
}
