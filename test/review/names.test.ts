// Text that stands where a name or a path belongs is shown only once it is known to be one.
import { expect, test } from "vitest";
import { unfollowedIn } from "../../src/cli/releases.ts";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { documents, fluxKustomization, helmRelease } from "../support/gitops.ts";
import { webChart } from "../support/web-chart.ts";

const script = (rest) => ({ "x.sh": `helm upgrade ${rest}` });
const flags = (rest) => script(`site charts/web ${rest}`);
const helmfile = (entry, before = "") => ({
  "helmfile.yaml": `${before}\nreleases:\n- ${JSON.stringify({ name: "site", chart: "charts/web", ...entry })}`,
});
const kustomized = (more) => ({
  "clusters/home/apps.yaml": documents(fluxKustomization("apps", "./apps")),
  "apps/web.yaml": documents(helmRelease("web")),
  "apps/kustomization.yaml": `resources: [web.yaml]\n${more}`,
});
const workflow = (rest) => ({
  ".github/workflows/a.yml": `jobs: {a: {steps: [run: "helm upgrade a charts/web ${rest}"]}}`,
});

async function allShown(files) {
  const { lines, releases, unfollowed } = await catalogOf({ ...webChart(), ...files });
  return JSON.stringify([
    lines,
    unfollowed,
    unfollowedIn({ unfollowed: [], releases }),
    await reviewOf(webChart(), files),
  ]);
}

test.each([
  ["a command that gives a values file", flags('-f "$(./gen --password canary)"'), "`--values` number 1"],
  ["a process substitution", flags("-f <(echo word: canary)"), "`--values` number 1"],
  ["a literal after `-f`", flags("-f word=canary"), "`--values` number 1"],
  ["a command that gives arguments", flags("$(./flags canary)"), "further arguments"],
  ["a command that gives the chart", script('site "$(./pick canary)/web2"'), "its chart"],
  ["the rest of a value after a space", flags("--set mode=ab canary"), "further arguments"],
  ["that, ahead of the chart", script("site --set mode=ab canary charts/web"), "default/site"],
  ["the rest of a value after a comma", flags('--set a=1 --set "mode=ab,canary$MORE"'), "`--set` number 2"],
  ["a workflow's expression", workflow(`$\{{ a && '--set mode=canary' || '' }}`), "further arguments"],
  ["a function of Make", { Makefile: "a:\n\thelm upgrade a charts/web $(if $(A),--set mode=canary)" }, "further arg"],
  ["values as text in a helmfile", helmfile({ values: ["word: canary\n"] }), "names no file"],
  ["such text with a URL", helmfile({ values: ["word: canary\nurl: https://a"] }), "names no file"],
  ["a word among its secrets", helmfile({ secrets: ["canary"] }), "line 3 of `helmfile.yaml`"],
  ["a value under `file`", helmfile({ set: [{ name: "a", file: "canary" }] }), "line 3 of `helmfile.yaml`"],
  ["a literal as its chart", helmfile({ chart: "word=canary" }), "its chart is neither"],
  ["an environment's literal", helmfile({}, "environments: {a: {values: [word=canary]}}"), "line 1 of"],
  ["a literal under `files`", kustomized("secretGenerator: [{name: a, files: [word=canary]}]"), "path at line 2"],
  ["a literal under `envs`", kustomized("secretGenerator: [{name: a, envs: [WORD=canary]}]"), "path at line 2"],
  ["one that starts with a slash", kustomized("secretGenerator: [{name: a, files: [word=/canary]}]"), "path at line 2"],
  ["a mapping under `files`", kustomized("secretGenerator: [{name: a, files: [{word: canary}]}]"), "does not exist"],
  ["a patch under `path`", kustomized('patches: [{path: "word: canary"}]'), "path at line 2"],
  [
    "a key after a comma that the schema refuses",
    {
      ...flags("--set mode=ab,canary=="),
      "charts/web/values.schema.json":
        '{"properties": {"mode": {}, "persistence": {}, "image": {}}, "additionalProperties": false}',
    },
    "a value is not allowed",
  ],
])("%s is pointed at, and not shown", async (_, files, pointer) => {
  const shown = await allShown(files);
  expect(shown).not.toContain("canary");
  expect(shown).toContain(pointer);
});

test.each([
  ["a script", flags("-f envs/prdo.yaml"), "envs/prdo.yaml"],
  ["a script, with a variable", flags('-f "$PWD/envs/$STAGE.yaml"'), "envs/$STAGE.yaml"],
  ["a helmfile", helmfile({ values: ["prdo.yaml"] }), "prdo.yaml"],
  ["a kustomization", kustomized("components: [../bsae]"), "`bsae` does not exist"],
])("a mistyped path in %s is named", async (_, files, name) => {
  expect(await allShown(files)).toContain(name);
});
