import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test, vi } from "vitest";
import { check } from "../support/check.ts";
import { CLI, cli, Repository, temporaryFile, temporaryFolder } from "../support/repository.ts";
import { DROP_CLAIM, SHOP } from "../support/shop.ts";
import { webChart } from "../support/web-chart.ts";

/** Each is within the readers' limits. Together they take minutes, and never wait for anything. */
const slowScript = `for a in ${"a ".repeat(400)}; do for b in ${"b ".repeat(200)}; do :; done; done\nhelm upgrade a charts/web`;
const SLOW = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`s${n}.sh`, slowScript]));

test.each([["check", "--base", "HEAD", "--all"], ["releases"], ["explain", "mode"]])(
  "discovery in `%s` keeps to `reviewSeconds`",
  async (...args) => {
    const { folder } = new Repository({ ...webChart(), ...SLOW });
    const settings = temporaryFile("limits: {reviewSeconds: 1}");
    const { status, stderr } = await cli([...args, "--settings", settings], { cwd: folder });
    expect([status, stderr]).toEqual([2, "chart-drift: it took longer than the limit of 1 s (reviewSeconds)"]);
  },
);

test("a review keeps to `reviewMemoryMiB`, and still gives its report", async () => {
  const values = { "chart/values.yaml": `a: [${"{a: 1},".repeat(400_000)}]` };
  const report = await check(SHOP, values, [], { settings: { limits: { reviewMemoryMiB: 32 } } });
  expect(report).toMatchObject({
    status: 2,
    errors: [{ message: expect.stringContaining("32 MiB (reviewMemoryMiB)") }],
  });
});

/** A process that has ended may not have been reaped yet. */
const isRunning = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

test("Ctrl-C ends the command and its programs, and leaves no files", async () => {
  const [tools, scratch] = [temporaryFolder(), temporaryFolder()];
  const [helm, pidFile] = [join(tools, "helm"), join(tools, "pid")];
  writeFileSync(helm, `#!/bin/sh\necho $$ > ${pidFile}.new\n/bin/mv ${pidFile}.new ${pidFile}\nexec /bin/sleep 100\n`, {
    mode: 0o755,
  });
  const repository = new Repository(SHOP);
  repository.write(DROP_CLAIM);
  const env = { HELM_BIN: helm, TMPDIR: scratch };
  const running = execa(process.execPath, [CLI, "check"], { cwd: repository.folder, env, reject: false });
  const pid = await vi.waitFor(() => Number(readFileSync(pidFile, "utf8")), 60_000);
  running.kill("SIGINT");
  expect((await running).exitCode).toBe(130);
  await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 10_000);
  expect(readdirSync(scratch)).toEqual([]);
});

test("a command that writes nothing needs no temporary folder", async () => {
  const { status } = await cli(["rules"], { env: { TMPDIR: join(temporaryFolder(), "missing") } });
  expect(status).toBe(0);
});
