import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { ArchiveCache } from "../../src/sources/chart/archive-cache.ts";
import { chartRepository, dependingOn, serve, sha256, storeChart } from "../support/chart-server.ts";
import { check, WEB } from "../support/check.ts";
import { CHART, chart, claim, configMap, manifest } from "../support/objects.ts";
import { temporaryFolder } from "../support/repository.ts";
import { config } from "../support/shop.ts";

const CLAIM_DELETED = ["error pending-deletion data"];

test("a change in a file:// dependency, or behind a link, touches the release", async () => {
  const store = {
    "store/Chart.yaml": CHART.replace("web", "store"),
    "store/templates/claim.yaml": { link: "../../shared/claim.yaml" },
    "shared/claim.yaml": manifest(claim()),
  };
  const base = { ...dependingOn({ version: "1.0.0", repository: "file://../store" }), ...store };
  expect((await check(base, { "shared/claim.yaml": "" }, WEB)).introduced).toEqual(CLAIM_DELETED);
});

test("a range takes the newest match unless the lock pins another, and an alias renames it", async () => {
  const { url: repository, requests } = await chartRepository();
  const lock = JSON.stringify({ dependencies: [{ name: "store", repository, version: "1.0.0" }] });
  const result = await check(
    { ...dependingOn({ repository, version: ">=1.0.0, <2", alias: "db" }), "chart/Chart.lock": lock },
    { "chart/Chart.lock": null },
    WEB,
  );
  expect(result.diff).toEqual(["@@ ConfigMap/db @@", "- data.V: 1.0.0", "+ data.V: 1.1.0"]);
  requests.length = 0;
  await result.as("json");
  expect(requests).toEqual(["/index.yaml"]);
});

test("the bump of a remote chart is reviewed, with the operator's credentials", async () => {
  const { url: repository } = await chartRepository(`Basic ${btoa("robot:canary")}`);
  const [base, head] = ["1.1.0", "2.0.0"].map((version) =>
    config({ chart: "store", repository, version, deployed: undefined }),
  );
  const settings = { chartRepositories: [{ url: repository, username: "robot", passwordEnv: "CHARTS_PASSWORD" }] };
  expect((await check(base, head, [], { settings, env: { CHARTS_PASSWORD: "canary" } })).introduced).toEqual(
    CLAIM_DELETED,
  );
  expect(await check(base, head)).toMatchObject({
    status: 2,
    errors: [{ message: expect.stringContaining("needs the operator's credentials") }],
  });
});

test("a repository that base does not name is not contacted until that is allowed", async () => {
  const { url: repository, requests } = await chartRepository();
  const result = await check(chart(configMap({})), dependingOn({ repository, version: "1.0.0" }), WEB);
  expect([result.conclusion, requests]).toEqual(["action_required", []]);
  expect(JSON.parse(await result.as("json", "--allow-new-repositories")).conclusion).toBe("neutral");
});

test("a registry's download that does not match its digest is not used", async () => {
  const digest = `sha256:${sha256(storeChart("2.0.0"))}`;
  const { url } = await serve({
    "/v2/charts/store/manifests/2.0.0": JSON.stringify({ layers: [{ mediaType: "application/tar+gzip", digest }] }),
    [`/v2/charts/store/blobs/${digest}`]: storeChart("2.0.1"),
  });
  const repository = `${url.replace("http", "oci")}/charts`;
  const settings = { chartRepositories: [{ url: repository, plainHttp: true }] };
  const { errors } = await check(chart(configMap({})), dependingOn({ repository, version: "2.0.0" }), WEB, {
    settings,
  });
  expect(errors).toMatchObject([{ message: expect.stringContaining("does not match its digest") }]);
});

test("a missing version is named", async () => {
  const { url: repository } = await chartRepository();
  const to = (version) =>
    check(dependingOn({ repository, version: "1.0.0" }), dependingOn({ repository, version }), WEB);

  expect((await to("3.0.0")).findings).toMatchObject([
    { message: expect.stringContaining("has no `store` that matches `3.0.0`") },
  ]);
});

test("a vendored subchart of the wrong version is reported, and one of the right version is not", async () => {
  const base = { ...dependingOn({ version: "1.x" }), "chart/charts/store-1.0.0.tgz": storeChart("1.0.0") };
  expect((await check(base, dependingOn({ version: "2.0.0" }), WEB)).introduced).toEqual([
    "warning stale-dependency store",
  ]);
  expect((await check(base, dependingOn({ version: "~1.0" }), WEB)).introduced).toEqual([]);
});

test("the cache stays within its size", async () => {
  const folder = temporaryFolder();
  const cache = new ArchiveCache(folder, 250);
  for (const key of ["a", "b", "c", "d"]) await cache.get(key, async () => Buffer.alloc(100));
  expect(readdirSync(folder)).toHaveLength(2);
});

test("a registry that asks for a token gets one from its realm", async () => {
  const content = storeChart("2.0.0");
  const layers = [
    { mediaType: "application/vnd.cncf.helm.chart.content.v1.tar+gzip", digest: `sha256:${sha256(content)}` },
  ];
  const realm = await serve({ "/token?scope=pull": '{"token": "granted"}' });
  const routes = {
    "/v2/charts/store/manifests/2.0.0": JSON.stringify({ layers }),
    [`/v2/charts/store/blobs/${layers[0].digest}`]: content,
  };
  const { url } = await serve(routes, "Bearer granted", `Bearer realm="${realm.url}/token",scope="pull"`);
  const repository = `${url.replace("http", "oci")}/charts`;
  const settings = { chartRepositories: [{ url: repository, plainHttp: true }] };
  expect(
    (await check(chart(configMap({})), dependingOn({ repository, version: "2.0.0" }), WEB, { settings })).diff,
  ).toEqual(["+ ConfigMap/store (new)", "+   keys: V"]);
});
