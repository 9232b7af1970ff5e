import { execa } from "execa";
import { onTestFinished } from "vitest";
import { freePort } from "../../scripts/free-port.ts";
import { temporaryFile, temporaryFolder, writeTree } from "./repository.ts";
import { eventually } from "./server.ts";

export const LOGIN = { username: "robot", password: "canary" };

/** A real private registry, for the length of the test. Gives its host. */
export async function startRegistry() {
  const { username, password } = LOGIN;
  const host = `127.0.0.1:${await freePort()}`;
  const hashing = temporaryFolder();
  const chart = {
    "Chart.yaml": "apiVersion: v2\nname: hash\nversion: 1.0.0",
    "templates/a.yaml": `line: {{ htpasswd "${username}" "${password}" }}`,
  };
  const line = /line: (.*)/.exec(
    (await execa(process.env.HELM_BIN, ["template", writeTree(hashing, chart)])).stdout,
  )[1];
  const config = {
    version: "0.1",
    storage: { filesystem: { rootdirectory: temporaryFolder() } },
    http: { addr: host },
    auth: { htpasswd: { realm: "test", path: temporaryFile(line) } },
  };
  const child = execa("docker-registry", ["serve", temporaryFile(JSON.stringify(config))], {
    reject: false,
    stdio: "ignore",
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  await eventually(() => fetch(`http://${host}/v2/`).catch(() => Promise.reject(new Error("the registry is not up"))));
  return host;
}
