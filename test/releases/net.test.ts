import { describe, expect, test, vi } from "vitest";
import { outcomeOf } from "../../src/github/outcome.ts";
import { reviewOf, shopRepository } from "../support/catalog.ts";
import { DEPLOYING, HELM, IDLE, sized } from "../support/changes.ts";
import { application, documents, helmRelease } from "../support/gitops.ts";
import { configMap, deployment, env, manifest, secret } from "../support/objects.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { deletes, webChart } from "../support/web-chart.ts";

// A guess at manifests would hide what the net says of them.
vi.mock("../../src/review/guesses/unread.ts", () => ({ guessAtUnread: async () => [] }));

const shown = (report) => outcomeOf(report, (id) => id);
const lead = (report) => shown(report).comment.split("<details")[0];
const DROP_CLAIM = { "charts/web/templates/claim.yaml": null };

test.each(DEPLOYING)("a change through $name is unread, and its row says what deploys", async (change) => {
  const report = await reviewOf(change.base, change.head);
  expect([report.conclusion, report.unreadPaths]).toEqual(["neutral", [change.path]]);
  expect(lead(report)).toContain(change.names);
  expect(lead(report)).toMatch(/To settle it|To get a review/);
  if (!change.names.startsWith("unrelated") && change.name !== "Jsonnet")
    expect(lead(report)).not.toContain("unrelated:");
});

test.each(IDLE)("$name: green and silent", async ({ base, head }) => {
  const report = await reviewOf(base, head);
  expect([report.conclusion, report.reviewed, shown(report).isWorthAComment]).toEqual(["success", [], false]);
  expect(new Set(report.files.map(({ fate }) => fate))).toEqual(new Set(["unrelated"]));
});

test("a submodule is unread only where a deploy names it", async () => {
  const fates = async (files) => {
    const repository = shopRepository({ ...webChart(), ...files });
    const point = (id) => {
      repository.git("update-index", "--add", "--cacheinfo", `160000,${id.repeat(40)},shared`);
      repository.git("commit", "-qm", "Point");
      return repository.git("rev-parse", "HEAD");
    };
    const request = { baseTip: point("1"), headCommit: point("2") };
    return (await reviewOf(repository, {}, { request })).files.map(({ fate }) => fate);
  };
  expect(await fates({ "go.sh": "wrap kubectl apply -f shared/prod" })).toEqual(["unread"]);
  expect(await fates({})).toEqual(["unrelated"]);
});

test("the report says what became of each file, and the check run shows it", async () => {
  const head = {
    "charts/web/values.yaml": "mode: slow\nimage: {}",
    "README.md": "Hi",
    "k8s/a.yaml": manifest(configMap({})),
  };
  const report = await reviewOf(webChart(), head);
  expect(report.files.map(({ path, fate }) => `${path} ${fate}`).sort()).toEqual([
    "README.md unrelated",
    "charts/web/values.yaml read",
    "k8s/a.yaml unread",
  ]);
  expect(shown(report).summary).toMatch(/Changed files \(3\)[\s\S]*`README.md`: it is documentation/);
  expect(shown(report).comment).not.toContain("README.md");
});

test("files of one cause share a row", async () => {
  const files = (v) => ({ Jenkinsfile: "sh 'kubectl apply -f a.json -f b.json'", "a.json": `${v}`, "b.json": `${v}` });
  expect(lead(await reviewOf(files(1), files(2))).match(/Not read/g)).toHaveLength(1);
});

describe("a guess", () => {
  test("says so, and blocks where nothing says how its chart is deployed", async () => {
    const report = await reviewOf({ ...webChart(), Makefile: "pack:\n\t./pack.sh charts/web\n" }, DROP_CLAIM);
    expect(report).toMatchObject({ introduced: [deletes("web")], releases: [{ guessed: true }], unread: [] });
    expect(lead(report)).toContain("guessed");
  });

  test.each([
    ["a plugin", { "apps/web.yaml": documents(application("web", { plugin: { name: "vault" } })) }],
    ["Jenkins", { Jenkinsfile: `sh '${HELM}'` }],
    ["Terraform", { "main.tf": 'module "web" {\n  source = "acme/release/helm"\n  chart = "./charts/web"\n}' }],
    [
      "a workflow that finds it",
      { ".github/workflows/a.yml": "jobs: {a: {uses: acme/ci/.github/workflows/deploy.yml@v1}}" },
    ],
  ])("only warns where %s deploys its chart", async (_, files) => {
    const report = await reviewOf({ ...webChart(), ...files }, DROP_CLAIM);
    expect(report).toMatchObject({ conclusion: "neutral", introduced: ["warning pending-deletion web-data"] });
    expect(report.unreadPaths).toEqual(Object.keys(DROP_CLAIM));
  });

  test("gives way to the configuration, which then earns a verdict", async () => {
    const files = { ...webChart(), Jenkinsfile: `sh '${HELM}'`, [CONFIG_FILE]: "releases: [{chart: charts/web}]" };
    const report = await reviewOf(files, DROP_CLAIM);
    expect(report).toMatchObject({ introduced: [deletes("web")], releases: [{ guessed: false }], unread: [] });
  });

  test("keeps production on the defaults where only staging has a file", async () => {
    const head = { "charts/web/values.yaml": "persistence: false\nmode: fast\nimage: {tag: latest}\n" };
    const staged = { ...webChart(), "charts/web/values-staging.yaml": "persistence: false" };
    expect((await reviewOf(staged, head)).introduced).toEqual([deletes("web")]);
    const both = { ...staged, "charts/web/values-prod.yaml": "persistence: true" };
    expect((await reviewOf(both, head)).releases.map(({ environment }) => environment)).toEqual(["prod", "staging"]);
  });
});

