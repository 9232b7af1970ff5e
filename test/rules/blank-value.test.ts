import { describe, expect, test } from "vitest";
import { blankIn } from "../../src/rules/blank-value/blanks.ts";
import { check, WEB } from "../support/check.ts";
import { judge } from "../support/judge.ts";
import { CHART, configMap, deployment, env, manifest, object, secret } from "../support/objects.ts";

test.each([
  ["admin.example.com", "", "empty"],
  ["--host=admin.example.com", "--host=", "empty"],
  ["a: 1\nhost: db\nb: 2", "a: 1\nhost:\nb: 2", "empty"],
  ['[db]\nhost = "db"\n', '[db]\nhost = ""\n', "empty"],
  ["tls: off\nb: 2", "tls:\n  on: true\nb: 2", undefined],
  ["hosts: db\nb: 2", "hosts:\n- db\nb: 2", undefined],
  ["tags: []\nb: 2", "tags:\nb: 2", undefined],
  ["amqp://queue", "amqp://%!s(<nil>)", "nil"],
  ["", "db:%!d(float64=5432)", "nil"],
  ["db", "<nil>", "nil"],
  ["", 'if [ "$a" = x ]; then grep -v "<nil>"; fi', undefined],
  ["", 'if [ "$a" = "<nil>" ]; then exit; fi', undefined],
  ["", "SELECT * WHERE a LIKE '%!%'", undefined],
  ["http://db:80/a", "http://:80/a", "host"],
  ["postgres://me:pw@db/shop?ssl=on", "postgres://me:pw@/shop?ssl=on", "host"],
  ["--url=https://admin.example.com", "--url=https://admin.", "host"],
  ["db.shop.svc:5432", "db..svc:5432", "host"],
  ["db:5432", ":5432", "host"],
  ["web-redis:6379", "-redis:6379", "host"],
  ["0.0.0.0:8080", ":8080", undefined],
  ["http://localhost:80", "http://:80", undefined],
  ["tcp://docker:2375", "unix:///run/docker.sock", undefined],
  ["postgres://db/shop", "postgres:///shop?host=/run", undefined],
  ["example.com", ".example.com", undefined],
  ["www.example.com", "example.com", undefined],
])("%j becomes %j: %s", (old, next, kind) => {
  expect(blankIn(old, next)?.kind).toBe(kind);
});

describe("where a setting lies", () => {
  test.each([
    ["a variable", (url) => deployment({ env: env({ URL: url }) })],
    ["an argument", (url) => deployment({ args: ["--url", url] })],
    ["a ConfigMap's file", (url) => configMap({ "a.yaml": `a: 1\nurl: ${url}\n` })],
    ["a Secret", (url) => secret({ URL: url })],
    ["an annotation", (url) => deployment({}, { metadata: { annotations: { "example.com/url": url } } })],
    ["a custom resource", (url) => object("example.com/v1", "Queue", "orders", { spec: { peers: [{ url }] } })],
  ])("%s", (_, holding) => {
    const result = judge({ base: [holding("http://canary:80/canary")], head: [holding("http://:80/canary")] });
    expect(result.of("blank-value")).toHaveLength(1);
    expect(result.messages("blank-value")).not.toContain("canary");
  });

  test("a new object may hold the text for nil", () => {
    expect(judge({ base: [], head: [configMap({ A: "%!s(<nil>)" })] }).loud).toEqual(["warning blank-value"]);
  });

  test("what stands empty in a plain object was typed so", () => {
    expect(judge({ base: [configMap({ A: "b" })], head: [configMap({ A: "" })] }).of("blank-value")).toEqual([]);
  });
});

describe("who asked for it", () => {
  const reading = (action) => ({ "chart/templates/all.yaml": manifest(deployment({ args: [`--host=${action}`] })) });
  const base = {
    "chart/Chart.yaml": CHART,
    "chart/values.yaml": "host: ''\ndomain: example.com\npublic: true",
    "prod.yaml": "host: admin",
    ...reading("{{ if .Values.public }}{{ .Values.host }}{{ end }}"),
  };
  const WARNED = ["warning blank-value --host"];

  test.each([
    ["the template reads another key", reading("{{ .Values.hostname }}"), WARNED],
    ["the value moves to a key that nothing reads", { "prod.yaml": "hots: admin" }, WARNED],
    ["the values empty it", { "prod.yaml": "host: ''" }, []],
    ["the values drop it", { "prod.yaml": "{}" }, []],
    ["the values switch it off", { "prod.yaml": "host: admin\npublic: false" }, []],
    [
      "the values empty it beside a changed template",
      { "prod.yaml": "host: ''", ...reading("{{ .Values.host }}") },
      [],
    ],
  ])("%s", async (_, head, expected) => {
    const { introduced } = await check(base, head, [...WEB, "-f", "prod.yaml"]);
    expect(introduced.filter((it) => it.includes("blank-value"))).toEqual(expected);
  });

  test("a default that is dropped while a template reads it", async () => {
    const { introduced } = await check(
      { ...base, ...reading("{{ .Values.domain }}") },
      { "chart/values.yaml": "{}" },
      WEB,
    );
    expect(introduced).toContain(WARNED[0]);
  });
});
