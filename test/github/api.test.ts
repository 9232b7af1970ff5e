import { execa } from "execa";
import nock from "nock";
import { pino } from "pino";
import { afterEach, expect, test } from "vitest";
import { parseOperatorSettings } from "../../src/config/operator.ts";
import { describeFault, RepositoryApi } from "../../src/github/api.ts";
import { GitHubApp } from "../../src/github/app.ts";
import { PRIVATE_KEY } from "../support/github.ts";

const baseUrl = "http://127.0.0.1:9";
const PERMISSION = "/repos/acme/shop/collaborators/someone/permission";
const api = new RepositoryApi({ owner: "acme", repo: "shop" }, "canary", { baseUrl, retrySeconds: 0.001 });

afterEach(() => nock.cleanAll());

test("server errors and rate limits are waited out", async () => {
  nock(baseUrl)
    .get(PERMISSION)
    .reply(502)
    .get(PERMISSION)
    .reply(403, {}, { "retry-after": "0.01" })
    .get(PERMISSION)
    .reply(200, { permission: "write" });
  expect(await api.mayWrite("someone")).toBe(true);
});

test("a refusal is final, and is described without the request", async () => {
  const scope = nock(baseUrl)
    .get(PERMISSION)
    .reply(403, { message: "canary" })
    .get(PERMISSION)
    .reply(200, { permission: "write" });
  expect([await api.mayWrite("someone").catch(describeFault), scope.isDone()]).toEqual(["GitHub answered 403", false]);
});

test("no request goes to another origin, by address or by redirect", async () => {
  const other = nock("http://127.0.0.1:10").get("/").reply(200);
  nock(baseUrl).get("/moved").reply(302, "", { location: "http://127.0.0.1:10/" });
  await expect(api.octokit.request("GET http://127.0.0.1:10/")).rejects.toThrow("another host");
  await expect(api.octokit.request("GET /moved")).rejects.toThrow();
  expect(other.isDone()).toBe(false);
});

test.each([
  ["https://api.github.com", "https://github.com/acme/shop.git"],
  ["https://api.corp.example/api/v3", "https://api.corp.example/acme/shop.git"],
])("with the API at %s, git is at %s", (apiUrl, url) => {
  const app = new GitHubApp(
    { appId: 1, privateKey: PRIVATE_KEY, webhookSecret: "s", apiUrl },
    parseOperatorSettings("", ""),
    pino(),
  );
  expect(app.remote(api).url).toBe(url);
});

test("the tests' own guard stops a child process at any name but loopback's", async () => {
  // The name is never resolved, so nothing leaves the machine even if the guard is broken.
  const script =
    'require("net").connect({ port: 9, host: "guard.localhost", lookup: (_, __, done) => done(new Error("looked up")) }).on("error", (error) => console.log(error.code))';
  expect((await execa(process.execPath, ["-e", script])).stdout).toBe("ENOTLOOPBACK");
});

test("a write is sent once, and the reads after it are still repeated", async () => {
  const scope = nock(baseUrl).post("/write").reply(502).get(PERMISSION).reply(502);
  scope.get(PERMISSION).reply(200, { permission: "write" });
  expect(await api.octokit.request("POST /write").catch(describeFault)).toBe("GitHub answered 502");
  expect(await api.mayWrite("someone")).toBe(true);
});