describe("a chart that a second tool names", () => {
  const reviewBeside = (...commands) => {
    const Jenkinsfile = commands.map((command) => `sh '${command}'`).join("\n");
    const head = { "charts/web/values.yaml": "persistence: true\nmode: slow\nimage: {}" };
    return reviewOf({ ...webChart(), "go.sh": HELM, Jenkinsfile }, head);
  };

  test.each([
    ["helm upgrade prod charts/web"],
    ["kubectl create namespace prod", "helm upgrade prod charts/web"],
    ["helm uninstall prod", "helm install prod charts/web"],
    ["helm template charts/web | kubectl apply -n prod -f -"],
    ["helm template charts/web --output-dir out", "kubectl apply -Rf out"],
    ["$DEPLOY upgrade prod charts/web || helm rollback prod"],
    ["helm template charts/web | kapp deploy -a web -f -"],
  ])("is not only read where that runs `%s`", async (...commands) => {
    expect(await reviewBeside(...commands)).toMatchObject({
      reviewed: ["shop/web"],
      unread: [{ reason: expect.stringContaining("Jenkinsfile") }],
    });
  });

  test("is read where that only validates it", async () => {
    expect((await reviewBeside("helm template charts/web | kubectl apply --dry-run=client -f -")).unread).toEqual([]);
  });
});

test("manifests that kapp deploys too are not only read", async () => {
  const scripts = { "go.sh": "kubectl apply -f k8s", "ship.sh": "kapp deploy -a web -f k8s" };
  const report = await reviewOf({ ...scripts, "k8s/claim.yaml": sized(1) }, { "k8s/claim.yaml": sized(2) });
  expect(report.unread).toMatchObject([{ reason: expect.stringContaining("Carvel") }]);
});

test.each([
  ["discovered", {}],
  ["configured", { [CONFIG_FILE]: "releases: [{chart: charts/web, namespace: shop}]" }],
])("an uninstall ahead of a %s release's deploy deletes its claim", async (_, more) => {
  const report = await reviewOf(
    { ...webChart(), ...more, "go.sh": HELM },
    { "go.sh": `helm uninstall web -n shop\n${HELM}` },
  );
  expect(report).toMatchObject({ introduced: [deletes("web"), "warning release-changed web"], unread: [] });
  expect(report.releases[0].effects.deleted).toHaveLength(3);
});

test.each([
  ["a value", "{{ .Files.Get .Values.file | quote }}", "charts/web/envs/prod.yaml"],
  ["a pattern", '{{ .Files.Get (printf "envs/%s.yaml" "prod") | quote }}', "charts/web/envs/prod.yaml"],
  ["its name", '{{ .Files.Get "README.md" | quote }}', "charts/web/README.md"],
])("a file that a template finds by %s is rendered", async (_, action, path) => {
  const files = {
    ...webChart(),
    [CONFIG_FILE]: "releases: [{chart: charts/web, set: {file: envs/prod.yaml}}]",
    "charts/web/templates/file.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: file}, data: {a: ${action} } }`,
    [path]: "level one",
  };
  const report = await reviewOf(files, { [path]: "level two" });
  expect([report.diff.join().includes("level two"), report.unread]).toEqual([true, []]);
});

test("a template is rendered whatever its name holds", async () => {
  const report = await reviewOf(webChart(), { "charts/web/templates/a\u2028b.yaml": manifest(configMap({}, "extra")) });
  expect(report.releases[0].effects.created).toEqual(["ConfigMap/extra"]);
});

test("an inline tag that goes from 1.1 to 1.10 is mangled", async () => {
  const tagged = (tag) => ({
    "apps/web.yaml": documents(helmRelease("web", { values: { image: { tag: "TAG" } } })).replace("TAG", tag),
  });
  const report = await reviewOf({ ...webChart(), ...tagged("1.1") }, tagged("1.10"));
  expect(report).toMatchObject({ introduced: ["warning mangled-value image.tag"], unread: [] });
});

