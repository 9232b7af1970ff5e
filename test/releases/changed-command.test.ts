import { expect, test } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { check } from "../support/check.ts";
import { chart, claim, deployment, manifest } from "../support/objects.ts";
import { config } from "../support/shop.ts";

const COMMAND = "helm upgrade --install web chart -n shop -f prod.yaml";
const script = (...lines) => ({ "deploy.sh": ["#!/bin/sh", ...lines].join("\n") });
const base = (entry = {}, ...commands) => ({
  ...chart(deployment({ image: "web:{{ .Values.tag }}" })),
  "chart/templates/claim.yaml": `{{ if .Values.persistence }}\n${manifest(claim())}\n{{ end }}`,
  "chart/values.yaml": "tag: v1",
  "prod.yaml": "persistence: true",
  "small.yaml": "persistence: false",
  "state/web.yaml": manifest(deployment({ image: "web:v1" }), claim()),
  ...config({ values: "prod.yaml", ...entry }),
  ...script(...(commands.length > 0 ? commands : [COMMAND])),
});

test.each([
  ["one more values file", `${COMMAND} -f small.yaml`],
  ["another values file", COMMAND.replace("prod.yaml", "small.yaml")],
  ["a --set", `${COMMAND} --set persistence=false`],
])("a command that gains %s changes the configured release", async (_, command) => {
  expect((await reviewOf(base(), script(command))).introduced).toContain("error pending-deletion data");
});

test("a changed --set wins over the configuration's", async () => {
  const files = base({ set: { tag: "v1" } }, `${COMMAND} --set tag=v1`);
  expect((await reviewOf(files, script(`${COMMAND} --set tag=v2`))).diff.join()).toContain("web:v2");
});

test.each([
  ["namespace", COMMAND.replace("shop", "store"), "store/web"],
  ["name", COMMAND.replace("web", "site"), "shop/site"],
])("under another %s it installs a second release", async (_, command, place) => {
  const report = await reviewOf(base(), script(command));
  expect(report).toMatchObject({ conclusion: "neutral", introduced: ["warning release-changed web"] });
  expect(report.releases[report.reviewed.indexOf(place)].effects.created).toHaveLength(2);
});

test.each([
  ["goes", ["echo done"]],
  ["becomes an uninstall", ["helm uninstall web -n shop"]],
  ["takes its namespace from a variable", [COMMAND.replace("shop", '"$NAMESPACE"')]],
])("a command that %s is never green", async (_, lines) => {
  const result = await check(base(), script(...lines));
  expect(result.conclusion).not.toBe("success");
  expect(await result.as("markdown")).not.toContain("Changes nothing");
});

test("another command for the same chart is not taken for the release's", async () => {
  const local = "helm upgrade --install web chart -f small.yaml";
  const files = () => base({}, COMMAND, local);
  expect((await reviewOf(files(), script(COMMAND, `${local} --set tag=v2`))).reviewed).toEqual([]);
  expect(await reviewOf(files(), script(local))).toMatchObject({ conclusion: "neutral", findings: [] });
});

test("a command and a configuration that change together are followed once", async () => {
  const head = {
    ...script(`${COMMAND} -f more.yaml`),
    "more.yaml": "tag: v2",
    ...config({ values: ["prod.yaml", "more.yaml"] }),
  };
  const report = await reviewOf(base(), head);
  expect([report.introduced, report.diff.join()]).toEqual([
    ["notice release-changed web"],
    expect.stringContaining("web:v2"),
  ]);
});
