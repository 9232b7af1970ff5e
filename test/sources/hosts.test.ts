// Every chart host, version and range that Helm takes.
import { once } from "node:events";
import { createServer } from "node:http";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { inRange } from "../../src/sources/chart/version.ts";
import { chartRepository, dependingOn, serve, storeChart } from "../support/chart-server.ts";
import { check, WEB } from "../support/check.ts";
import { CHART, chart, configMap } from "../support/objects.ts";
import { temporaryFolder, writeTree } from "../support/repository.ts";

test("ranges are read as Helm reads them", async () => {
  const versions =
    "0.0.3 0.1.0 0.2.5 1 1.0 v1.2.0 1.2.0-rc.1 1.2.3 1.2.3+up2 1.2.3-beta 1.3.0 1.10.0 2.0.0-alpha 2.0.0 2024.01.5".split(
      " ",
    );
  const ranges =
    "*|1|1.0|1.2|1.2.x|1.x|=1.2.3|v1.2.3|1.2.3+up1|!=1.2.3|!=1.2|>1|>1.2|>=1.2|=>1.2|<1.2|<=1.2|=<1|~1|~1.2|~1.2.3|~>1.2|^1.2|^0.2|^0.0.3|^0|>=0.0.0-0|>=1.2-0|^1.2.0-0|~1.2.0-0|1.2 - 1.3|>= 1.2, < 2|>=1.0.0-0 <2.0.0|>1.2.0-rc.0 <=2.0.0-beta"
      .split("|")
      .concat("<1 || >=2");
  const template =
    'pairs: "{{ range $r := .Values.ranges }}{{ range $v := $.Values.versions }}{{ if semverCompare $r $v }}{{ $v }} in {{ $r }};{{ end }}{{ end }}{{ end }}"';
  const files = {
    "Chart.yaml": CHART,
    "values.yaml": JSON.stringify({ versions, ranges }),
    "templates/a.yaml": template,
  };
  const { stdout } = await execa(process.env.HELM_BIN, ["template", writeTree(temporaryFolder(), files)]);
  const ours = ranges.flatMap((range) => versions.filter((it) => inRange(it, range)).map((it) => `${it} in ${range}`));
  expect(ours).toEqual(/"(.*);"/.exec(stdout)[1].split(";"));
});

async function versionFrom(repository, version, options = {}) {
  const report = await check(
    chart(configMap({})),
    { ...dependingOn({ repository, version }) },
    [...WEB, "--allow-new-repositories"],
    options,
  );
  return (
    report.errors[0]?.message ??
    report.findings[0]?.message ??
    report.diff.find((line) => line.startsWith("+ ConfigMap/"))
  );
}

const named = (version, name) =>
  storeChart(version, { "store/templates/all.yaml": JSON.stringify(configMap({}, name)) });

test("an index may have builds of one version, short versions, bad entries and wrong digests", async () => {
  const index = `entries:
  other: [{urls: 7}, null]
  store:
  - {name: store}
  - {version: 1.0.0+up1, urls: [up1.tgz]}
  - {version: 1.0.0+up2, urls: [up2.tgz], digest: wrong}
  - version: 1.10
    urls: [short.tgz]
`;
  const { url } = await serve({
    "/index.yaml": index,
    "/up1.tgz": named("1.0.0+up1", "up1"),
    "/up2.tgz": named("1.0.0+up2", "up2"),
    "/short.tgz": named('"1.10"', "short"),
  });
  expect(await versionFrom(url, "1.0.0+up2")).toContain("ConfigMap/up2");
  expect(await versionFrom(url, "^1.2")).toContain("ConfigMap/short");
});

test("a host may ask us to wait, and call its archive gzip-encoded", async () => {
  let refusals = 2;
  const server = createServer(({ url }, response) => {
    if (refusals-- > 0) response.writeHead(429, { "retry-after": "0" }).end();
    else if (url === "/index.yaml") response.end("entries: {store: [{version: 2.0.0, urls: [a.tgz]}]}");
    else response.writeHead(200, { "content-encoding": "gzip" }).end(storeChart("2.0.0"));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  expect(await versionFrom(`http://127.0.0.1:${server.address().port}`, "2.0.0")).toContain("ConfigMap/store");
});

test("a mirror stands in for a repository, with its own login, also where its index names the original", async () => {
  const url = "https://charts.example/stable";
  const mirror = await chartRepository(`Basic ${btoa("robot:canary")}`);
  mirror.routes["/index.yaml"] = mirror.routes["/index.yaml"].replaceAll('"store-', `"${url}/store-`);
  const settings = { chartRepositories: [{ url, mirror: mirror.url, username: "robot", passwordEnv: "PASSWORD" }] };
  expect(await versionFrom(url, "2.0.0", { settings, env: { PASSWORD: "canary" } })).toContain("ConfigMap/store");
  expect(mirror.requests).toContain("/store-2.0.0.tgz");
});

test("a maintenance page is no fault of the change, and is not kept", async () => {
  const { url, routes } = await chartRepository();
  const archive = routes["/store-2.0.0.tgz"];
  routes["/store-2.0.0.tgz"] = "<html>Back soon</html>";
  expect(await versionFrom(url, "2.0.0")).toContain("is not a chart archive");
  routes["/store-2.0.0.tgz"] = archive;
  expect(await versionFrom(url, "2.0.0")).toContain("ConfigMap/store");
});
