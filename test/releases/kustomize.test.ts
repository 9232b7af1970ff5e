import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test, vi } from "vitest";
import { catalogOf, reviewOf, shopRepository } from "../support/catalog.ts";
import { serve } from "../support/chart-server.ts";
import {
  application,
  documents,
  fluxKustomization,
  helmRelease,
  holder,
  kustomization,
  PRUNING,
} from "../support/gitops.ts";
import { cliJson, temporaryFile, temporaryFolder } from "../support/repository.ts";
import { webChart } from "../support/web-chart.ts";

const withFields = (fields, more = {}) => ({
  ...webChart(),
  "clusters/home/apps.yaml": documents(fluxKustomization("apps", "./apps")),
  "apps/web.yaml": documents(helmRelease("web")),
  "apps/kustomization.yaml": kustomization({ namespace: "shop", resources: ["web.yaml"], ...fields }),
  ...more,
});
const builtin = (kind, fields) => JSON.stringify({ apiVersion: "builtin", kind, metadata: { name: "a" }, ...fields });

/** Every field through which Kustomize reads something. */
const REFERENCES = {
  resources: (to) => ({ resources: ["web.yaml", to] }),
  "resources in capitals": (to) => ({ resources: undefined, RESOURCES: ["web.yaml", to] }),
  bases: (to) => ({ bases: [to] }),
  components: (to) => ({ components: [to] }),
  crds: (to) => ({ crds: [to] }),
  configurations: (to) => ({ configurations: [to] }),
  patches: (to) => ({ patches: [{ Path: to }] }),
  patchesJson6902: (to) => ({ patchesJson6902: [{ path: to, target: { name: "web" } }] }),
  patchesStrategicMerge: (to) => ({ patchesStrategicMerge: [to] }),
  replacements: (to) => ({ replacements: [{ path: to }] }),
  openapi: (to) => ({ openapi: { path: to } }),
  "a generator's files": (to) => ({ configMapGenerator: [{ name: "a", files: [`key=${to}`] }] }),
  "a generator's envs": (to) => ({ secretGenerator: [{ name: "a", envs: [to] }] }),
  "a generator's env": (to) => ({ secretGenerator: [{ name: "a", env: to }] }),
  transformers: (to) => ({ transformers: [to] }),
  "an inline transformer": (to) => ({ transformers: [builtin("PatchTransformer", { path: to })] }),
  "a transformer's list": (to) => ({
    transformers: [builtin("ReplacementTransformer", { replacements: [{ path: to }] })],
  }),
  generators: (to) => ({ generators: [builtin("ConfigMapGenerator", { files: [to] })] }),
  helmCharts: (to) => ({ helmCharts: [{ name: "a", repo: to, valuesFile: to }] }),
};

test.each(Object.entries(REFERENCES))("%s never leads to a URL or out of the repository", async (_, fieldsFor) => {
  const content = documents(helmRelease("outside"));
  const { url, requests } = await serve({ "/a.yaml": content });
  const file = temporaryFile(content, "a.yaml");
  for (const to of [`${url}/a.yaml`, file, `${"../".repeat(30)}${file}`, "link.yaml"]) {
    const { lines, unfollowed } = await catalogOf(withFields(fieldsFor(to), { "apps/link.yaml": { link: file } }));
    expect(lines.join()).not.toContain("outside");
    expect(unfollowed[0]).toMatch(/^apps\/kustomization.yaml: .*(never fetched|leads outside|not run|not rendered)/);
  }
  expect(requests).toEqual([]);
});

test("a remote resource costs only itself, and a folder that is named like one is a folder", async () => {
  const local = "github.com/acme/base";
  const files = withFields(
    { resources: ["web.yaml", "https://charts.example/all.yaml", local] },
    {
      [`apps/${local}/kustomization.yaml`]: "resources: [a.yaml]",
      [`apps/${local}/a.yaml`]: documents(helmRelease("admin")),
    },
  );
  expect(await catalogOf(files)).toMatchObject({
    lines: ["shop/admin charts/web", "shop/web charts/web"],
    unfollowed: [expect.stringContaining("URL")],
  });
});

test("a plugin is never run", async () => {
  const mark = join(temporaryFolder(), "ran");
  const plugin = {
    apiVersion: "a/v1",
    kind: "Plugin",
    metadata: { name: "a", annotations: { "config.kubernetes.io/function": "exec: {path: ./run}" } },
  };
  for (const field of ["transformers", "generators", "validators"]) {
    await catalogOf(
      withFields(
        { [field]: ["plugin.yaml"] },
        { "apps/plugin.yaml": documents(plugin), "apps/run": `#!/bin/sh\ntouch ${mark}` },
      ),
    );
  }
  expect(existsSync(mark)).toBe(false);
});

