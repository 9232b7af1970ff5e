import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { freshGitHub } from "../support/recovery.ts";
import { Repository, ROOT } from "../support/repository.ts";
import { config, DROP_CLAIM, SHOP } from "../support/shop.ts";

const { FROM_TARBALL, FROM_GIT, IMAGE_FOLDER } = process.env;
const imageVariables = [...readFileSync(join(ROOT, "Dockerfile"), "utf8").matchAll(/^ENV (\w+)=(.*)$/gm)];
const IMAGE_ENV = Object.fromEntries(
  imageVariables.map(([, name, value]) => [name, value.replace("/app", IMAGE_FOLDER)]),
);

test.each([
  ["npm pack's tarball", FROM_TARBALL, {}, {}],
  ["a git URL", FROM_GIT, {}, {}],
  ["the Dockerfile's steps", join(IMAGE_FOLDER, "dist/cli.js"), IMAGE_ENV, config({ helm: 3 })],
])("installed from %s, it checks a change and serves a review", async (_, program, env, files) => {
  const repository = new Repository({ ...SHOP, ...files });
  repository.write(DROP_CLAIM);
  const { exitCode, stdout } = await execa(program, ["check"], { cwd: repository.folder, env, reject: false });
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining("deletes `PersistentVolumeClaim/data`")]);

  const { github, start } = await freshGitHub();
  await start({ program, env });
  const hosted = github.host({ ...SHOP, ...files });
  await hosted.push(1, DROP_CLAIM);
  await expect.poll(() => hosted.ownComments(1)[0]?.body).toContain("deletes `PersistentVolumeClaim/data`");
});
