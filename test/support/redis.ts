import { execa } from "execa";
import { freePort } from "../../scripts/free-port.ts";
import { temporaryFolder } from "./repository.ts";

/** A real Valkey or Redis that keeps nothing on disk, so a restart loses every job. */
export async function startRedis() {
  const port = await freePort();
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--save", "", "--dir", temporaryFolder()];
  const run = () => execa(process.env.REDIS_BIN, args, { reject: false, stdio: "ignore" });
  let child = run();
  const stop = async () => {
    child.kill("SIGKILL");
    await child;
  };
  const start = () => {
    child = run();
  };
  return { url: `redis://127.0.0.1:${port}`, stop, start };
}
