// With every extractor switched off, the net alone keeps a deploying change from being green.
import { expect, test, vi } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { DEPLOYING, IDLE } from "../support/changes.ts";
import { application, applicationSet, documents, fluxKustomization, helmRelease } from "../support/gitops.ts";
import { webChart } from "../support/web-chart.ts";

vi.mock("../../src/releases/discover.ts", async (original) => {
  const { extraction } = await import("../../src/releases/extractor.ts");
  return { ...(await original()), discover: async () => extraction() };
});
vi.mock("../../src/review/guesses/unread.ts", () => ({ guessAtUnread: async () => [] }));

const HELM = "helm upgrade web charts/web";
const FOLLOWED = Object.entries({
  "a chart's defaults": (v) => ({ "charts/web/values.yaml": `mode: m${v}` }),
  "a template": (v) => ({ "charts/web/templates/_helpers.tpl": `{{/* ${v} */}}` }),
  "a file of a chart": (v) => ({ "charts/web/files/nginx.conf": `${v}` }),
  "values by convention": (v) => ({ "envs/blue.yaml": `mode: m${v}` }),
  "an Application": (v) => ({ "a.yaml": documents(application("web", { targetRevision: `v${v}` })) }),
  "an Application's values": (v) => ({
    "a.yaml": documents(application("web", { helm: { valueFiles: ["../../x/y.yaml"] } })),
    "x/y.yaml": `size: ${v}`,
  }),
  "a generator's file": (v) => ({
    "a.yaml": documents(applicationSet([{ git: { files: [{ path: "teams/*/app.json" }] } }], "a")),
    "teams/red/app.json": `{"size": ${v}}`,
  }),
  "a HelmRelease": (v) => ({ "a.yaml": documents(helmRelease("web", { values: { size: v } })) }),
  "a kustomization": (v) => ({
    "a.yaml": documents(fluxKustomization("a", "x")),
    "x/kustomization.yaml": `namePrefix: p${v}`,
  }),
  "a generated ConfigMap": (v) => ({
    "x/kustomization.yaml": "configMapGenerator: [{files: [run.py]}]",
    "x/run.py": `print(${v})`,
  }),
  helmfile: (v) => ({ "helmfile.yaml": `releases: [{name: a, version: ${v}}]` }),
  "helmfile's values": (v) => ({
    "helmfile.yaml": "releases: [{values: ['x/{{ .Environment.Name }}.json']}]",
    "x/default.json": `{"size": ${v}}`,
  }),
  "a script": (v) => ({ "go.sh": `${HELM} --set mode=m${v}` }),
  "a here-document": (v) => ({ "go.sh": `${HELM} -f - <<END\ntest: ${v}\nEND` }),
  "a file that a script reads": (v) => ({ "go.sh": `${HELM} --set mode="$(cat VERSION)"`, VERSION: `${v}` }),
  "--set-file": (v) => ({ "go.sh": `${HELM} --set-file mode=docs/banner.md`, "docs/banner.md": `${v}` }),
  "an included Makefile": (v) => ({
    Makefile: `include pins.mk\ngo:\n\t${HELM} --set mode=$(MODE)\n`,
    "pins.mk": `MODE := m${v}`,
  }),
  "a matrix": (v) => ({
    ".github/workflows/a.yml": `jobs: {a: {strategy: {matrix: {n: [1.1, 1.1${"0".repeat(v)}]}}, steps: [{run: ${HELM}}]}}`,
  }),
}).map(([name, files]) => ({ name, base: { ...webChart(), ...files(1) }, head: files(2) }));

test.each([...DEPLOYING, ...FOLLOWED])("a change through $name is unread", async ({ base, head }) => {
  const changed = Object.keys(head).filter((path) => head[path] !== base[path]);
  expect(await reviewOf(base, head)).toMatchObject({ conclusion: "neutral", reviewed: [], unreadPaths: changed });
});

test.each(IDLE)("$name is still green", async ({ base, head }) => {
  expect((await reviewOf(base, head)).conclusion).toBe("success");
});
