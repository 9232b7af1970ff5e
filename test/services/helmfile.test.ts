import { execa } from "execa";
import { expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { catalogAt } from "../../src/releases/catalog.ts";
import { renderOnce } from "../../src/render/render.ts";
import { runOn, shopRepository } from "../support/catalog.ts";
import { helmfileCases } from "../support/helmfile-cases.ts";
import { REFUSED_STATES } from "../support/helmfile-refusals.ts";
import { CHART } from "../support/objects.ts";
import { temporaryFolder } from "../support/repository.ts";

/** Prints its release's name, namespace and values. */
const ECHO = {
  "echo/Chart.yaml": CHART,
  "echo/templates/all.yaml":
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }\ndata: {values: {{ toJson .Values | quote }} }",
};

const STATES = {
  "environments, conditions and templated values": {
    environments: ["staging", "prod"],
    "helmfile.yaml.gotmpl": `
environments:
  staging: {values: [envs/common.yaml, {size: 1}]}
  prod: {values: [envs/common.yaml, envs/prod.yaml.gotmpl]}
---
values: [{region: eu, size: 0}]
---
releases:
{{- range $name := .Values.apps }}
  - name: {{ $name }}-{{ $.Environment.Name }}
    namespace: {{ $.Values | get "space.name" "shop" }}
    chart: ./echo
    values: [app.yaml.gotmpl, {inline: {{ $.Values.size }}}]
    set: [{name: list, values: [a, b]}, {name: "a.b", value: "x,y"}, {name: count, value: 3}, {name: text, file: note.txt}]
    setString: [{name: tag, value: "007"}]
{{- end }}
  - {name: extra, namespace: shop, chart: ./echo, condition: extra.enabled}
  - {name: gone, namespace: shop, chart: ./echo, installed: {{ eq .Environment.Name "prod" }} }`,
    "envs/common.yaml": "apps: [web, admin]\nextra: {enabled: false}\nlarge: 20000000",
    "envs/prod.yaml.gotmpl": "size: {{ add 2 3 }}\nspace: {name: live}\nextra: {enabled: true}",
    "note.txt": "one, two",
    "app.yaml.gotmpl": `
release: {{ .Release.Name }} in {{ .Release.Namespace }} of {{ .Values.region }}
large: "{{ .Values.large }}"
note: {{ readFile "note.txt" | upper | quote }}
common: {{ (printf "envs/%s.yaml" "common" | readFile | fromYaml).large }}
{{ if isFile "none.yaml" }}wrong: true{{ end }}
{{- with .Values | getOrNil "space" }}
space: {{- toYaml . | nindent 2 }}
{{- end }}`,
  },
  "bases, templates and globs": {
    environments: ["prod"],
    "helmfile.yaml": `
bases: [bases/environments.yaml, bases/shared.yaml.gotmpl]
templates:
  usual: &usual
    chart: ./echo
    namespace: shop
    missingFileHandler: Warn
    values: ["config/{{ .Release.Name }}/*.yaml", "config/{{ .Environment.Name }}-{{ .Release.Name }}.yaml"]
  more:
    inherit: [{template: usual}]
    valuesTemplate: [{who: "{{ .Release.Name }}", a: early}]
releases:
  - {name: web, <<: *usual}
  - {name: admin, inherit: [{template: more}], values: [{own: true}]}
  - {name: bare, namespace: other, inherit: [{template: usual, except: [values]}]}`,
    "bases/environments.yaml": "environments: {prod: {values: [{shared: common}]}}",
    "bases/shared.yaml.gotmpl": "releases: [{name: shared-{{ .Environment.Name }}, namespace: shop, chart: ./echo}]",
    "config/web/1.yaml": "a: 1\nb: 1",
    "config/prod-web.yaml": "b: 2",
    "config/prod-admin.yaml": "a: 3",
  },
  "nested states": {
    environments: ["prod"],
    "helmfile.yaml":
      "environments: {prod: {}}\n---\nhelmfiles: [{path: teams/a.yaml.gotmpl, values: [{size: 7}]}, more/*.yaml]",
    "teams/a.yaml.gotmpl":
      "environments: {prod: {values: [{size: 1, own: 2}]}}\n---\nreleases: [{name: a, namespace: shop, chart: ../echo, values: [{size: {{ .Values.size }}, m: {{ .Values.own }} }]}]",
    "more/b.yaml":
      "environments: {prod: {}}\n---\nreleases: [{name: first, namespace: shop, chart: ../echo}]\n---\nreleases: [{name: b, namespace: shop, chart: ../echo}]",
    "more/c.yaml": "releases: [{name: only-by-default, namespace: shop, chart: ../echo}]",
  },
};

const echoed = (output) =>
  parseAllDocuments(output)
    .flatMap((document) => document.toJS() ?? [])
    .map(({ metadata, data }) => ({ ...metadata, values: JSON.parse(data.values) }))
    .sort((a, b) => a.name.localeCompare(b.name));

function helmfile(repository, environment, ...command) {
  const args = ["--helm-binary", process.env.HELM_BIN, "--environment", environment, "--allow-no-matching-release"];
  const env = { HOME: temporaryFolder(), HELM_NAMESPACE: "default" };
  return execa(process.env.HELMFILE_BIN, [...args, ...command], { cwd: repository.folder, env, reject: false });
}

async function opened(files) {
  const repository = shopRepository({ ...ECHO, ...files });
  const run = await runOn(repository);
  return { repository, run, catalog: await catalogAt(run, repository.git("rev-parse", "HEAD")) };
}

/** Resolves to the number of releases on which the two agree. */
async function expectAgreement({ repository, run, catalog }, environment) {
  const real = await helmfile(repository, environment, "template", "--skip-deps");
  expect(real.exitCode, real.stderr).toBe(0);
  expect(catalog.refusals).toEqual([]);
  expect(catalog.unfollowed.filter(({ inputs }) => inputs.length > 0)).toEqual([]);
  const own = [...catalog.releases.values()].filter(({ id }) => id.environment === environment);
  const renders = await Promise.all(own.map((it) => renderOnce(run, catalog.tree, it, { revision: 1, apis: [] })));
  expect(echoed(renders.map(({ output }) => output).join("\n"))).toEqual(echoed(real.stdout));
  return own.length;
}

test.each(Object.entries(STATES))(
  "%s give the releases and values that helmfile gives",
  async (_, { environments, ...files }) => {
    const state = await opened(files);
    for (const environment of environments) expect(await expectAgreement(state, environment)).toBeGreaterThan(0);
  },
);

const SEED = Number(process.env.HELMFILE_SEED ?? 1);
const CASES = Number(process.env.HELMFILE_CASES ?? 20);

test.each(helmfileCases(SEED, CASES))(`state %# of seed ${SEED} gives what helmfile gives`, async (files) => {
  await expectAgreement(await opened(files), "prod");
});

test.each(REFUSED_STATES)("helmfile too refuses %s", async (_, files, words) => {
  const { repository, catalog } = await opened(files);
  const real = await helmfile(repository, "default", "template", "--skip-deps");
  expect(real.exitCode).toBe(1);
  expect(catalog.refusals.map(({ reason }) => reason)).toEqual([expect.stringContaining(words)]);
});
