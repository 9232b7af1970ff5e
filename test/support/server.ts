import { execa } from "execa";
import pRetry from "p-retry";
import { freePort } from "../../scripts/free-port.ts";
import { APP_ID, PRIVATE_KEY, WEBHOOK_SECRET } from "./github.ts";
import { CLI, temporaryFile, temporaryFolder } from "./repository.ts";

export const eventually = (check, seconds = 60) =>
  pRetry(async () => check(), { retries: seconds * 20, factor: 1, minTimeout: 50 });

/** `chart-drift serve` as a process of its own, wired to the stand-in. */
export async function startServer(
  github,
  { settings = {}, env = {}, port = 0, scratch = temporaryFolder(), program = CLI } = {},
) {
  const chosenPort = port || (await freePort());
  const queue = { retrySeconds: 0.05, debounceSeconds: 0.3, ...settings.queue };
  const child = execa(process.execPath, [program, "serve"], {
    reject: false,
    forceKillAfterDelay: false,
    env: {
      APP_ID: String(APP_ID),
      PRIVATE_KEY,
      WEBHOOK_SECRET,
      GITHUB_API_URL: github.apiUrl,
      HOST: "127.0.0.1",
      PORT: String(chosenPort),
      LOG_LEVEL: "debug",
      TMPDIR: scratch,
      CHART_DRIFT_SETTINGS: temporaryFile(JSON.stringify({ ...settings, queue })),
      ...env,
    },
  });
  const url = `http://127.0.0.1:${chosenPort}`;
  const server = {
    url,
    port: chosenPort,
    scratch,
    pid: child.pid,
    log: "",
    metrics: async () => (await fetch(`${url}/metrics`)).text(),
    idle: () =>
      eventually(async () => {
        if (!/^chart_drift_queue_depth 0$/m.test(await server.metrics()))
          throw new Error(`still busy\n${server.log.slice(-2000)}`);
      }),
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      return (await child).exitCode;
    },
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      server.log += chunk;
    });
  }
  await eventually(async () => {
    const status = await fetch(`${url}/readyz`).then(
      (response) => response.status,
      () => 0,
    );
    if (status !== 200) throw new Error(`not ready\n${server.log}`);
  }, 30);
  github.webhookUrls = [...new Set([...github.webhookUrls, `${url}/api/github/webhooks`])];
  return server;
}
