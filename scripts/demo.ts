// Makes a git repository of examples/shop, applies its pull request, and reviews that with the built command.
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { ensureHelm, ensureKustomize } from "./tools.ts";

const programs = { HELM_BIN: await ensureHelm(), KUSTOMIZE_BIN: await ensureKustomize() };
const folder = await mkdtemp(join(tmpdir(), "drift-demo-"));
const settings = ["user.name=Demo", "user.email=demo@example.com", "commit.gpgSign=false", "core.hooksPath=none"];
const git = (...args: string[]) =>
  execa("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], { cwd: folder });

try {
  await git("init");
  for (const step of ["base", "pull-request"]) {
    await cp(join("examples/shop", step), folder, { recursive: true });
    await git("add", "--all");
    await git("commit", "--message", step);
  }
  const args = ["dist/cli.js", "check", "--repo", folder, "--base", "HEAD~1", "--head", "HEAD", "--format", "markdown"];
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
