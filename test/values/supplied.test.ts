import { describe, expect, test } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { check, WEB } from "../support/check.ts";
import { APP, written } from "../support/judge.ts";
import { CHART, chart, claim, configMap, deployment, job, manifest, secret } from "../support/objects.ts";
import { cli, cliJson, Repository, temporaryFile } from "../support/repository.ts";
import { config } from "../support/shop.ts";

const onlyIf = (condition, object) => `{{ if ${condition} }}\n${manifest(object)}\n{{ end }}`;
const classed = (storageClassName) => claim({ spec: { ...claim().spec, storageClassName } });
const web = (image = "web:{{ .Values.image.tag }}") => deployment({ image });
const CLAIM_TEMPLATE = "chart/templates/claim.yaml";
const TOUCH = { "chart/templates/note.yaml": "# Nothing" };

const release = (templates, stored, entry) => ({
  ...chart(templates),
  ...config(entry),
  "chart/values.yaml": "image: {}",
  "state/web.yaml": manifest(stored),
});

describe("a supplied value", () => {
  const BASE = {
    ...release([web()], [web("web:canary"), classed("gp3")], { supplied: ["image.tag", "storageClass"] }),
    [CLAIM_TEMPLATE]: onlyIf(".Values.storageClass", classed("{{ .Values.storageClass }}")),
  };

  test("leaves what depends on it as deployed, and its template cannot go unnoticed", async () => {
    expect(await reviewOf(BASE, TOUCH)).toMatchObject({ conclusion: "success", findings: [], diff: [] });
    expect((await reviewOf(BASE, { [CLAIM_TEMPLATE]: null })).introduced).toContain("error pending-deletion data");
  });

  test("does not hide a change around it", async () => {
    const { diff } = await reviewOf(BASE, chart(web("other:{{ .Values.image.tag }}")));
    expect(diff.slice(1)).toEqual([
      "- ….containers[app].image: web:(supplied)",
      "+ ….containers[app].image: other:(supplied)",
    ]);
    const prefixed = { [CLAIM_TEMPLATE]: onlyIf(".Values.storageClass", classed("fast-{{ .Values.storageClass }}")) };
    expect((await reviewOf(BASE, prefixed)).introduced).toEqual(["error upgrade-fails data"]);
  });

  test("that head no longer reads is an error, unless it is renamed in the deploy too", async () => {
    const renamed = chart(web("web:{{ .Values.image.version }}"));
    expect((await reviewOf(BASE, renamed)).findings).toMatchObject([
      { rule: "rollout-stalls", message: expect.stringContaining("`web:` has no valid tag") },
      { rule: "dead-value", severity: "error", key: "image.tag", remedy: expect.stringContaining("`image.version`") },
    ]);
    const both = { ...renamed, ...config({ supplied: ["image.version", "storageClass"] }) };
    expect((await reviewOf(BASE, both)).introduced).toEqual(["notice release-changed web"]);
  });

  test("may name an object, or a Job that is new on every deploy", async () => {
    const objects = (tag, image) => [configMap({ A: "1" }, `settings-${tag}`), job(`migrate-${tag}`, { image })];
    const base = release(objects("{{ .Values.tag }}", "a"), objects("4f2a", "a"), { supplied: "tag" });
    expect((await reviewOf(base, chart(objects("{{ .Values.tag }}", "b")))).findings).toEqual([]);
  });

  test.each([
    ["the schema's pattern", { "chart/values.schema.json": '{"properties": {"tag": {"pattern": "^v"}}}' }],
    ["a version comparison", { "chart/templates/x.yaml": '# {{ semverCompare ">1.0" .Values.tag }}' }],
  ])("does not fail on %s", async (_, files) => {
    const base = { ...release([web("web:{{ .Values.tag }}")], [web("web:v1")], { supplied: "tag" }), ...files };
    expect(await reviewOf(base, TOUCH)).toMatchObject({ conclusion: "success", findings: [] });
  });

  test("whose text the chart compares keeps what is deployed, and a sample settles it", async () => {
    const base = (supplied) => ({
      ...release([configMap({})], [configMap({}), claim()], { supplied }),
      [CLAIM_TEMPLATE]: onlyIf('eq .Values.stage "prod"', claim()),
    });
    expect(await reviewOf(base(["stage"]), TOUCH)).toMatchObject({ conclusion: "neutral", findings: [] });
    expect((await reviewOf(base(["stage"]), { [CLAIM_TEMPLATE]: null })).introduced).toEqual([
      "error pending-deletion data",
    ]);
    expect(await reviewOf(base({ stage: "prod" }), TOUCH)).toMatchObject({ conclusion: "success", findings: [] });
  });

  test("can be named by a flag, and explain says who supplies it", async () => {
    const files = { ...chart(deployment({ env: [{ name: "TAG", value: "{{ required `tag` .Values.tag }}" }] })) };
    const flags = [...WEB, "--supplied", "tag"];
    const { status, repository } = await check(files, TOUCH, flags);
    const explained = async (name) => (await cli(["explain", name, "--repo", repository.folder, ...flags])).stdout;
    expect([status, await explained("tag"), await explained("TAG")]).toEqual([
      0,
      expect.stringContaining("wins · the deploy supplies it"),
      expect.stringContaining("(the deploy supplies it)"),
    ]);
  });
});