test("of two namesakes, only the one that fails is said to", async () => {
  const files = {
    ...webChart(),
    "charts/web/templates/more.yaml": manifest({ ...configMap({ A: "{{ .Values.a }}" }, "fixed"), immutable: true }),
    "a.yaml": "a: one",
    "b.yaml": "a: one",
    [CONFIG_FILE]:
      "releases: [{chart: charts/web, namespace: a, values: a.yaml}, {chart: charts/web, namespace: b, values: b.yaml}]",
  };
  const report = await reviewOf(files, { "a.yaml": "a: two", "b.yaml": "a: one\nimage: {tag: next}" });
  expect(report.releases.map(({ effects }) => effects.fails)).toEqual([true, false]);
  expect(lead(report)).toMatch(/web in a\*\* · The deploy fails[\s\S]*web in b\*\* · Restarts/);
});

test("the name of a Secret is no credential", async () => {
  const naming = (name) => ({
    "charts/web/templates/b.yaml": manifest(deployment({ env: env({ CLOUD_SECRET: name }) }, { name: "b" })),
  });
  const base = { ...webChart(), "charts/web/templates/a.yaml": manifest(secret({}, "cloudlogin")) };
  expect((await reviewOf(base, naming("cloudlogin"))).introduced).toEqual([]);
  expect((await reviewOf(base, naming("cloudlogon"))).introduced).toEqual([
    "warning plaintext-credential CLOUD_SECRET",
  ]);
});

test.each([
  ["one line", (v) => `canary${v}`],
  ["several lines", (v) => `first canary\nsecond canary${v}`],
])("one release's Secret of %s stays out of its neighbour's diff", async (_, word) => {
  const holding = (kind, field) =>
    `{apiVersion: v1, kind: ${kind}, metadata: {name: a}, ${field}: {word: {{ .Values.word | quote }} } }`;
  const values = (v) => ({ "shared.yaml": JSON.stringify({ word: word(v), mode: `mode${v}` }) });
  const files = {
    ...webChart("one"),
    ...webChart("two"),
    "one/templates/a.yaml": holding("Secret", "stringData"),
    "two/templates/a.yaml": holding("ConfigMap", "data"),
    [CONFIG_FILE]: "releases: [{chart: one, values: shared.yaml}, {chart: two, values: shared.yaml}]",
  };
  const { fingerprints: __, ...report } = await reviewOf({ ...files, ...values(1) }, values(2));
  expect(report.releases[1].diff.join()).toContain("mode2");
  expect(JSON.stringify(report)).not.toContain("canary");
});

describe("a file that a deploy script names", () => {
  const commented = async (command) => {
    const base = { "deploy.sh": `kubectl get pods\n${command}`, "stage/settings.yaml": "size: 1\n" };
    return (await reviewOf(base, { "stage/settings.yaml": "# Why\nsize: 1\n" })).unreadPaths;
  };

  test("may change its comments", async () => {
    expect(await commented("kapp deploy -a web -f stage/settings.yaml")).toEqual([]);
  });

  test("unless it is deployed as text", async () => {
    const command = "kubectl create configmap web --from-file=stage/settings.yaml --append-hash";
    expect(await commented(command)).toEqual(["stage/settings.yaml"]);
  });

  test("is no input where the script only writes it", async () => {
    const base = { "deploy.sh": "kapp deploy -a web -f k8s\ntfdocs . --output-file README.md", "README.md": "a" };
    expect((await reviewOf(base, { "README.md": "b" })).conclusion).toBe("success");
  });
});

test("the README of a folder that a plugin renders is only documentation", async () => {
  const base = { "apps/web.yaml": documents(application("web", { path: "web", plugin: {} })), "web/a.txt": "a" };
  expect((await reviewOf(base, { "web/README.md": "b", "web/a.txt": "b" })).unreadPaths).toEqual(["web/a.txt"]);
});

test.each([
  ["any of the charts", "charts", []],
  ["that very chart", "charts/web", ["charts/web/templates/claim.yaml"]],
])("beside Argo CD, a program that installs %s", async (_, folder, unread) => {
  const base = {
    ...webChart(),
    "apps/web.yaml": documents(application("web", { path: "charts/web" })),
    "install.py": `import subprocess\nsubprocess.run(["helm", "upgrade", "--install", name, find("./${folder}")])`,
  };
  expect((await reviewOf(base, DROP_CLAIM)).unreadPaths).toEqual(unread);
});

test.each(["start.sh", "hook.py", "motd.md"])("%s is deployed where Jsonnet imports it as text", async (name) => {
  const program = `{ kind: 'ConfigMap', data: { it: importstr 'files/${name}' } }`;
  const base = { "lib/web/init.libsonnet": program, [`lib/web/files/${name}`]: "echo a" };
  expect((await reviewOf(base, { [`lib/web/files/${name}`]: "echo b" })).unreadPaths).toEqual([
    `lib/web/files/${name}`,
  ]);
});

test("a program that only asks for Helm to be installed deploys nothing", async () => {
  const program = (version) =>
    `import subprocess\nprint("Helm is not there. Please install it.")\nsubprocess.run(["helm", "${version}"])`;
  const report = await reviewOf({ ...webChart(), "tool.py": program("env") }, { "tool.py": program("version") });
  expect(report.unreadPaths).toEqual([]);
});
