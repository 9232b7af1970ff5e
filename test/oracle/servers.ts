// A git server and a chart repository, on loopback.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createGunzip } from "node:zlib";
import { create } from "tar";
import { parse } from "yaml";
import { temporaryFolder, writeTree } from "../support/repository.ts";

export async function listen(handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

/** Git's smart protocol, for fetching only. */
export async function serveGit(folder) {
  const { url, close } = await listen((request, response) => {
    const isGreeting = request.method === "GET";
    const args = ["upload-pack", "--stateless-rpc", ...(isGreeting ? ["--advertise-refs"] : []), folder];
    const git = spawn("git", args, { stdio: ["pipe", "pipe", "ignore"] });
    response.setHeader("content-type", `application/x-git-upload-pack-${isGreeting ? "advertisement" : "result"}`);
    if (isGreeting) response.write("001e# service=git-upload-pack\n0000");
    const body = request.headers["content-encoding"] === "gzip" ? request.pipe(createGunzip()) : request;
    body.pipe(git.stdin);
    git.stdout.pipe(response);
  });
  return { url: `${url}/acme/shop.git`, close };
}

function packaged(files) {
  const chart = parse(files["Chart.yaml"]);
  const folder = temporaryFolder();
  const file = `${chart.name}-${chart.version}.tgz`;
  writeTree(join(folder, chart.name), files);
  create({ sync: true, gzip: true, cwd: folder, file: join(folder, file) }, [chart.name]);
  const content = readFileSync(join(folder, file));
  return { content, entry: { ...chart, urls: [file], digest: createHash("sha256").update(content).digest("hex") } };
}

export function serveCharts(charts = []) {
  const routes = {};
  const entries = {};
  for (const { content, entry } of charts.map(packaged)) {
    routes[`/${entry.urls[0]}`] = content;
    entries[entry.name] = [entry, ...(entries[entry.name] ?? [])];
  }
  routes["/index.yaml"] = JSON.stringify({ apiVersion: "v1", entries });
  return listen(({ url }, response) => response.writeHead(routes[url] ? 200 : 404).end(routes[url]));
}
