import { once } from "node:events";
import { createServer } from "node:https";
import { expect, onTestFinished, test, vi } from "vitest";
import { proxyFor } from "../../src/sources/network.ts";
import { dependingOn, storeChart } from "../support/chart-server.ts";
import { check, WEB } from "../support/check.ts";
import { StandInGitHub } from "../support/github.ts";
import { chart, configMap } from "../support/objects.ts";
import { privateAuthority, startProxy } from "../support/proxy.ts";
import { startServer } from "../support/server.ts";
import { DROP_CLAIM, SHOP } from "../support/shop.ts";

test.each(["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"])(
  "GitHub and git are reached through a proxy, trusting %s",
  async (variable) => {
    const [proxy, { tls, file }] = await Promise.all([startProxy(), privateAuthority()]);
    const github = await new StandInGitHub().start(tls);
    onTestFinished(() => github.stop());
    const server = await startServer(github, { env: { ...proxy.env(), [variable]: file, GIT_SSL_CAINFO: "" } });
    onTestFinished(() => server.stop("SIGKILL"));
    const repository = github.host(SHOP);
    const sha = await repository.push(1, DROP_CLAIM);
    await expect.poll(() => repository.checksOn(sha)[0]?.output?.title).toBe("Blocked: 1 error");
    await server.idle();
    await expect.poll(() => proxy.tunnels().length).toBeGreaterThanOrEqual(github.connections);
    expect(server.log).not.toContain("canary");
  },
);

test("a chart host is reached through a proxy unless it is exempt, and only if its authority is trusted", async () => {
  const [proxy, { tls, file }] = await Promise.all([startProxy(), privateAuthority()]);
  const host = createServer(tls, ({ url }, response) =>
    response.end(
      url.endsWith("index.yaml") ? "entries: {store: [{version: 2.0.0, urls: [a.tgz]}]}" : storeChart("2.0.0"),
    ),
  );
  await once(host.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void host.close());
  const { port } = host.address();
  const fetching = (path, env) =>
    check(
      chart(configMap({})),
      dependingOn({ repository: `https://localhost:${port}/${path}`, version: "2.0.0" }),
      [...WEB, "--allow-new-repositories"],
      { env },
    );

  expect([(await fetching("a", { ...proxy.env("localhost"), SSL_CERT_FILE: file })).errors, proxy.tunnels()]).toEqual([
    [],
    [],
  ]);
  expect((await fetching("b", { ...proxy.env(), SSL_CERT_FILE: file })).errors).toEqual([]);
  await expect.poll(proxy.tunnels).toContain(port);
  expect((await fetching("c", proxy.env())).errors[0].message).toMatch(/could not be reached \(UNABLE_TO_VERIFY/);
});

test.each([
  ["corp.example", "https://git.corp.example", false],
  [".corp.example", "https://corp.example", false],
  ["a.example, *.Corp.example", "https://git.corp.example", false],
  ["corp.example", "https://notcorp.example", true],
  ["corp.example:8443", "https://corp.example", true],
  ["corp.example:443", "https://corp.example", false],
  ["10.0.0.0/8", "https://10.1.2.3:6443", false],
  ["10.0.0.0/8", "https://11.1.2.3", true],
  ["fd00::/8", "https://[fd00::1]", false],
  ["*", "https://anything.example", false],
  ["other.example", "https://127.0.0.1:6443", false],
])("with NO_PROXY=%s, whether %s is proxied is %s", (exceptions, url, isProxied) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("HTTPS_PROXY", "proxy.example:3128");
  vi.stubEnv("NO_PROXY", exceptions);
  expect(proxyFor(url)).toBe(isProxied ? "http://proxy.example:3128" : undefined);
});
