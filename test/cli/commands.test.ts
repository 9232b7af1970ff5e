import { readFileSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { GENERATED } from "../../scripts/generated-docs.ts";
import { RULE_NAMES } from "../../src/config/repository.ts";
import { configMap, manifest, secret } from "../support/objects.ts";
import { freshGitHub } from "../support/recovery.ts";
import { cli, cliJson, ROOT, temporaryFile } from "../support/repository.ts";
import { DROP_CLAIM, newImage, SHOP } from "../support/shop.ts";

test("the demo prints the comment that the README has a picture of", async () => {
  const { stdout } = await execa("npx", ["tsx", "scripts/demo.ts"], { cwd: ROOT });
  const [visible] = stdout.split("<details>");
  expect(visible).toMatch(/deletes `PersistentVolumeClaim[\s\S]*hides the key[\s\S]*may take 3 h to start/);
  expect(readFileSync(`${ROOT}/examples/shop/comment.md`, "utf8").trim()).toBe(visible.trim());
});

test("every rule is listed with an example and a remedy, and the generated docs are current", async () => {
  const rules = JSON.parse((await cli(["rules", "--format", "json"])).stdout);
  expect(rules.map(({ name }) => name)).toEqual([...RULE_NAMES]);
  expect(rules.filter(({ example, remedy }) => !example || !remedy)).toEqual([]);
  for (const [path, text] of Object.entries(GENERATED)) expect(readFileSync(`${ROOT}/${path}`, "utf8")).toBe(text);
});

test("predict prints values only on request, and Secret data never", async () => {
  const file = (value) => temporaryFile(manifest(configMap({ A: value }), secret({ B: "canary" })));
  const predict = (value, ...more) =>
    cliJson([
      "predict",
      "--manifest",
      file("old"),
      "--proposed",
      file(value),
      "--release",
      "web",
      "-n",
      "shop",
      ...more,
    ]);
  const dataOf = ({ objects }) => objects.map(({ data }) => data);
  expect(dataOf(await predict("new"))).toEqual([{ A: "(hidden)" }, { B: "(hidden)" }]);
  expect(dataOf(await predict("new", "--show-values"))).toEqual([{ A: "new" }, { B: "(hidden)" }]);
  expect(await predict(8080)).toMatchObject({
    status: 1,
    outcome: "fails",
    failures: [{ reason: "wrong-type", path: "data.A" }],
  });
});

test("check --comment keeps one comment with a workflow's token", async () => {
  const { github } = await freshGitHub();
  const repository = github.host(SHOP);
  const env = {
    GITHUB_TOKEN: "workflow-token",
    GITHUB_REPOSITORY: `acme/${repository.name}`,
    GITHUB_API_URL: github.apiUrl,
    GITHUB_REF: "refs/pull/4/merge",
  };
  const post = async (files) => {
    repository.git.write(files);
    return (await cli(["check", "--comment"], { cwd: repository.git.folder, env })).status;
  };
  expect([await post({}), repository.comments]).toEqual([0, []]);
  expect([await post(DROP_CLAIM), repository.comments]).toMatchObject([
    1,
    [{ number: 4, body: expect.stringContaining("Blocked") }],
  ]);
  expect([await post(newImage(1)), repository.comments]).toMatchObject([
    0,
    [{ body: expect.stringContaining("Resolved") }],
  ]);
});
