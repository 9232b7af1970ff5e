import { describe, expect, test } from "vitest";
import { check, WEB } from "../support/check.ts";
import { judge } from "../support/judge.ts";
import { claim, deployment, env, manifest } from "../support/objects.ts";

const PG = "/var/lib/postgresql/data";

function database(image, mountPath = PG, more = {}, pod = {}) {
  const container = { image, volumeMounts: [{ name: "data", mountPath }], ...more };
  const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
  return [claim(), deployment(container, { pod: { volumes, ...pod }, spec: { strategy: { type: "Recreate" } } })];
}

const verdicts = (base, head) =>
  judge({ base, head })
    .of("version-jump")
    .map((it) => it.split(" ")[1]);

describe("a database on its old files", () => {
  test.each([
    ["postgres:14.5", "postgres:17.6", PG, "error"],
    ["postgres:9.5", "postgres:9.6-alpine", PG, "error"],
    ["postgres:17", "postgres:18", "/var/lib/postgresql", "error"],
    [
      "bitnami/postgresql:15.4.0-debian-11-r1",
      "docker.io/bitnamilegacy/postgresql:16.1.0",
      "/bitnami/postgresql",
      "error",
    ],
    ["pgvector/pgvector:0.7.0-pg15", "pgvector/pgvector:0.8.0-pg16", PG, "error"],
    ["registry.example/db/postgres:14", "registry.example/db/postgres:15", PG, "warning"],
    ["postgres:17", "postgres:14", PG, "warning"],
    ["postgres:16.1", "postgres:16.4", PG, undefined],
    ["postgres:16.4", "postgres:16.1", PG, undefined],
    ["postgres:16", "postgres:latest", PG, undefined],
    ["postgres:14", "postgres:17", "/backups", undefined],
    ["postgres:14", "pgautoupgrade/pgautoupgrade:17-alpine", PG, undefined],
    ["postgis/postgis:16-3.3", "postgis/postgis:16-3.5", PG, undefined],
    ["timescale/timescaledb:1.7.5-pg12", "timescale/timescaledb:2.0.0-pg12", PG, undefined],
    ["mysql:5.7.44", "mysql:8.4.0", "/var/lib/mysql", "error"],
    ["mysql:8.0.36", "mysql:9.1", "/var/lib/mysql", "error"],
    ["mysql:5.7", "mysql:8.0", "/var/lib/mysql", undefined],
    ["mysql:8", "mysql:9", "/var/lib/mysql", undefined],
    ["mysql:8.0", "mariadb:11.4", "/var/lib/mysql", "error"],
    ["mysql:5.7", "mariadb:10.6", "/var/lib/mysql", undefined],
    ["mariadb:10.3", "mariadb:11.4", "/var/lib/mysql", undefined],
    ["mariadb:11.4", "mariadb:10.11", "/var/lib/mysql", "warning"],
    ["mongo:4.4", "mongo:6.0", "/data/db", "error"],
    ["mongo:4.4", "mongo:5.0", "/data/db", undefined],
    ["elasticsearch:7.10.2", "elasticsearch:8.5.0", "/usr/share/elasticsearch/data", "error"],
    ["elasticsearch:7.17.3", "elasticsearch:8.5.0", "/usr/share/elasticsearch/data", undefined],
    ["rabbitmq:3.11-management", "rabbitmq:4.0-management", "/var/lib/rabbitmq", "warning"],
    ["rabbitmq:3.13", "rabbitmq:4.1", "/var/lib/rabbitmq", undefined],
    ["redis:6.2", "redis:8.0", "/data", undefined],
    ["redis:6.2", "redis:6.0", "/data", undefined],
    ["redis:7.2", "redis:6.2", "/data", "warning"],
    ["redis:7.4", "valkey/valkey:8.0", "/data", "warning"],
    ["redis:7.2", "valkey/valkey:8.0", "/data", undefined],
  ])("%s to %s with a claim at %s: %s", (from, to, folder, severity) => {
    expect(verdicts(database(from, folder), database(to, folder))).toEqual(severity ? [severity] : []);
  });

  test.each([
    ["flags", { args: ["-c", "max_connections=200"] }, ["error"]],
    ["a script that starts the server", { command: ["sh", "-c", "exec docker-entrypoint.sh postgres"] }, ["warning"]],
    ["a client", { command: ["pg_receivewal", "-D", PG] }, []],
    ["a client that logs in as postgres", { command: ["sh", "-c", "pg_dump -U postgres"] }, []],
    ["a data folder off the claim", { env: env({ PGDATA: "/tmp/data" }) }, []],
  ])("with %s", (_, more, expected) => {
    expect(verdicts(database("postgres:14", PG, more), database("postgres:17", PG, more))).toEqual(expected);
  });

  test("a new data folder holds no old files", () => {
    const inFolder = (major, name) => database(`postgres:${major}`, "/db", { env: env({ PGDATA: `/db/${name}` }) });
    expect(verdicts(inFolder(14, "main"), inFolder(17, "main"))).toEqual(["error"]);
    expect(verdicts(inFolder(14, "14"), inFolder(17, "17"))).toEqual([]);
  });

  test("a StatefulSet's own claims count, and a pod's scratch space does not", () => {
    const set = (image, spec, pod) =>
      deployment({ image, volumeMounts: [{ name: "data", mountPath: PG }] }, { kind: "StatefulSet", spec, pod });
    const claims = { volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim().spec }] };
    expect(verdicts([set("postgres:14", claims)], [set("postgres:15", claims)])).toEqual(["error"]);
    const scratch = { volumes: [{ name: "data", emptyDir: {} }] };
    expect(verdicts([set("postgres:14", {}, scratch)], [set("postgres:15", {}, scratch)])).toEqual([]);
  });

  test("an init container that converts the files leaves the jump not checked", () => {
    const initContainers = [
      { name: "convert", image: "pgautoupgrade/pgautoupgrade:17", volumeMounts: [{ name: "data", mountPath: PG }] },
    ];
    const result = judge({ base: database("postgres:14"), head: database("postgres:17", PG, {}, { initContainers }) });
    expect(result.loud).toEqual([]);
    expect(result.unchecked).toMatchObject([{ what: "whether PostgreSQL 17 opens the files of PostgreSQL 14" }]);
  });
});

