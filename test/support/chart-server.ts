import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { create } from "tar";
import { onTestFinished } from "vitest";
import { claim, configMap, manifest } from "./objects.ts";
import { temporaryFolder, writeTree } from "./repository.ts";

export function archive(files, options = {}) {
  const folder = writeTree(temporaryFolder(), files);
  create(
    { sync: true, gzip: true, cwd: folder, file: join(folder, "chart.tgz"), ...options },
    options.entries ?? ["store"],
  );
  return readFileSync(join(folder, "chart.tgz"));
}

/** The chart `store`, which has a claim until version 2. */
export const storeChart = (version, more = {}) =>
  archive({
    "store/Chart.yaml": `apiVersion: v2\nname: store\nversion: ${version}\n`,
    "store/templates/all.yaml": manifest(configMap({ V: version }, "{{ .Chart.Name }}"), version < "2" ? claim() : []),
    ...more,
  });

/** Answers from `routes` on loopback until the test ends, and records what was asked. */
export async function serve(routes, authorization, challenge = "Basic") {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    const body = routes[request.url];
    response
      .writeHead(authorization && request.headers.authorization !== authorization ? 401 : body ? 200 : 404, {
        "www-authenticate": challenge,
      })
      .end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, requests, routes };
}

export const sha256 = (content) => createHash("sha256").update(content).digest("hex");

export function chartRepository(authorization) {
  const charts = ["1.0.0", "1.1.0", "2.0.0"].map((version) => ({
    version,
    urls: [`store-${version}.tgz`],
    content: storeChart(version),
  }));
  const index = { entries: { store: charts.map(({ content, ...entry }) => ({ ...entry, digest: sha256(content) })) } };
  return serve(
    {
      "/index.yaml": JSON.stringify(index),
      ...Object.fromEntries(charts.map(({ urls, content }) => [`/${urls[0]}`, content])),
    },
    authorization,
  );
}

export const dependingOn = (dependency) => ({
  "chart/Chart.yaml": JSON.stringify({
    apiVersion: "v2",
    name: "web",
    version: "1.0.0",
    dependencies: [{ name: "store", ...dependency }],
  }),
  "chart/templates/all.yaml": manifest(configMap({})),
});
