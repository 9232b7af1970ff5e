// The way to a real API server: through a proxy, a list of kubeconfigs, and a front that fails in parts.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:https";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { deployment } from "../support/objects.ts";
import { privateAuthority, startProxy } from "../support/proxy.ts";
import { cliJson, ROOT, temporaryFile } from "../support/repository.ts";
import { helm, kubectl, newNamespace } from "./cluster.ts";
import { install } from "./release.ts";

const KUBECONFIG = JSON.parse(readFileSync(process.env.KUBECONFIG, "utf8"));
const { server, "certificate-authority": authority } = KUBECONFIG.clusters[0].cluster;
const checkWith = ({ repository }, env, ...args) =>
  cliJson(["check", "--all", ...args], { cwd: repository.folder, env });
const pointedAt = (address) => ({ ...KUBECONFIG, clusters: [{ name: "local", cluster: { server: address } }] });

test("a cluster is reached through a proxy", async () => {
  const [release, proxy] = await Promise.all([install([deployment()]), startProxy()]);
  expect([(await checkWith(release, proxy.env("127.0.0.0/8"))).conclusion, proxy.tunnels()]).toEqual(["success", []]);
  expect((await checkWith(release, proxy.env())).conclusion).toBe("success");
  await expect.poll(proxy.tunnels).toContain(Number(new URL(server).port));
});

test("a list of kubeconfigs may have gaps and repeats, and the first entry wins", async () => {
  const release = await install([deployment()]);
  const { users, ...rest } = KUBECONFIG;
  const files = [rest, { users }, pointedAt("https://127.0.0.1:9")].map((part) => temporaryFile(JSON.stringify(part)));
  const list = ["/no/such/file", "", temporaryFile(""), ...files].join(":");
  expect((await checkWith(release, { KUBECONFIG: list })).conclusion).toBe("success");
});

/** Passes requests on to the real server, unless `intercept` has dealt with them. */
async function front(intercept) {
  const { tls, file } = await privateAuthority();
  const relay = createServer(tls, (incoming, response) => {
    if (intercept(incoming.url, response)) return;
    const { host, ...headers } = incoming.headers;
    request(server + incoming.url, { headers, ca: readFileSync(authority) }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    ).end();
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void relay.close().closeAllConnections());
  const config = pointedAt(`https://127.0.0.1:${relay.address().port}`);
  return { KUBECONFIG: temporaryFile(JSON.stringify(config)), SSL_CERT_FILE: file };
}

test("an API group that fails or hangs stops only the releases that use it", async () => {
  const release = await install([deployment()]);
  const breaking = (failing, hanging) =>
    front(
      (url, response) =>
        url.startsWith(`/apis/${hanging}/`) || (url.startsWith(`/apis/${failing}/`) && response.writeHead(503).end()),
    );
  const unused = await checkWith(release, await breaking("autoscaling", "storage.k8s.io"));
  expect([unused.conclusion, unused.notChecked]).toMatchObject(["success", [{ what: "the list of autoscalers" }]]);
  expect((await checkWith(release, await breaking("apps", "none"))).errors[0].message).toContain("answered 503");
});

test("a server that asks us to wait is asked again, and no sooner", async () => {
  const release = await install([deployment()]);
  const asked = [];
  const env = await front(
    (url, response) =>
      url.includes("/deployments/") &&
      asked.push(Date.now()) <= 4 &&
      response.writeHead(429, { "retry-after": "1" }).end(),
  );
  expect((await checkWith(release, env)).conclusion).toBe("success");
  expect(asked[4] - asked[0]).toBeGreaterThan(3900);
});

test("our chart mounts a kubeconfig, an authority, a login and a plugin, under the restricted level", async () => {
  const namespace = await newNamespace();
  await kubectl(["label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted"]);
  const values = {
    mounts: { kubeconfigSecret: "clusters", caConfigMap: "company-ca", registrySecret: "logins" },
    plugins: [{ image: "registry.example/login:1", path: "/bin/login" }],
    env: { HTTPS_PROXY: "http://proxy.example:3128" },
    podLabels: { identity: true },
    serviceAccountAnnotations: { role: "reader" },
  };
  const { stderr } = await helm(4, [
    "install",
    "drift",
    join(ROOT, "deploy/chart-drift"),
    "-n",
    namespace,
    "-f",
    temporaryFile(JSON.stringify(values)),
  ]);
  expect(stderr).not.toContain("PodSecurity");
  const [{ spec }, account] = JSON.parse(
    (await kubectl(["-n", namespace, "get", "deployment/drift", "serviceaccount/drift", "-o", "json"])).stdout,
  ).items;
  const { containers, initContainers, volumes } = spec.template.spec;
  expect(containers[0].volumeMounts.map(({ name }) => name).sort()).toEqual(volumes.map(({ name }) => name).sort());
  expect(containers[0].env.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["NODE_EXTRA_CA_CERTS", "HELM_REGISTRY_CONFIG", "PATH", "HTTPS_PROXY"]),
  );
  expect([volumes.length, initContainers[0].command, account.metadata.annotations.role]).toEqual([
    6,
    ["cp", "/bin/login", "/opt/plugins/"],
    "reader",
  ]);
});
