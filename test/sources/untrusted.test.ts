import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { canCapMemory } from "../../src/sources/sealed-program.ts";
import { archive, dependingOn, serve, storeChart } from "../support/chart-server.ts";
import { check, WEB } from "../support/check.ts";
import { chart, configMap, manifest } from "../support/objects.ts";
import { cliJson, Repository, temporaryFile, temporaryFolder } from "../support/repository.ts";
import { newImage, SHOP } from "../support/shop.ts";

const BASE = chart(configMap({}));
const repeated = (times, text) => `{{ range until ${times} }}${text}{{ end }}`;
const vendoring = (content) => ({ "chart/charts/store.tgz": content });
const MEMORY_HOG = `{{ $all := list }}${repeated(400, '{{ $all = append $all (repeat 1000000 "x") }}')}`;

test.each([
  [{ renderSeconds: 1 }, chart(repeated(100_000, repeated(100_000, "")))],
  [{ outputMiB: 1 }, chart(repeated(40_000, "# a line of comment, forty times a thousand\n"))],
  [{ objects: 5 }, chart(repeated(6, `\n---\n${manifest(configMap({}, "c{{ . }}"))}`))],
  [{ chartFiles: 4 }, { "chart/a": "", "chart/b": "", "chart/c": "" }],
  [{ chartMiB: 1 }, { "chart/large": Buffer.alloc(2 ** 21) }],
  [
    { chartMiB: 1 },
    vendoring(
      storeChart("1.0.0", { "store/charts/inner.tgz": storeChart("1.0.0", { "store/zeros": Buffer.alloc(2 ** 25) }) }),
    ),
  ],
  ...(canCapMemory ? [[{ renderMemoryMiB: 256 }, chart(MEMORY_HOG)]] : []),
])("past %j the check is red, names the limit, and leaves no files", async (limits, head) => {
  const TMPDIR = temporaryFolder();
  const { status, findings } = await check(BASE, head, WEB, { settings: { limits }, env: { TMPDIR } });
  expect([status, findings, readdirSync(TMPDIR)]).toMatchObject([
    1,
    [{ message: expect.stringContaining(`(${Object.keys(limits)})`) }],
    [],
  ]);
});

test.each([
  ["an absolute link", { "chart/leak": { link: temporaryFile("canary") } }, "leads outside the repository"],
  ["a link that climbs out", { "chart/leak": { link: "../../other" } }, "leads outside the repository"],
  ["a link in a circle", { "chart/again": { link: "." } }, "in a circle"],
  [
    "a file:// dependency outside",
    dependingOn({ repository: `file://${temporaryFolder()}` }),
    "leads outside the repository",
  ],
  ["a chart that depends on itself", dependingOn({ repository: "file://." }), "in a circle"],
  [
    "an archive that climbs out",
    vendoring(archive({ "store/a": "" }, { prefix: "store/../..", preservePaths: true })),
    "leaves its folder",
  ],
  ["an archive that is none", vendoring("text"), "not a valid chart archive"],
])("%s is refused", async (_, head, cause) => {
  expect((await check(BASE, head, WEB)).findings).toMatchObject([
    { rule: "render-fails", message: expect.stringContaining(cause) },
  ]);
});

test("a submodule is named as one", async () => {
  const repository = new Repository(BASE);
  repository.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},chart/charts/store`);
  repository.git("commit", "-qm", "Submodule");
  const { findings } = await cliJson(["check", "--base", "HEAD~1", "--head", "HEAD", ...WEB], {
    cwd: repository.folder,
  });
  expect(findings[0].message).toContain("git submodule `chart/charts/store`");
});

test.each(["$ref", "$schema"])("a schema's outside %s is never loaded, in a subchart either", async (keyword) => {
  const { url, requests } = await serve({ "/schema.json": "{}" });
  const { status, unchecked } = await check(
    BASE,
    vendoring(storeChart("2.0.0", { "store/values.schema.json": JSON.stringify({ [keyword]: `${url}/schema.json` }) })),
    WEB,
  );
  expect([status, requests, unchecked]).toEqual([0, [], expect.stringContaining("refers to something outside itself")]);
});

function script(text) {
  const path = temporaryFile(`#!/bin/sh\n${text}\n`);
  chmodSync(path, 0o755);
  return path;
}

test("Helm gets none of our environment", async () => {
  const record = temporaryFile("");
  const env = {
    HELM_BIN: script(`env >>${record}\nexec ${process.env.HELM_BIN} "$@"`),
    GITHUB_TOKEN: "canary",
    KUBECONFIG: "/canary",
  };
  expect((await check(BASE, chart(configMap({ A: "1" })), WEB, { env })).status).toBe(0);
  expect(readFileSync(record, "utf8")).toContain("KUBECONFIG=/dev/null");
  expect(readFileSync(record, "utf8")).not.toContain("canary");
});

test("the output of a Helm that was killed is discarded", async () => {
  const env = { HELM_BIN: script(`${process.env.HELM_BIN} "$@"\n[ "$1" = version ] || kill -KILL $$`) };
  expect(await check(BASE, chart(configMap({ A: "1" })), WEB, { env })).toMatchObject({
    status: 2,
    errors: [{ message: "Helm was stopped (SIGKILL)" }],
  });
});

test("git runs no hook, filter or merge driver of the repository", async () => {
  const lines = (first, last) => `${first}\n${"same\n".repeat(9)}${last}\n`;
  const repository = new Repository({ ...SHOP, ".gitattributes": "* filter=own merge=own\n", notes: lines("a", "a") });
  repository.branch("change", { ...newImage(2), notes: lines("b", "a") });
  repository.commit({ notes: lines("a", "b") });
  repository.git("checkout", "-q", "change");
  const trace = join(temporaryFolder(), "ran");
  const touch = script(`touch ${trace}`);
  for (const setting of ["filter.own.clean", "merge.own.driver", "core.fsmonitor"])
    repository.git("config", setting, touch);
  repository.write({ ...newImage(3), ".git/hooks/post-index-change": { link: touch } });
  const { conclusion } = await cliJson(["check"], { cwd: repository.folder });
  expect([conclusion, existsSync(trace)]).toEqual(["success", false]);
});