test("builtin transformers and inline patches apply", async () => {
  const fields = {
    transformers: [builtin("PrefixTransformer", { prefix: "new-", fieldSpecs: [{ path: "metadata/name" }] })],
    patchesStrategicMerge: [documents(helmRelease("web", { targetNamespace: "live" }))],
  };
  expect((await catalogOf(withFields(fields))).lines).toEqual(["live/live-new-web charts/web"]);
});

test("a circle of kustomizations is refused, with its file", async () => {
  const files = withFields({ resources: ["../other"] }, { "other/kustomization.yaml": "resources: [../apps]" });
  expect((await catalogOf(files)).unfollowed[0]).toBe(
    "other/kustomization.yaml: it cannot be built: it leads back to `apps`",
  );
});

test("without Kustomize, what needs it is unread, and what does not is reviewed", async ({ onTestFinished }) => {
  vi.stubEnv("KUSTOMIZE_BIN", "/nonexistent/kustomize");
  onTestFinished(() => void vi.unstubAllEnvs());
  const head = { "apps/web.yaml": documents(helmRelease("web", { values: { mode: "slow" } })) };
  const needing = await reviewOf(withFields({}), head);
  expect(needing).toMatchObject({
    conclusion: "neutral",
    unread: [{ path: "apps/web.yaml", reason: expect.stringContaining("KUSTOMIZE_BIN") }],
  });
  const postRenderers = [{ kustomize: { images: [{ name: "a", newTag: "b" }] } }];
  const rendering = await reviewOf(withFields({ namespace: undefined }), {
    "apps/web.yaml": documents(helmRelease("web", { postRenderers })),
  });
  expect(rendering).toMatchObject({ conclusion: "neutral", unchecked: expect.stringContaining("KUSTOMIZE_BIN") });
  expect(await reviewOf(withFields({ namespace: undefined }), head)).toMatchObject({
    unread: [],
    reviewed: ["shop/web"],
  });
});

test.each([
  ["one file twice", { resources: ["web.yaml", "./web.yaml"] }],
  ["one base twice", { resources: ["../a", "../b"] }],
  ["a kind that it does not know", { kind: "Kustomisation" }],
  ["a name in place of a list", { resources: "web.yaml" }],
])("a plain kustomization with %s is refused, as Kustomize does", async (_, fields) => {
  const bases = {
    "a/kustomization.yaml": "resources: [../base]",
    "b/kustomization.yaml": "resources: [../base]",
    "base/kustomization.yaml": "resources: [web.yaml]",
    "base/web.yaml": documents(helmRelease("other")),
  };
  const { unfollowed } = await catalogOf(withFields({ namespace: undefined, ...fields }, bases));
  expect(unfollowed).toContainEqual(
    expect.stringMatching(/^apps\/kustomization.yaml: (Kustomize refuses|it cannot be built)/),
  );
});

const SITE = {
  "apps/site.yaml": documents(application("site", { path: "site" }, PRUNING)),
  "site/kustomization.yaml": "resources: [part]",
  "site/part/kustomization.yaml": "resources: [a.yaml]",
  "site/part/a.yaml": documents(holder("ConfigMap", "a", { mode: "fast" })),
};

test.each([
  ["site/kustomization.yaml", "kind: Kustomization\nresources:\n", true],
  ["site/part/kustomization.yaml", "# Nothing\n", true],
  ["site/part/kustomization.yaml", "resources: []\n", false],
])("%s with %j is refused as Kustomize refuses it", async (path, text, isRefused) => {
  const repository = shopRepository(SITE);
  const { introduced } = await reviewOf(repository, { [path]: text });
  const real = await execa(process.env.KUSTOMIZE_BIN, ["build", "site"], { cwd: repository.folder, reject: false });
  expect([real.failed, introduced.includes("error definition-refused")]).toEqual([isRefused, isRefused]);
});

test("a generator that names a URL costs only itself", async () => {
  const configMapGenerator = [{ name: "b", files: ["https://files.example/a.sql", "b.sql"] }];
  const base = {
    ...SITE,
    "site/kustomization.yaml": kustomization({ resources: ["part"], configMapGenerator }),
    "site/b.sql": "1",
  };
  const head = { "site/part/a.yaml": documents(holder("ConfigMap", "a", { mode: "slow" })), "site/b.sql": "2" };
  const { diff, unreadPaths } = await reviewOf(base, head);
  expect([diff.join(), unreadPaths]).toEqual([expect.stringContaining("slow"), ["site/b.sql"]]);
});