describe("an image that goes back", () => {
  const template = manifest(
    deployment({ image: "registry.example/web:{{ .Values.tag | default .Chart.AppVersion }}" }),
  );
  const chart = (version, appVersion, folder = "chart") => ({
    [`${folder}/Chart.yaml`]: `apiVersion: v2\nname: web\nversion: ${version}\nappVersion: ${appVersion}\n`,
    [`${folder}/templates/all.yaml`]: template,
    "prod.yaml": "{}",
  });
  const base = chart("2.3.0", "6.10.5");

  test.each([
    ["with a chart that goes forward", chart("2.3.1", "6.8.6"), ["warning version-jump web"]],
    ["with a chart that goes back too", chart("2.2.0", "6.8.6"), []],
    ["because the values say so", { ...chart("2.3.1", "6.11.0"), "prod.yaml": "tag: 6.8.6" }, []],
  ])("%s", async (_, head, expected) => {
    expect((await check(base, head, [...WEB, "-f", "prod.yaml"])).introduced).toEqual(expected);
  });

  test("with a dependency that goes forward", async () => {
    const parent = { "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n" };
    const sides = [chart("2.3.0", "6.10.5", "chart/charts/web"), chart("3.0.0", "6.9.0", "chart/charts/web")];
    const { findings } = await check({ ...parent, ...sides[0] }, sides[1], WEB);
    expect(findings).toMatchObject([
      { message: expect.stringContaining("`web` goes forward from `2.3.0` to `3.0.0`") },
    ]);
  });
});