describe("a discovered release", () => {
  test.each([
    ["required", { "chart/templates/b.yaml": '# {{ required "no a" .Values.a }} {{ .Values.b | required "no b" }}' }],
    [
      "a helper",
      {
        "chart/templates/_h.tpl": '{{ define "h" }}{{ required "no a" .Values.a }}{{ end }}',
        "chart/templates/b.yaml": '# {{ include "h" . }}',
      },
    ],
    ["an unset map", { "chart/templates/b.yaml": "# {{ .Values.a.b }}" }],
    ["its schema", { "chart/values.schema.json": '{"required": ["a"]}' }],
    [
      "a subchart",
      {
        "chart/charts/db/Chart.yaml": CHART.replace("web", "db"),
        "chart/charts/db/templates/a.yaml": '# {{ required "x" .Values.a }}',
      },
    ],
  ])("that wants a value on both sides, through %s, is given one", async (_, files) => {
    const base = { ...chart([configMap({}), claim()]), "chart/values-prod.yaml": "", ...files };
    const { introduced, unchecked } = await reviewOf(base, chart(configMap({})));
    expect([introduced, unchecked]).toEqual([
      ["error pending-deletion data"],
      expect.stringMatching(/values? `(db\.)?a/),
    ]);
  });

  test("that stops without naming one is neutral", async () => {
    const base = { ...chart('{{ if not .Values.a }}{{ fail "no" }}{{ end }}'), "chart/values-prod.yaml": "" };
    const { conclusion, findings, unchecked } = await reviewOf(base, TOUCH);
    expect([conclusion, findings, unchecked]).toEqual([
      "neutral",
      [],
      expect.stringContaining("chart/templates/all.yaml:1"),
    ]);
  });
});

describe("an encrypted layer", () => {
  const sops = (data) =>
    `db:\n  password: ENC[AES256_GCM,data:${data},type:str]\n  user: canary\nsops: {version: 3.9.0}\n`;
  const TEMPLATES = [
    secret({ A: "{{ required `no` .Values.db.password }}" }),
    configMap({ USER: "{{ .Values.db.user }}" }),
  ];
  const STORED = [secret({ A: "canary" }), configMap({ USER: "canary" }), claim()];
  const base = (content) => ({
    ...release(TEMPLATES, STORED, { values: ["secrets.yaml"] }),
    [CLAIM_TEMPLATE]: onlyIf(".Values.db.password", claim()),
    "secrets.yaml": content,
  });

  test.each([
    ["SOPS", sops("one"), "success"],
    ["git-crypt", "\0GITCRYPT\0canary", "neutral"],
    ["an absent file", null, "neutral"],
  ])("of %s fails nothing, and hides no deletion", async (_, content, conclusion) => {
    expect(await reviewOf(base(content), TOUCH)).toMatchObject({ conclusion, findings: [], errors: [] });
    const report = await reviewOf(base(content), { [CLAIM_TEMPLATE]: null });
    expect(report.introduced).toEqual(["error pending-deletion data"]);
    expect(JSON.stringify(report)).not.toContain("canary");
  });

  test("that changes is unread, and never shows", async () => {
    const result = await check(base(sops("one")), { "secrets.yaml": sops("two").replace("canary", "canary2") });
    expect(result).toMatchObject({ conclusion: "neutral", unread: [{ path: "secrets.yaml" }] });
    const explained = await cli(["explain", "db.user", "--show-values", "--repo", result.repository.folder]);
    expect((await result.as("text", "--diff", "--show-values")) + explained.stdout).not.toMatch(/canary|ENC/);
  });
});

test("predict takes what a snapshot does not cover as deployed, as check does", async () => {
  const selecting = (app) =>
    deployment({}, { spec: { selector: { matchLabels: { app } } }, template: { labels: { app } } });
  const snapshot = temporaryFile(
    JSON.stringify({
      kind: "ChartDriftSnapshot",
      version: 1,
      takenAt: "2026-01-01T00:00:00Z",
      release: { name: "web", namespace: "shop" },
      cluster: { kubeVersion: "v1.34.0", apis: [] },
      stored: [{ object: selecting("old") }],
      hooks: [],
      live: [],
      absent: [],
    }),
  );
  const proposed = temporaryFile(manifest(selecting("new")));
  const predicted = await cliJson(["predict", "--manifest", snapshot, "--proposed", proposed, ...WEB.slice(2)]);
  expect(predicted).toMatchObject({ outcome: "fails", failures: [{ reason: "immutable" }] });
});

test("explain follows --apply", async () => {
  const { folder } = new Repository(chart(deployment()));
  const withEnv = (...names) => deployment({ env: names.map((name) => ({ name, value: "1" })) });
  const live = written(withEnv("OLD", "BY_HAND"), "kubectl-set", [...APP, "env", { name: "BY_HAND" }]);
  const state = ["--manifest", temporaryFile(manifest(withEnv("OLD"))), "--live", temporaryFile(manifest(live))];
  const explained = async (apply) =>
    (await cliJson(["explain", "BY_HAND", "--repo", folder, ...WEB, ...state, "--apply", apply])).explanations.length;
  expect([await explained("client"), await explained("server")]).toEqual([0, 1]);
});

test("a supplied value in the second of two env entries of one name fails no upgrade", async () => {
  const fromSecret = { name: "HOST", valueFrom: { secretKeyRef: { name: "db", key: "host" } } };
  const web = (...more) =>
    chart([deployment({ env: [...more, fromSecret, { name: "HOST", value: "{{ .Values.host }}" }] })]);
  const repository = new Repository(web());
  repository.commit(web({ name: "MODE", value: "fast" }));
  const flags = ["--base", "HEAD~1", "--chart", "chart", "--supplied", "host"];
  const { releases } = await cliJson(["check", ...flags], { cwd: repository.folder });
  expect(releases[0].effects).toMatchObject({ fails: false, changed: ["Deployment/web"] });
});
