import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseRemoteAddress } from "../../src/sources/kustomize/remote-address.ts";
import { catalogOf, ORIGIN, reviewOf } from "../support/catalog.ts";
import { serve } from "../support/chart-server.ts";
import {
  application,
  documents,
  FINALIZED,
  fluxKustomization,
  helmRelease,
  holder,
  kustomization,
  PRUNING,
} from "../support/gitops.ts";
import { Repository } from "../support/repository.ts";
import { webChart } from "../support/web-chart.ts";

const CLAIM = documents({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name: "data" },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
});
const DELETES = ["error pending-deletion data"];
const APPLICATION = { "apps/web.yaml": documents(application("web", { path: "site" }, PRUNING)) };
const config = (name, data = {}) => documents({ ...holder("ConfigMap", name, data), metadata: { name } });
const site = (resources, fields = {}) => ({ "site/kustomization.yaml": kustomization({ resources, ...fields }) });
const UNREACHABLE = "https://git.example/team/bases//web?ref=v1";

/** Serves a repository as plain files, which git can fetch from. Its base has a claim until `v2`. */
async function basesRepository() {
  const repository = new Repository({
    "web/kustomization.yaml": "resources: [../shared, claim.yaml]",
    "web/claim.yaml": CLAIM,
    "shared/kustomization.yaml": "resources: [config.yaml]",
    "shared/config.yaml": config("shared"),
    "drop/kustomization.yaml": kustomization({ kind: "Component", patches: [{ patch: `${CLAIM}$patch: delete` }] }),
  });
  repository.git("tag", "v1");
  repository.commit({ "web/kustomization.yaml": "resources: [../shared]" });
  repository.git("tag", "v2");
  repository.git("update-server-info");
  const folder = join(repository.folder, ".git");
  const files = readdirSync(folder, { recursive: true }).filter((name) => /^(HEAD|objects\/\w\w\/.*)$/.test(name));
  const routes = Object.fromEntries(files.map((name) => [`/team/bases/${name}`, readFileSync(join(folder, name))]));
  routes["/team/bases/info/refs?service=git-upload-pack"] = readFileSync(join(folder, "info/refs"));
  const { url, requests } = await serve(routes);
  const at = (ref, path = "web") => `${url}/team/bases//${path}?ref=${ref}`;
  return { at, requests, settings: { gitRepositories: [{ url: `${url}/team/bases` }] } };
}

test.each([
  ["https://github.com/a/b/c/d?ref=v1", "https://github.com/a/b", "c/d", "v1"],
  ["github.com/a/b?version=v1", "https://github.com/a/b", "", "v1"],
  ["git@git.example:a/b.git/c", "git@git.example:a/b.git", "c", ""],
  ["git::ssh://git@git.example/a/b/c//d/?timeout=9&ref=x/y", "ssh://git@git.example/a/b/c", "d", "x/y"],
  ["https://git.example/a/b/_git/c/d", "https://git.example/a/b/_git/c", "d", ""],
])("%s is a folder of a repository", (reference, repository, folder, ref) => {
  expect(parseRemoteAddress(reference)).toEqual({ repository, folder, ref });
});

test("a remote base and a remote component are read at their refs, and patches reach them", async () => {
  const { at, settings } = await basesRepository();
  const patches = [{ patch: config("shared", { a: "b" }) }];
  const base = { ...APPLICATION, ...site([at("v1")], { patches }) };
  for (const head of [site([at("v2")], { patches }), site([at("v1")], { patches, components: [at("v1", "drop")] })]) {
    const report = await reviewOf(base, head, { settings });
    expect(report).toMatchObject({ introduced: DELETES, unread: [], unchecked: expect.not.stringContaining("remote") });
  }
});

test.each([
  ["the operator does not list", true, { settings: {} }, "`gitRepositories`"],
  ["the base branch does not name", false, {}, "the base branch does not name it"],
  ["an outside author would see", true, { mayReadState: false }, "/drift"],
])("a repository that %s is never contacted", async (_, isOnBase, options, reason) => {
  const { at, settings, requests } = await basesRepository();
  const base = { ...APPLICATION, ...site(isOnBase ? [at("v1")] : []) };
  const report = await reviewOf(base, site([at("v2")]), { settings, ...options });
  expect(report).toMatchObject({ conclusion: "neutral", unchecked: expect.stringContaining(reason) });
  expect(requests).toEqual([]);
});

