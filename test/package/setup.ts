// Installing needs the package registry, so it happens here, before the tests' network guard applies.
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { pinnedActionlint } from "../../scripts/tools.ts";
import { Repository, ROOT, temporaryFolder, writeTree } from "../support/repository.ts";

async function installed(specifier) {
  const cwd = writeTree(temporaryFolder(), { "package.json": "{}" });
  await execa("npm", ["install", specifier], { cwd });
  return join(cwd, "node_modules/.bin/chart-drift");
}

/** The project's files as they are on disk, committed to a new repository. */
async function cleanCopy() {
  const repository = new Repository({});
  const { stdout } = await execa("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: ROOT,
  });
  for (const file of stdout.split("\0").filter(Boolean)) cpSync(join(ROOT, file), join(repository.folder, file));
  repository.commit({});
  return repository.folder;
}

/** Follows the Dockerfile's COPY and build-stage RUN lines in plain folders. */
async function imageFolder(context) {
  const [build, image] = [temporaryFolder(), temporaryFolder()];
  const stages = readFileSync(join(context, "Dockerfile"), "utf8")
    .split(/^FROM .*$/m)
    .slice(1);
  for (const [index, stage] of stages.entries()) {
    for (const [, instruction, rest] of stage.matchAll(/^(COPY|RUN) (.*)$/gm)) {
      const words = rest.split(" ");
      const target = words.pop();
      if (instruction === "RUN" && index === 0) await execa(rest, { shell: true, cwd: build });
      for (const source of instruction === "COPY" ? words.filter((word) => !word.startsWith("--")) : []) {
        const to = join(index === 0 ? build : image, target === "./" ? source : target);
        mkdirSync(dirname(to), { recursive: true });
        cpSync(index === 0 ? join(context, source) : source.replace("/app", build), to, {
          recursive: true,
          verbatimSymlinks: true,
        });
      }
    }
  }
  return image;
}

export default async function setup() {
  const destination = temporaryFolder();
  const { stdout } = await execa("npm", ["pack", "--silent", "--pack-destination", destination], { cwd: ROOT });
  const copy = await cleanCopy();
  const [tarball, git, image] = await Promise.all([
    installed(join(destination, stdout)),
    installed(`git+file://${copy}`),
    imageFolder(copy),
  ]);
  process.env.ACTIONLINT_BIN = await pinnedActionlint();
  // The action's own first step, which then finds its packages there.
  await execa(process.execPath, ["scripts/ensure-packages.mjs"], { cwd: copy });
  Object.assign(process.env, { ACTION_FOLDER: copy, FROM_TARBALL: tarball, FROM_GIT: git, IMAGE_FOLDER: image });
}
