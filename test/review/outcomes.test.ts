// What only a real render shows.
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { Helm } from "../../src/sources/helm/program.ts";
import { check, WEB } from "../support/check.ts";
import {
  CHART,
  chart,
  configMap,
  definition,
  deployment,
  FROM_SECRET,
  manifest,
  object,
  queue,
  secret,
} from "../support/objects.ts";
import { cliJson, Repository, temporaryFile, temporaryFolder } from "../support/repository.ts";

const PROD = [...WEB, "-f", "prod.yaml"];
const config = (lines) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web-config}\ndata:\n${lines.map((line) => `  ${line}\n`).join("")}`;
const secretWith = (value, prelude = "") =>
  `${prelude}\napiVersion: v1\nkind: Secret\nmetadata: {name: web-secrets}\ndata:\n  password: {{ ${value} }}\n`;
const LOOKUP = '{{- $old := lookup "v1" "Secret" .Release.Namespace "web-secrets" -}}';
const liveFile = (...items) => ["--live", temporaryFile(JSON.stringify({ apiVersion: "v1", kind: "List", items }))];
const described = (entry) => ({
  ".github/chart-drift.yml": stringify({ releases: [{ name: "web", chart: "chart", ...entry }] }),
});

describe("secret-rotates", () => {
  const reader = deployment({ envFrom: FROM_SECRET });
  const fixed = chart([secretWith('"YQ=="'), reader]);
  const kept = secretWith("($old.data).password | default (randAlphaNum 8 | b64enc)", LOOKUP);

  test("names the readers that keep the old value", async () => {
    const report = await check(fixed, chart([secretWith("randAlphaNum 8 | b64enc"), reader]), WEB);
    expect(report.introduced).toEqual(["warning secret-rotates password"]);
    expect(report.findings[0].message).toContain("Running pods of `Deployment/web` keep the old value");
  });

  test("is found behind a template that prints braces", async () => {
    const braces = {
      "chart/templates/a.yaml": "# {{`{{`}} $value }}",
      "chart/templates/z.yaml": "# {{`{{`}} $value }}",
    };
    const report = await check(fixed, { ...chart([secretWith("randAlphaNum 8 | b64enc"), reader]), ...braces }, WEB);
    expect(report.introduced).toEqual(["warning secret-rotates password"]);
  });

  test("a fixed password's hash is no rotation", async () => {
    const hashed = secretWith('htpasswd "admin" "fixed" | b64enc');
    expect((await check(fixed, chart([hashed, reader]), WEB)).introduced).toEqual([]);
  });

  test("`lookup` keeps it under Helm, and not under Argo CD", async () => {
    expect((await check(fixed, chart([kept, reader]), WEB)).introduced).toEqual([]);
    const argo = await check({ ...fixed, ...described({ deployer: "argocd" }) }, chart([kept, reader]));
    expect(argo.introduced).toEqual(["warning secret-rotates password"]);
  });

  test("a value made from a kept one is kept, and another beside it is not", async () => {
    const both = `${kept}  hash: {{ ($old.data).password | default "" | sha256sum | b64enc }}\n  token: {{ uuidv4 | b64enc }}\n`;
    const { introduced } = await check(fixed, chart([both, reader]), WEB);
    expect(introduced.filter((it) => it.includes("secret-rotates"))).toEqual(["warning secret-rotates token"]);
  });
});

describe("mangled-value", () => {
  test.each([
    ["limit: 2000000", ".Values.limit | quote", true],
    ["limit: 2000000", ".Values.limit | int64 | quote", false],
    ['limit: "2e+06"', ".Values.limit | quote", false],
    ["limit: 8", 'printf "%d" .Values.limit | quote', true],
    ["limit: 0022", ".Values.limit | quote", true],
    ["tag: 1.10", ".Values.tag | quote", true],
    ['tag: "1.10"', ".Values.tag | quote", false],
  ])("%s through %s", async (values, action, isMangled) => {
    const report = await check(
      chart([config(["A: a"])]),
      { ...chart([config([`A: {{ ${action} }}`])]), "chart/values.yaml": values },
      WEB,
    );
    expect(report.introduced).toEqual(isMangled ? [`warning mangled-value ${values.split(":")[0]}`] : []);
  });
});

describe("dead-value", () => {
  const reading = (action) => chart([config([`A: {{ ${action} | quote }}`])]);

  test.each([
    ["3", "0", ".Values.size | default 1", true],
    ["3", "0", "default 1 .Values.size", true],
    ["true", "false", ".Values.size | default true", true],
    ["3", "0", ".Values.size | default 0", false],
  ])("%s becomes %s under %s", async (old, next, action, isSwallowed) => {
    const report = await check(
      { ...reading(action), "prod.yaml": `size: ${old}` },
      { "prod.yaml": `size: ${next}` },
      PROD,
    );
    expect(report.findings.map(({ message }) => message.includes("takes 0 and `false` for unset"))).toEqual(
      isSwallowed ? [true] : [],
    );
  });

  test("an untouched override that the chart stops reading gets its new place", async () => {
    const base = {
      ...reading(".Values.memory"),
      "chart/values.yaml": "memory: 1Gi",
      "prod.yaml": "memory: 8Gi\nunused: {memory: 1}",
    };
    const head = { ...reading(".Values.primary.memory"), "chart/values.yaml": "primary: {memory: 1Gi}" };
    const report = await check(base, head, PROD);
    expect(report.findings).toMatchObject([
      { key: "memory", remedy: "Move it to `primary.memory`.", file: { path: "prod.yaml", line: 1 } },
    ]);
    expect((await check(base, { ...head, "prod.yaml": "primary: {memory: 8Gi}" }, PROD)).introduced).toEqual([]);
  });

  describe("an emptied values file", () => {
    const base = {
      ...chart([configMap({}), `{{ if .Values.extra }}\n${manifest(configMap({ A: "1" }, "extra"))}\n{{ end }}`]),
      "prod.yaml": "extra: true",
    };
    const head = { "prod.yaml": "# nothing\n" };

    test("deletes nothing, since Helm reuses the old values", async () => {
      expect((await check(base, head, PROD)).introduced).toEqual(["warning dead-value extra"]);
    });

    test.each([
      ["Flux", described({ values: ["prod.yaml"], deployer: "flux" })],
      ["--reset-values", { "deploy.sh": "helm upgrade web chart -f prod.yaml --reset-values" }],
      ["--set", { "deploy.sh": "helm upgrade web chart -f prod.yaml --set a=b" }],
    ])("takes effect under %s", async (_, deploy) => {
      expect((await check({ ...base, ...deploy }, head)).introduced).toEqual(["warning pending-deletion extra"]);
    });
  });
});

describe("a template that fails offline", () => {
  const before = chart([secretWith('"YQ=="')]);

  test.each([
    ["the call itself", '(lookup "v1" "Secret" "shop" "db").data.password', ""],
    ["its variable", "$old.data.password", LOOKUP],
    ["a variable that is made of it", 'index $data "password"', `${LOOKUP}\n{{ $data := $old.data }}`],
  ])("is not checked where it reads %s", async (_, value, prelude) => {
    const report = await check(before, chart([secretWith(value, prelude)]), WEB);
    expect([report.conclusion, report.introduced]).toEqual(["neutral", []]);
    expect(report.stdout).toContain("renders only with what `lookup` finds");
  });

  test("fails where the cluster lacks what it reads, and is not checked where it has that", async () => {
    const head = chart([secretWith("$old.data.password", LOOKUP)]);
    const against = (live) =>
      check(before, head, [...WEB, ...liveFile(live)], { stored: manifest(secret({ password: "a" })) });
    expect((await against(configMap({}))).introduced).toEqual([expect.stringContaining("error render-fails")]);
    const holding = object("v1", "Secret", "web-secrets", { data: { password: "YQ==" } });
    expect(await against(holding)).toMatchObject({ conclusion: "neutral", introduced: [] });
  });

  test.each([
    ["a value beside a lookup", "$old.data | default .Values.db.password", "helm"],
    ["another variable", "$other.a.b", "helm"],
    ["what Argo CD never looks up", "$old.data.password", "argocd"],
  ])("fails where it reads %s", async (_, value, deployer) => {
    const head = chart([secretWith(value, `${LOOKUP}\n{{ $other := dict }}`)]);
    expect((await check({ ...before, ...described({ deployer }) }, head)).introduced).toEqual([
      expect.stringContaining("error render-fails"),
    ]);
  });
});

describe("a guard on lookup", () => {
  const live = object("v1", "Secret", "web-secrets", { data: { password: "Y2FuYXJ5" } });
  const guarded = (call, key) =>
    chart([
      secretWith(
        '"YQ=="',
        `{{- $old := ${call} -}}\n{{ if .Release.IsUpgrade }}{{ $_ := required "give it" (get ($old.data | default dict) "${key}") }}{{ end }}`,
      ),
    ]);
  const run = (call, key, ...args) =>
    check(guarded(call, "password"), { ...guarded(call, key), "chart/values.yaml": "{}" }, [...WEB, ...args], {
      stored: manifest(secret({ password: "a" })),
    });

  test.each([
    'lookup "v1" "Secret" .Release.Namespace "web-secrets"',
    '(lookup "v1" "Secret" .Release.Namespace (printf "%s-secrets" "web" | lower)) | default dict',
    '"web-secrets" | lookup "v1" "Secret" .Release.Namespace',
    'first ((lookup "v1" "Secret" .Release.Namespace "").items | default (list dict))',
  ])("%s sees the keys that exist", async (call) => {
    const lacking = await run(call, "token", ...liveFile(live));
    expect(lacking.introduced).toEqual(["error upgrade-fails"]);
    expect(lacking.stdout).not.toMatch(/canary|Y2FuYXJ5/);
    expect((await run(call, "password", ...liveFile(live))).findings).toEqual([]);
  });

  test("no value reaches the chart", async () => {
    const prying = chart([
      secretWith(
        '"YQ=="',
        `${LOOKUP}\n{{ if eq (($old.data).password | default "") "Y2FuYXJ5" }}{{ fail "guessed" }}{{ end }}`,
      ),
    ]);
    const report = await check(chart([secretWith('"YQ=="')]), prying, [...WEB, ...liveFile(live)], {
      stored: manifest(secret({ password: "a" })),
    });
    expect(report.introduced).toEqual([]);
  });
});

describe("what Helm refuses to load or store", () => {
  const parent = (version) =>
    `${CHART}dependencies:\n- {name: db, version: "${version}", repository: "file://../db", condition: db.on, tags: [a]}\n`;
  const files = {
    ...chart([configMap({})]),
    "chart/Chart.yaml": parent(">=1.0.0"),
    "db/Chart.yaml": CHART.replace("web", "db"),
  };

  /** With the lock that Helm itself writes. */
  async function locked(deploy) {
    const repository = new Repository({
      ...files,
      ".gitignore": "*.tgz",
      "deploy.sh": `${deploy}\nhelm upgrade web chart`,
    });
    await execa((await Helm.find()).path, ["dependency", "update", "chart"], {
      cwd: repository.folder,
      env: { HOME: temporaryFolder() },
    });
    repository.commit({});
    return async (head) => {
      repository.write(head);
      const { findings } = await cliJson(["check", "--base", "HEAD"], { cwd: repository.folder });
      return findings.map(({ severity, rule }) => `${severity} ${rule}`);
    };
  }

  test.each([
    ["helm dependency build chart", ["error upgrade-fails"]],
    ["helm dep up chart", []],
    ["./prepare", ["warning upgrade-fails"]],
  ])("a Chart.lock out of step, after %s", async (deploy, found) => {
    const review = await locked(deploy);
    expect(await review({ "chart/values.yaml": "{}" })).toEqual([]);
    expect(await review({ "chart/Chart.yaml": parent("~1.0.0") })).toEqual(found);
  });

  test.each([
    ["docs/**", "Helm refuses `**`"],
    ["*.tgz", "hides the archive of the dependency `db`"],
  ])("%s in .helmignore", async (pattern, words) => {
    const report = await check(files, { "chart/.helmignore": `# **\n${pattern}\n` }, WEB);
    expect(report.findings).toMatchObject([{ rule: "render-fails", message: expect.stringContaining(words) }]);
  });

  test("a kind that only a new file in crds/ defines", async () => {
    const head = { ...chart([configMap({}), queue()]), "chart/crds/queue.yaml": manifest(definition({})) };
    expect((await check(chart([configMap({})]), head, WEB)).introduced).toEqual(["warning upgrade-fails orders"]);
    const old = { ...chart([configMap({})]), "chart/crds/queue.yaml": manifest(definition({})) };
    expect((await check(old, head, WEB)).introduced).toEqual([]);
  });
});

test("an audit of a manifest that an install left sees no drift", async () => {
  const repository = new Repository(chart([config(["FIRST: {{ .Release.IsInstall | quote }}"])]));
  const installed = configMap({ FIRST: "true" });
  const args = ["audit", ...WEB, "--manifest", temporaryFile(manifest(installed)), ...liveFile(installed)];
  expect(await cliJson(args, { cwd: repository.folder })).toMatchObject({ conclusion: "success", findings: [] });
});