test("a remote base in this repository's own branch is read from the commit under review", async () => {
  const base = {
    ...APPLICATION,
    ...site([`${ORIGIN}/web?ref=main`]),
    "web/kustomization.yaml": "resources: [a.yaml]",
    "web/a.yaml": CLAIM,
  };
  expect(await reviewOf(base, { "web/a.yaml": config("other") })).toMatchObject({ introduced: DELETES, unread: [] });
});

test("one that leads back to itself ends", async () => {
  const report = await reviewOf({ ...APPLICATION, ...site([]) }, site([`${ORIGIN}/site`]));
  expect(report).toMatchObject({ conclusion: "neutral", unchecked: expect.stringContaining("remote bases deep") });
});

const fieldOf = (name) => ({ kind: "ConfigMap", name, fieldPath: "data.a" });
const into = (name) => [{ select: { kind: "ConfigMap", name }, fieldPaths: ["data.a"] }];
const NAMING_WHAT_IS_NOT_READ = {
  patches: [{ patch: `${config("remote")}---\n${config("own", { patched: "yes" })}` }],
  patchesStrategicMerge: [config("remote")],
  patchesJson6902: [
    { target: { version: "v1", kind: "ConfigMap", name: "remote" }, patch: '[{"op":"remove","path":"/data"}]' },
  ],
  replacements: [
    { source: fieldOf("remote"), targets: into("own") },
    { source: fieldOf("own"), targets: into("remote") },
  ],
  replicas: [{ name: "remote", count: 2 }],
  configMapGenerator: [{ name: "remote", behavior: "merge", literals: ["a=b"] }],
  vars: [{ name: "A", objref: { apiVersion: "v1", kind: "ConfigMap", name: "remote" } }],
};

test.each([UNREACHABLE, "https://files.example/all.yaml"])("%s costs only what it holds", async (url) => {
  const base = {
    ...APPLICATION,
    ...site([url, "own.yaml"], NAMING_WHAT_IS_NOT_READ),
    "site/own.yaml": `${config("own", { a: "b", patched: "no" })}---\n${CLAIM}`,
  };
  const report = await reviewOf(base, { "site/own.yaml": config("own", { a: "b", patched: "never" }) });
  expect(report).toMatchObject({
    introduced: DELETES,
    unchecked: expect.stringContaining("part of `site/kustomization.yaml`"),
  });
  expect(JSON.stringify(report.diff)).not.toContain("ConfigMap");
});

test("a patch for an unread base leaves the cluster's releases in sight", async () => {
  const { lines } = await catalogOf({
    ...webChart(),
    "clusters/home/site.yaml": documents(fluxKustomization("site", "./site")),
    ...site([UNREACHABLE, "web.yaml"], { patches: [{ patch: config("remote") }] }),
    "site/web.yaml": documents(helmRelease("web")),
  });
  expect(lines).toEqual(["shop/web charts/web"]);
});

test.each([
  ["an object", CLAIM],
  ["an Application", documents(application("child", {}, PRUNING, FINALIZED))],
])("%s that may have moved into an unread base is not taken for deleted", async (_, moved) => {
  const base = { ...webChart(), ...APPLICATION, ...site([UNREACHABLE, "a.yaml"]), "site/a.yaml": moved };
  const report = await reviewOf(base, { ...site([UNREACHABLE.replace("v1", "v2")]), "site/a.yaml": null });
  expect(report).toMatchObject({ conclusion: "neutral", introduced: [] });
});

test("dropping an unread base is not green", async () => {
  const base = { ...APPLICATION, ...site([UNREACHABLE, "a.yaml"]), "site/a.yaml": CLAIM };
  expect(await reviewOf(base, site(["a.yaml"]))).toMatchObject({ conclusion: "neutral" });
});

test("an Application beside one whose unread base changes is still seen to go", async () => {
  const [web, child] = [application("web", { path: "site" }), application("child", {}, PRUNING, FINALIZED)];
  const base = { ...webChart(), "apps/all.yaml": documents(web, child), ...site([UNREACHABLE]) };
  const head = { "apps/all.yaml": documents(web), ...site([UNREACHABLE.replace("v1", "v2")]) };
  expect((await reviewOf(base, head)).reviewed).toContain("shop/child");
});
