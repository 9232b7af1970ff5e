import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { CHART, chart, claim, configMap, deployment, manifest } from "../support/objects.ts";
import { cliJson, Repository, temporaryFolder } from "../support/repository.ts";
import { config } from "../support/shop.ts";

const TOUCH = { "chart/templates/note.yaml": "# Nothing" };
const COMMAND = "helm upgrade --install web chart -n shop -f prod.yaml";
const limited = (memory) => deployment({ resources: { limits: { memory } } });

function snapshot(objects, values, { days = 0, ...release } = {}) {
  return JSON.stringify({
    kind: "ChartDriftSnapshot",
    version: 1,
    takenAt: new Date(Date.now() - days * 86_400_000).toISOString(),
    release: {
      name: "web",
      namespace: "shop",
      userValuePaths: Object.keys(values).map((key) => [key]),
      userValueSketches: Object.values(values),
      ...release,
    },
    cluster: { kubeVersion: "v1.34.0", apis: [] },
    stored: objects.map((object) => ({ object })),
    hooks: [],
    live: [],
    absent: [],
  });
}

const shop = (state, { command = COMMAND, deployed, ...entry } = {}) => ({
  ...chart(limited("{{ .Values.memory }}")),
  "chart/templates/claim.yaml": `{{ if .Values.persistence }}\n${manifest(claim())}\n{{ end }}`,
  "chart/values.yaml": "memory: 256Mi",
  "prod.yaml": "team: shop",
  "deploy.sh": command,
  "state.json": state,
  ...config({ values: "prod.yaml", deployed: { file: "state.json", ...deployed }, ...entry }),
});
const RAISED = snapshot([limited("4Gi")], { team: "text", memory: "text" });
const rules = ({ findings }) => findings.map(({ origin, rule }) => `${origin} ${rule}`);

test("a known command alone says what is supplied, with `supplied`", async () => {
  expect(rules(await reviewOf(shop(RAISED), TOUCH))).toEqual(["existing hand-edit-reverted"]);
  for (const entry of [{ supplied: "memory" }, { command: `${COMMAND} --set memory="$MEMORY"` }])
    expect(await reviewOf(shop(RAISED, entry), TOUCH)).toMatchObject({ conclusion: "success", findings: [] });
});

test("a one-off value over the command's own --set is taken back", async () => {
  const command = `${COMMAND} --set memory=1Gi,replicas=2`;
  expect(rules(await reviewOf(shop(RAISED, { command }), TOUCH))).toEqual(["existing hand-edit-reverted"]);
  const same = snapshot([limited("1Gi")], { team: "text", memory: "text", replicas: "number" });
  expect(await reviewOf(shop(same, { command }), TOUCH)).toMatchObject({ conclusion: "success", findings: [] });
});

test.each(["$EXTRA", "-f /run/generated.yaml"])("a command with %s is not known in full", async (more) => {
  const report = await reviewOf(shop(RAISED, { command: `${COMMAND} ${more}` }), TOUCH);
  expect(report).toMatchObject({
    conclusion: "neutral",
    findings: [],
    unchecked: expect.stringContaining("`supplied: [memory]`"),
  });
});

test("a layer of unknown keys that the change adds is not told by the stored values", async () => {
  const files = shop(snapshot([limited("256Mi")], { team: "text" }));
  const { unchecked } = await reviewOf(files, { "deploy.sh": `${COMMAND} -f /run/generated.yaml` });
  expect(unchecked).toContain("not even their keys are known");
});

test("a stored value that changes nothing leaves no doubt", async () => {
  const state = snapshot([limited("256Mi")], { team: "text", memory: "text", unread: "text" });
  expect(await reviewOf(shop(state, { command: "" }), TOUCH)).toMatchObject({ conclusion: "success", findings: [] });
});

test("a switch that a one-off value turned on is told by its truth alone", async () => {
  const files = {
    ...shop(snapshot([limited("256Mi"), claim()], { persistence: true })),
    "prod.yaml": "persistence: false",
  };
  const report = await reviewOf(files, TOUCH);
  expect([report.conclusion, rules(report)]).toEqual([
    "neutral",
    ["existing pending-deletion", "existing hand-edit-reverted"],
  ]);
});

test("a merged change that awaits its deploy is no hand edit, in a shallow clone either", async () => {
  const repository = new Repository({
    ...shop(snapshot([limited("4Gi")], { memory: "text" }, { days: 1 })),
    "prod.yaml": "memory: 4Gi",
  });
  repository.commit({ "prod.yaml": "memory: 1Gi" });
  const shallow = temporaryFolder();
  execFileSync("git", ["clone", "-q", "--depth=1", `file://${repository.folder}`, shallow]);
  for (const folder of [repository.folder, shallow])
    expect(await cliJson(["check", "--all", "--repo", folder])).toMatchObject({ conclusion: "success", findings: [] });
});

test("--reuse-values keeps the defaults of a dependency too", async () => {
  const files = (flag) => ({
    ...shop(manifest(limited("256Mi"), configMap({ MODE: "fast" })), { command: `${COMMAND} ${flag}` }),
    ...chart(configMap({ MODE: "{{ .Values.mode }}" }), "chart/charts/db"),
    "chart/Chart.yaml": `${CHART}dependencies: [{name: db, version: 1.0.0}]`,
    "chart/charts/db/Chart.yaml": CHART.replace("web", "db"),
    "chart/charts/db/values.yaml": "mode: fast",
  });
  const changed = async (flag) =>
    (await reviewOf(files(flag), { "chart/charts/db/values.yaml": "mode: slow" })).releases[0].effects.changed;
  expect([await changed("--reuse-values"), await changed("--reset-then-reuse-values")]).toEqual([
    [],
    ["ConfigMap/web-config"],
  ]);
});

test.each([
  [13, undefined, "success"],
  [15, undefined, "neutral"],
  [15, 30, "success"],
  [2, 1, "neutral"],
])("a snapshot of %i days with maxAgeDays %s is %s", async (days, maxAgeDays, conclusion) => {
  const files = shop(snapshot([limited("256Mi")], {}, { days }), { deployed: { maxAgeDays } });
  expect((await reviewOf(files, TOUCH)).conclusion).toBe(conclusion);
});

test("maxAgeDays comes from the base branch, and must be a number of days", async () => {
  const old = snapshot([limited("256Mi")], {}, { days: 15 });
  expect((await reviewOf(shop(old), { ...shop(old, { deployed: { maxAgeDays: 99 } }), ...TOUCH })).conclusion).toBe(
    "neutral",
  );
  const { errors } = await reviewOf(shop(old), shop(old, { deployed: { maxAgeDays: "2w" } }));
  expect(errors).toMatchObject([{ message: expect.stringContaining("expected a number of days") }]);
});