const renaming = (name, to) => ({
  target: { name },
  patch: JSON.stringify([{ op: "replace", path: "/metadata/name", value: to }]),
});

test.each([
  ["keeps its name", {}, "blog"],
  ["is renamed by a patch", { patches: [renaming("blog", "news")] }, "news"],
  ["gets a prefix", { namePrefix: "a-" }, "a-blog"],
])("an object that %s is traced to its file", async (_, fields, name) => {
  const files = withFields(
    { resources: ["web.yaml", "blog.yaml"], ...fields },
    { "apps/blog.yaml": documents(helmRelease("blog")) },
  );
  const { releases } = await cliJson(["releases"], { cwd: shopRepository(files).folder });
  expect(releases.find((release) => release.name === name).definedIn).toContain("apps/blog.yaml");
});

describe("a kustomization with a part that is not in the clear", () => {
  const KSOPS = { apiVersion: "viaduct.ai/v1", kind: "ksops", metadata: { name: "a" }, files: ["./token.enc.yaml"] };
  const settings = (mode) => ({ "site/settings.yaml": documents(holder("ConfigMap", "settings", { mode })) });
  const site = (fields, deployer) => ({
    ...settings("slow"),
    "site/kustomization.yaml": kustomization({ resources: ["settings.yaml"], ...fields }),
    ...deployer,
  });
  const ARGO = { "apps/site.yaml": documents(application("site", { path: "site" })) };
  const withKsops = {
    ...site({ generators: ["ksops.yaml"] }, ARGO),
    "site/ksops.yaml": documents(KSOPS),
    "site/token.enc.yaml": "token: one",
  };
  const localSecret = { secretGenerator: [{ name: "token", envs: [".env"] }] };

  test("KSOPS costs only the files that it decrypts", async () => {
    expect(await reviewOf(withKsops, settings("fast"))).toMatchObject({ reviewed: ["shop/site"], unread: [] });
    expect((await reviewOf(withKsops, { "site/token.enc.yaml": "token: two" })).unreadPaths).toEqual([
      "site/token.enc.yaml",
    ]);
  });

  test("any other plugin may read the whole folder", async () => {
    const files = { ...withKsops, "site/ksops.yaml": documents({ ...KSOPS, kind: "Other" }) };
    expect((await reviewOf(files, settings("fast"))).unreadPaths).toEqual(["site/settings.yaml"]);
  });

  test("whoever runs kubectl may have a Secret's file that git lacks", async () => {
    const report = await reviewOf(site(localSecret, { "go.sh": "kubectl apply -n shop -k site" }), settings("fast"));
    expect(report).toMatchObject({ conclusion: "neutral", introduced: [], unread: [] });
    expect(report.diff).toContain("+ data.mode: fast");
    expect(report.unchecked).toContain("a file of its `secretGenerator` is not in the repository");
  });

  test.each([
    [{ ".gitignore": "secret.yaml" }, "neutral"],
    [{ ".gitignore": "# local\r\n/site/*.yaml\r\n!s*ings.yaml\r\n!kustomization.yaml" }, "neutral"],
    [{ "site/.gitignore": "*secret*" }, "neutral"],
    [{ ".gitignore": "/secret.yaml\n#secret.yaml" }, "failure"],
    [{ ".gitignore": "secret.yaml", "site/.gitignore": "!secret.yaml" }, "failure"],
    [{ ".gitignore": "secret.yaml", "go.sh": "", ...ARGO }, "failure"],
  ])("or a listed file that git ignores: %j is %s", async (files, conclusion) => {
    const base = site({}, { "go.sh": "kubectl apply -n shop -k site", ...files });
    const report = await reviewOf(base, site({ resources: ["settings.yaml", "secret.yaml"] }));
    expect(report.conclusion).toBe(conclusion);
    expect(report.unchecked.includes("a file that it lists is not in the repository")).toBe(conclusion === "neutral");
  });

  test("Argo CD has only what git has", async () => {
    const report = await reviewOf(site({}, ARGO), site(localSecret));
    expect(report.introduced).toEqual(["error definition-refused"]);
  });
});

test("Flux drops an unknown field at its own path, and nowhere below", async () => {
  expect((await catalogOf(withFields({ interval: "5m" }))).lines).toEqual(["shop/web charts/web"]);
  const below = withFields({ resources: ["../more"] }, { "more/kustomization.yaml": "interval: 5m" });
  expect((await catalogOf(below)).unfollowed[0]).toMatch(/^more.*its field `interval` is not known/);
});
