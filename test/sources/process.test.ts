import { expect, test } from "vitest";
import { runProcess } from "../../src/sources/process.ts";

const env = { PATH: process.env.PATH };
const shell = (script, options = {}) => runProcess("sh", ["-c", script], { env, ...options });

test("a program gets its input and only the environment that it is given, and its bytes come back whole", async () => {
  const { status, output, errors } = await shell('cat; echo "[$HOME]"; echo no >&2; exit 3', { input: "in " });
  expect([status, output.toString(), errors]).toEqual([3, "in []\n", "no\n"]);
});

// In each of these, a `sleep` that lived on would hold the pipes open until the test's own time is up.
test("what a program leaves running ends with it", async () => {
  expect((await shell("sleep 600 &")).status).toBe(0);
});

test("a program past its time is ended, whatever signals it ignores", async () => {
  const result = await shell("trap '' TERM; sleep 600 & wait", { timeout: 50 });
  expect(result).toMatchObject({ status: undefined, stoppedBy: "timeout" });
});

test.each(["", ">&2"])("a program past its output limit is ended %s", async (to) => {
  const result = await shell(`trap '' PIPE; head -c 500000 /dev/zero ${to}; sleep 600`, { maxBytes: 1000 });
  expect(result).toMatchObject({ status: undefined, stoppedBy: "overflow" });
});

test("a cancelled run fails with the signal's reason", async () => {
  const controller = new AbortController();
  const running = shell("sleep 600 & wait", { signal: controller.signal });
  controller.abort(new Error("superseded"));
  await expect(running).rejects.toThrow("superseded");
});

test("a program that cannot be started says why", async () => {
  expect((await runProcess("no-such-program", [], { env })).stoppedBy).toBe("ENOENT");
  await expect(shell("a\0b")).rejects.toThrow("NUL character");
  await expect(shell("#".repeat(2 ** 22))).rejects.toThrow("limit for an argument");
});

test("a program that leaves its input unread has not failed", async () => {
  expect(await shell("exit 0", { input: "a".repeat(2 ** 22) })).toMatchObject({ status: 0, stoppedBy: undefined });
});
