import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { askForImages } from "../../src/sources/images/registry.ts";
import { check, WEB } from "../support/check.ts";
import { chart, deployment } from "../support/objects.ts";
import { LOGIN, startRegistry } from "../support/registry.ts";

const { username, password } = LOGIN;
const digestOf = (text) => `sha256:${createHash("sha256").update(text).digest("hex")}`;

/** An image without layers, pushed as a client would. */
async function pushImage(host, name, tag) {
  const authorization = `Basic ${btoa(`${username}:${password}`)}`;
  const send = async (url, method, type, body) => {
    const response = await fetch(url, { method, body, headers: { authorization, "content-type": type } });
    expect(response.ok).toBe(true);
    return response;
  };
  const config = JSON.stringify({ os: "linux", architecture: "amd64" });
  const upload = await send(`http://${host}/v2/${name}/blobs/uploads/`, "POST", "text/plain");
  await send(`${upload.headers.get("location")}&digest=${digestOf(config)}`, "PUT", "application/octet-stream", config);
  const mediaType = "application/vnd.oci.image.manifest.v1+json";
  const manifest = JSON.stringify({
    schemaVersion: 2,
    mediaType,
    config: { mediaType: "application/vnd.oci.image.config.v1+json", digest: digestOf(config), size: config.length },
    layers: [],
  });
  await send(`http://${host}/v2/${name}/manifests/${tag}`, "PUT", mediaType, manifest);
  return digestOf(manifest);
}

test("a new image that a real registry does not have is a warning, and only a clear answer counts", async () => {
  const host = await startRegistry();
  const digest = await pushImage(host, "shop/web", "2.0.0");
  const containers = (...images) =>
    chart(images.map((image, index) => deployment({ image: `${host}/${image}` }, { name: `web-${index}` })));
  const base = containers("shop/web:gone");
  const head = containers(
    "shop/web:gone",
    "shop/web:2.0.0",
    `shop/web:any@${digest}`,
    "shop/web:2.0.1",
    "shop/wbe:2.0.0",
  );
  const chartRepositories = [{ url: `oci://${host}/charts`, plainHttp: true, username, passwordEnv: "PASSWORD" }];
  const checkWith = (settings) => check(base, head, WEB, { settings, env: { PASSWORD: password } });

  const asked = await checkWith({ verifyImages: [host], chartRepositories });
  expect(asked.introduced).toEqual(["warning rollout-stalls web-3", "warning rollout-stalls web-4"]);
  expect(asked.unchecked).not.toContain("the image");
  expect(asked.stdout).not.toContain(password);

  const withoutLogin = await checkWith({ verifyImages: [host] });
  expect(withoutLogin.introduced).toEqual([]);
  expect(withoutLogin.unchecked).toContain(`\`${host}/shop/web:2.0.1\` exists: its registry answered 401`);
});

test("only a named registry is asked, and a 404 that is no registry's proves nothing", async () => {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.writeHead(404).end("<h1>Not Found</h1>");
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  const ask = async (policy) => [
    ...(await askForImages([`${host}/web`], { configured: [], mayAsk: true, ...policy })).values(),
  ];

  expect(await ask({ hosts: ["registry.example"] })).toEqual([]);
  expect(await ask({ hosts: [host], mayAsk: false })).toMatchObject([{ state: "unknown" }]);
  expect(requests).toEqual([]);
  expect(await ask({ hosts: [host] })).toEqual([{ state: "unknown", reason: "its registry answered 404" }]);
  expect(requests).toEqual(["/v2/web/manifests/latest"]);
});
