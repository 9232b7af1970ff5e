// Generated repositories and edits. The truth is plain `helm template`, with the arguments that the generator knows.
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { reviewOf, shopRepository } from "../support/catalog.ts";
import { manifest, object } from "../support/objects.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { webChart } from "../support/web-chart.ts";

const asSet = (inline) => Object.entries(inline).flatMap(([key, value]) => ["--set", `${key}=${value}`]);

const commandOf = ({ chart, values, inline }) => ["helm upgrade site", chart, "-f", values, ...asSet(inline)].join(" ");

/** What stands around a command. */
const WRAPPERS = [
  (command) => command,
  (command) => `vault-exec prod -- ${command}`,
  (command) => `ssh bastion "${command}"`,
  (command) => `ship() {\n  ${command}\n}\nretry_with_backoff ship`,
  (command) => `COMMAND="${command}"\neval "$COMMAND"`,
  (command) => command.replace("helm upgrade", "shipwright roll"),
];
const workflow = (run) => JSON.stringify({ on: "push", jobs: { a: { steps: [{ run }] } } });
/** Where it stands, and what leads there. */
const RUNNERS = [
  (text, folder) => ({ [`${folder}/go.sh`]: text }),
  (text, folder) => ({ ".github/workflows/a.yml": workflow(`bash ${folder}/go`), [`${folder}/go`]: text }),
  (text, folder) => ({
    Makefile: `go:\n\t./${folder}/a.sh\n`,
    [`${folder}/a.sh`]: '. "$(dirname "$0")/b.sh"',
    [`${folder}/b.sh`]: text,
  }),
  (text) => ({ ".github/workflows/a.yml": workflow(text) }),
  (text) => ({ Jenkinsfile: `stage('Go') {\n  sh '''\n${text}\n'''\n}` }),
  (text) => ({ "Taskfile.yml": JSON.stringify({ tasks: { go: { cmds: [text] } } }) }),
  (text, folder) => ({ [`${folder}/pipeline.yaml`]: `steps:\n- run: |\n${text.replace(/^/gm, "    ")}` }),
];

/** Each gives the files that define the release. Those without `inline` cannot hold values of their own. */
const DEFINITIONS = {
  nothing: () => ({}),
  "a configuration of another environment": ({ chart }) => ({ [CONFIG_FILE]: `releases: [{chart: ${chart}}]` }),
  configuration: ({ chart, values, inline }) => ({
    [CONFIG_FILE]: JSON.stringify({ releases: [{ chart, values, set: inline }] }),
  }),
  script: ({ chart, values, inline }) => ({
    "bin/deploy.sh": `helm upgrade site ${chart} -f ${values} ${asSet(inline).join(" ")}`,
  }),
  "script with a variable": ({ chart, values, inline, stage }) => ({
    "deploy.sh": `helm upgrade "$APP" ${chart} -f "${values.replace(stage, "$1")}" ${asSet(inline).join(" ")}`,
  }),
  "a generated way": ({ wrapper, runner, folder, ...release }) =>
    RUNNERS[runner](WRAPPERS[wrapper](commandOf(release)), folder),
  argocd: ({ chart, values, inline, stage }) => ({
    [`clusters/${stage}/site.yaml`]: manifest(
      object("argoproj.io/v1alpha1", "Application", "site", {
        spec: {
          source: {
            repoURL: "git@github.com:acme/shop",
            path: chart,
            helm: { valueFiles: [`/${values}`], valuesObject: inline },
          },
        },
      }),
    ),
  }),
  flux: ({ chart, values, inline, stage }) => ({
    [`clusters/${stage}/site.yaml`]: manifest(
      object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "site", {
        spec: {
          chart: {
            spec: {
              chart,
              valuesFiles: [`${chart}/values.yaml`, values],
              sourceRef: { kind: "GitRepository", name: "self" },
            },
          },
          values: inline,
        },
      }),
    ),
  }),
  helmfile: ({ chart, values, inline }) => ({
    "helmfile.yaml": `releases:\n- ${JSON.stringify({ name: "site", chart: `./${chart}`, values: [values, inline] })}`,
  }),
};

const VALUES_PLACES = [
  "CHART/values-STAGE.yaml",
  "CHART/STAGE.yaml",
  "envs/STAGE.yaml",
  "config/STAGE/web.yml",
  "ops/STAGE/all.yaml",
  "STAGE.yaml",
  "tests/STAGE.json",
  "src/example-STAGE.yaml",
];
const VALUE_EDITS = [{ mode: "slow" }, { persistence: false }, { mode: "slow", unknown: 1 }];

const scenario = fc.record({
  definition: fc.oneof(fc.constantFrom(...Object.keys(DEFINITIONS)), fc.constant("a generated way")),
  way: fc.record({
    wrapper: fc.nat(WRAPPERS.length - 1),
    runner: fc.nat(RUNNERS.length - 1),
    folder: fc.constantFrom("ops", "hack/e2e", ".ci", "vendor/x", "größe"),
  }),
  chart: fc.constantFrom("charts/web", "deploy/helm/web", "chart", "e2e/web", "docs/web", "vendor/wéb"),
  place: fc.constantFrom(...VALUES_PLACES),
  stage: fc.constantFrom("prod", "test", "blue"),
  edit: fc.constantFrom("values", "defaults", "template", "inline", "emptied values"),
  change: fc.constantFrom(...VALUE_EDITS),
});

function trueRender({ folder }, { chart, values, inline }) {
  const args = ["template", "site", chart, "-f", values, ...asSet(inline)];
  return execFileSync(process.env.HELM_BIN, args, { cwd: folder, encoding: "utf8" });
}

test("if the true render changes, the review is never a success that touches nothing", async () => {
  let changes = 0;
  const property = fc.asyncProperty(scenario, async ({ definition, way, chart, place, stage, edit, change }) => {
    // Test data that nothing leads to is no deploy.
    const isTestData = /^(e2e|docs)\//.test(chart) || /^(tests|src)\//.test(place);
    fc.pre(!isTestData || !/^(nothing|a configuration of)/.test(definition));
    const define = DEFINITIONS[definition];
    const old = { ...way, chart, stage, values: place.replace("CHART", chart).replace("STAGE", stage), inline: {} };
    const holdsValues = JSON.stringify(define({ ...old, inline: change })) !== JSON.stringify(define(old));
    const next = edit === "inline" && holdsValues ? { ...old, inline: change } : old;
    const edits = {
      values: { [old.values]: JSON.stringify({ image: { tag: "b" }, ...change }) },
      "emptied values": { [old.values]: "" },
      defaults: { [`${chart}/values.yaml`]: JSON.stringify({ persistence: true, mode: "fast", image: {}, ...change }) },
      template: { [`${chart}/templates/claim.yaml`]: null },
      inline: define(next),
    };
    const repository = shopRepository({ ...webChart(chart), [old.values]: "image: {tag: b}", ...define(old) });
    const before = trueRender(repository, old);
    const { conclusion, releases } = await reviewOf(repository, edits[edit]);
    if (trueRender(repository, next) === before) return;
    changes++;
    expect([conclusion, releases.length]).not.toEqual(["success", 0]);
  });
  const numRuns = Number(process.env.REPOSITORIES ?? 120);
  await fc.assert(property, { seed: Number(process.env.SEED ?? 10), numRuns, endOnFailure: true });
  expect(changes).toBeGreaterThan(numRuns / 2);
}, 900_000);
