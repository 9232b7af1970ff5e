import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { pinnedHelmfile } from "../../scripts/tools.ts";
import { catalogAt } from "../../src/releases/catalog.ts";
import { renderOnce } from "../../src/render/render.ts";
import { catalogOf, reviewOf, runOn, shopRepository } from "../support/catalog.ts";
import { CHART } from "../support/objects.ts";
import { temporaryFolder } from "../support/repository.ts";
import { deletes, webChart } from "../support/web-chart.ts";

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
    "config/web/2.yaml": "b: 2",
    "config/prod-admin.yaml": "a: 3",
  },
  "nested states": {
    environments: ["prod"],
    "helmfile.yaml":
      "environments: {prod: {}}\n---\nhelmfiles: [{path: teams/a.yaml.gotmpl, values: [{size: 7}]}, more/*.yaml]",
    "teams/a.yaml.gotmpl":
      "environments: {prod: {values: [{size: 1, own: 2}]}}\n---\nreleases: [{name: a, namespace: shop, chart: ../echo, values: [{n: {{ .Values.size }}, m: {{ .Values.own }} }]}]",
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

test.each(Object.entries(STATES))(
  "%s give the releases and values that helmfile gives",
  async (_, { environments, ...files }) => {
    const repository = shopRepository({ ...ECHO, ...files });
    const run = await runOn(repository);
    const { releases, tree, unfollowed } = await catalogAt(run, repository.git("rev-parse", "HEAD"));
    expect(unfollowed).toEqual([]);
    for (const environment of environments) {
      const args = ["--helm-binary", process.env.HELM_BIN, "--environment", environment, "template", "--skip-deps"];
      const real = await execa(await pinnedHelmfile(), args, {
        cwd: repository.folder,
        env: { HOME: temporaryFolder() },
      });
      const own = [...releases.values()].filter(({ id }) => id.environment === environment);
      const renders = await Promise.all(
        own.map((release) => renderOnce(run, tree, release, { revision: 1, apis: [] })),
      );
      expect(own).not.toEqual([]);
      expect(echoed(renders.map(({ output }) => output).join("\n"))).toEqual(echoed(real.stdout));
    }
  },
);

describe("a state file", () => {
  const state = (fields, more = "") =>
    `${more}releases:\n  - {name: web, namespace: shop, chart: ./charts/web, ${fields}}\n`;
  const withValues = (text) => ({
    ...webChart(),
    "helmfile.yaml": state("values: [web.yaml.gotmpl]"),
    "web.yaml.gotmpl": text,
  });

  test("keeps its aliases to itself", async () => {
    const release = "releases: [{name: a, chart: store/web, version: 1.0.0}]";
    const { releases } = await catalogOf({
      "helmfile.d/a.yaml": `repositories: [{name: store, url: "https://charts.example"}]\n${release}`,
      "helmfile.d/b.yaml": release.replace("name: a", "name: b"),
    });
    expect(releases.map(({ source }) => source.chart.kind)).toEqual(["remote", "unknown"]);
  });

  test("has the environment and lookups supplied, and never reads ours", async () => {
    const of = (more) =>
      withValues(`image: {tag: {{ requiredEnv "HOME" }}{{ env "PATH" }} }\nmode: ref+vault://a#b\n${more}`);
    const report = await reviewOf(of(""), of("persistence: false"));
    expect(report).toMatchObject({ introduced: [deletes("web")], unread: [] });
    expect((await catalogOf(of(""))).releases[0].source.values[0].text).toMatch(
      /^image: \{tag: (supplied\w+) \}\nmode: supplied\w+\n$/,
    );
  });

  test("takes the default of a name that comes from the environment", async () => {
    const text = 'releases:\n  - {name: web, namespace: {{ env "SPACE" | default "shop" }}, chart: ./charts/web}';
    expect((await catalogOf({ ...webChart(), "helmfile.yaml.gotmpl": text })).lines).toEqual(["shop/web charts/web"]);
  });

  test("runs nothing, and names what it would have run", async () => {
    const mark = join(temporaryFolder(), "ran");
    const hooks = `hooks: [{events: [prepare], command: touch, args: [${mark}]}], values: [web.yaml.gotmpl]`;
    const head = {
      "helmfile.yaml": state(hooks, `helmBinary: ${mark}\n`),
      "web.yaml.gotmpl": `mode: a{{ exec "touch" (list "${mark}") }}`,
    };
    const report = await reviewOf(withValues("mode: fast"), head);
    expect(report).toMatchObject({
      conclusion: "neutral",
      unread: [{ path: "web.yaml.gotmpl", reason: expect.stringContaining("`exec`") }],
    });
    expect(existsSync(mark)).toBe(false);
  });

  test.each([
    ["a condition on the environment", '{{ if eq (env "A") "1" }}persistence: false{{ end }}', "condition"],
    ["a file outside the repository", 'mode: {{ readFile "../../etc/hostname" }}', "not in the repository"],
    ["a key that does not exist", "mode: {{ .Values.mdoe }}", "does not exist"],
    ["a malformed template", "mode: {{ if }}", "malformed"],
  ])("with %s is not green", async (_, text, reason) => {
    const report = await reviewOf(withValues("mode: fast"), { "web.yaml.gotmpl": text });
    expect(report).toMatchObject({
      conclusion: "neutral",
      unread: [{ path: "web.yaml.gotmpl", reason: expect.stringContaining(reason) }],
    });
  });

  test("that says `installed: false` uninstalls", async () => {
    const report = await reviewOf(
      { ...webChart(), "helmfile.yaml": state("") },
      { "helmfile.yaml": state("installed: false") },
    );
    expect(report.introduced).toContain(deletes("web"));
  });

  test.each(["helmfiles", "bases"])("whose %s lead back to it is refused", async (field) => {
    const { unfollowed } = await catalogOf({
      "helmfile.yaml": `${field}: [other.yaml]`,
      "other.yaml": `${field}: [helmfile.yaml]`,
    });
    expect(unfollowed).toEqual([expect.stringMatching(/^helmfile.yaml: .*lead back/)]);
  });
});
