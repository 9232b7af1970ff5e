import { describe, expect, test } from "vitest";
import { PRIVATE_KEY } from "../support/github.ts";
import { freshGitHub, recoveryTests } from "../support/recovery.ts";
import { cli, temporaryFile } from "../support/repository.ts";
import { newImage, SHOP } from "../support/shop.ts";

describe("the queue in the process", () => recoveryTests(() => ({})));

test.each([
  [{ WEBHOOK_SECRET: "" }, "WEBHOOK_SECRET is not set"],
  [{ APP_ID: "my-app" }, "APP_ID must be"],
  [{ PRIVATE_KEY: "canary" }, "private key"],
  [{ REDIS_URL: "localhost" }, "REDIS_URL must be"],
  [{ HELM_BIN: "/no/helm" }, "HELM_BIN names"],
  [
    { CHART_DRIFT_SETTINGS: temporaryFile("limits:\n  renderSeconds: soon\n") },
    ":2`: `limits.renderSeconds`: expected number",
  ],
])("it refuses to start with %j", async (env, message) => {
  const valid = { WEBHOOK_SECRET: "secret", APP_ID: "1", PRIVATE_KEY, GITHUB_API_URL: "http://127.0.0.1:9" };
  const { status, stderr } = await cli(["serve"], { env: { ...valid, ...env }, timeout: 20_000 });
  expect([status, stderr.split("\n").length]).toEqual([2, 1]);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain("canary");
});

test("its routes refuse what GitHub did not sign or is too large, and report health and metrics", async () => {
  const { github, start } = await freshGitHub();
  const server = await start({ settings: { limits: { webhookMiB: 0.01 } } });
  const headers = {
    "x-github-event": "ping",
    "x-github-delivery": "1",
    "x-hub-signature-256": `sha256=${"0".repeat(64)}`,
  };
  const post = async (init) => (await fetch(github.webhookUrls[0], { method: "POST", ...init })).status;
  expect(await post({ body: "{}" })).toBe(400);
  expect(await post({ headers, body: "{}" })).toBe(401);
  expect(await post({ headers, body: "x".repeat(20_000) })).toBe(413);
  expect(await post({ headers, body: new Blob(["x".repeat(20_000)]).stream(), duplex: "half" })).toBe(413);
  expect((await fetch(`${server.url}/healthz`)).status).toBe(200);

  await github.host(SHOP).push(1, newImage(2));
  await server.idle();
  expect(await server.metrics()).toMatch(
    /conclusions_total\{conclusion="success"\} \d[\s\S]*job_seconds_count\{type="pull",result="done"\} \d/,
  );
  expect(() => server.log.trim().split("\n").map(JSON.parse)).not.toThrow();
});

test.each([
  ["renderSeconds", 1, "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}"],
  ["reviewSeconds", 4, "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}"],
  [
    "reviewMemoryMiB",
    64,
    '{{ range until 9000 }}\n---\n{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c{{ . }}"},"data":{ {{ range until 150 }}"k{{ . }}":"v",{{ end }} } }{{ end }}',
  ],
])("past %s the check is red, and the server goes on", async (limit, value, template) => {
  const { github, start } = await freshGitHub();
  const server = await start({ settings: { limits: { [limit]: value } } });
  const repository = github.host(SHOP);
  const hostile = await repository.push(1, { "chart/templates/heavy.yaml": template });
  await server.idle();
  expect(repository.checksOn(hostile)).toMatchObject([
    { conclusion: "failure", output: { summary: expect.stringContaining(`(${limit})`) } },
  ]);
  const ordinary = await repository.push(2, newImage(2));
  await server.idle();
  expect(repository.conclusion(ordinary)).toBe("success");
});
