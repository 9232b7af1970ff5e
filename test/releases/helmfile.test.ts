import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { temporaryFolder } from "../support/repository.ts";
import { deletes, webChart } from "../support/web-chart.ts";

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

  test("that lists its environments has no release in another", async () => {
    const { lines } = await catalogOf({
      ...webChart(),
      "helmfile.yaml": "environments: {default: {}}\nhelmfiles: [web.yaml]",
      "web.yaml": state("", "environments: {lab: {}}\n"),
    });
    expect(lines).toEqual(["shop/web (lab) charts/web"]);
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
      unread: [
        { path: "web.yaml.gotmpl", reason: expect.stringContaining("`exec`") },
        { path: "helmfile.yaml", reason: expect.stringContaining("hook") },
      ],
    });
    expect(existsSync(mark)).toBe(false);
  });

  test.each([
    ["a condition on the environment", '{{ if eq (env "A") "1" }}persistence: false{{ end }}', "condition", "neutral"],
    ["a file outside the repository", 'mode: {{ readFile "../../etc/hostname" }}', "not in the repository", "neutral"],
    ["a key that does not exist", "mode: {{ .Values.mdoe }}", "does not exist", "neutral"],
    ["a malformed template", "mode: {{ if }}", "malformed", "failure"],
  ])("with %s is not green", async (_, text, reason, conclusion) => {
    const report = await reviewOf(withValues("mode: fast"), { "web.yaml.gotmpl": text });
    expect(report).toMatchObject({
      conclusion,
      unread: [{ path: "web.yaml.gotmpl", reason: expect.stringContaining(reason) }],
    });
  });

  test("has a changed default of an environment variable unread", async () => {
    const of = (mode) => withValues(`mode: {{ env "MODE" | default "${mode}" }}`);
    expect((await reviewOf(of("fast"), of("slow"))).unreadPaths).toEqual(["web.yaml.gotmpl"]);
  });

  test("has the files that a hook names unread", async () => {
    const hooks = "hooks: [{events: [presync], command: kubectl, args: [apply, -f, k8s/]}]";
    const files = { ...webChart(), "helmfile.yaml": state(hooks), "k8s/a.yaml": "" };
    expect((await reviewOf(files, { "k8s/a.yaml": "kind: Other" })).unreadPaths).toEqual(["k8s/a.yaml"]);
  });

  test("whose environment moves to another cluster says so", async () => {
    const of = (name) => ({
      ...webChart(),
      "helmfile.yaml": state("", `environments: {prod: {kubeContext: ${name}}}\n`),
    });
    expect((await reviewOf(of("eu"), of("us"))).unchecked).toContain("moves to another place");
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
