import { chmodSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { parseOperatorSettings } from "../../src/config/operator.ts";
import { ChartFetcher } from "../../src/sources/chart/fetcher.ts";
import { dependingOn, storeChart } from "../support/chart-server.ts";
import { check, WEB } from "../support/check.ts";
import { freshGitHub } from "../support/recovery.ts";
import { LOGIN, startRegistry } from "../support/registry.ts";
import { temporaryFile, temporaryFolder, writeTree } from "../support/repository.ts";
import { config } from "../support/shop.ts";

const { username, password } = LOGIN;

/** A real private registry, to which real Helm has pushed three versions. */
async function registry() {
  const host = await startRegistry();
  const HOME = temporaryFolder();
  for (const version of ["1.0.0", "1.1.0+build", "2.0.0"]) {
    const args = [
      "push",
      temporaryFile(storeChart(version), "store.tgz"),
      `oci://${host}/charts`,
      "--plain-http",
      "--username",
      username,
      "--password",
      password,
    ];
    await execa(process.env.HELM_BIN, args, { env: { HOME } });
  }
  return `oci://${host}/charts`;
}

test("a dependency is pulled from a private OCI registry, by range and by version", async () => {
  const repository = await registry();
  const sides = ["^1.0.0", "2.0.0"].map((version) => dependingOn({ repository, version }));
  const withLogin = (login) => ({
    settings: { chartRepositories: [{ url: repository, plainHttp: true, ...login }] },
    env: { PASSWORD: password },
  });
  const { introduced, diff, stdout } = await check(...sides, WEB, withLogin({ username, passwordEnv: "PASSWORD" }));
  expect(introduced).toEqual(["error pending-deletion data"]);
  expect(diff).toContain("- data.V: 1.1.0+build");
  expect(stdout).not.toContain(password);
  expect(await check(...sides, WEB, withLogin({}))).toMatchObject({
    status: 2,
    errors: [{ message: expect.stringContaining("401") }],
  });
});

test("a chart is pulled by a tag that spells `+` as `_`, and by a digest wherever that is written", async () => {
  const repository = await registry();
  const manifest = await fetch(`http://${new URL(repository).host}/v2/charts/store/manifests/1.1.0_build`, {
    headers: {
      accept: "application/vnd.oci.image.manifest.v1+json",
      authorization: `Basic ${btoa(`${username}:${password}`)}`,
    },
  });
  const digest = manifest.headers.get("docker-content-digest");
  vi.stubEnv("PASSWORD", password);
  onTestFinished(() => void vi.unstubAllEnvs());
  const chartRepositories = [{ url: repository, plainHttp: true, username, passwordEnv: "PASSWORD" }];
  const settings = parseOperatorSettings(JSON.stringify({ chartRepositories }), "settings");
  const pull = (name, version) =>
    new ChartFetcher(settings.limits, temporaryFolder()).fetch(
      { repository, name, version },
      { configured: settings.chartRepositories, isAllowed: () => true },
    );
  for (const [name, version] of [
    ["store", "1.1.0_build"],
    ["store", "1.1.0+build"],
    ["store", "1.1.x"],
    ["store", digest],
    ["store", `2.0.0@${digest}`],
    ["store:1.1.0_build", "*"],
    [`store@${digest}`, "*"],
    [`store:1.1.0_build@${digest}`, "*"],
  ]) {
    expect(gunzipSync(await pull(name, version)).toString(), `${name} ${version}`).toContain("1.1.0+build");
  }
  await expect(pull("store", `sha256:${"0".repeat(64)}`)).rejects.toThrow("404");
});

test("a login comes from `helm registry login` or a credential helper, and the App offers it only where allowed", async () => {
  const repository = await registry();
  const { host } = new URL(repository);
  const sides = ["1.0.0", "2.0.0"].map((version) => dependingOn({ repository, version }));
  const settingsWith = (more = {}) => ({ chartRepositories: [{ url: repository, plainHttp: true, ...more }] });
  const fresh = (env) => ({ CHART_DRIFT_CACHE: temporaryFolder(), HOME: temporaryFolder(), ...env });

  const loggedIn = { HELM_REGISTRY_CONFIG: join(temporaryFolder(), "config.json") };
  const login = ["registry", "login", host, "--plain-http", "--username", username, "--password", password];
  await execa(process.env.HELM_BIN, login, { env: fresh(loggedIn) });
  const helpers = writeTree(temporaryFolder(), {
    "config.json": JSON.stringify({ credHelpers: { [host]: "cloud" } }),
    "docker-credential-cloud": `#!/bin/sh\n[ "$(cat)" = ${host} ] && echo '{"Username":"${username}","Secret":"${password}"}'\n`,
  });
  chmodSync(join(helpers, "docker-credential-cloud"), 0o755);
  const errorsWith = async (env) => (await check(...sides, WEB, { settings: settingsWith(), env: fresh(env) })).errors;
  expect(await errorsWith(loggedIn)).toEqual([]);
  expect(await errorsWith({ DOCKER_CONFIG: helpers, PATH: `${helpers}:${process.env.PATH}` })).toEqual([]);
  expect((await errorsWith({ DOCKER_CONFIG: helpers }))[0].message).toContain("`docker-credential-cloud` failed");

  const shared = fresh(loggedIn);
  for (const [registryLogin, words] of [
    [true, "deletes `PersistentVolumeClaim/data`"],
    [false, "401"],
  ]) {
    const { github, start } = await freshGitHub();
    await start({ settings: settingsWith({ registryLogin }), env: shared });
    const hosted = github.host({ ...sides[0], ...config({ deployed: undefined }) });
    const sha = await hosted.push(1, sides[1]);
    await expect.poll(() => hosted.checksOn(sha)[0]?.output?.summary).toContain(words);
  }
});
