import { cp, mkdtemp, readdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

const EXAMPLES = fileURLToPath(new URL("../examples", import.meta.url));
const GIT_SETTINGS = {
  "user.name": "Example",
  "user.email": "example@example.com",
  "commit.gpgSign": "false",
  "core.hooksPath": "none",
};

export async function exampleNames(): Promise<string[]> {
  const paths = await readdir(EXAMPLES, { recursive: true });
  return paths.flatMap((path) => /^([^/]+)\/base$/.exec(path)?.[1] ?? []).sort();
}

/** A new git repository with the example's base on `main`, and its pull request on `change`, which is checked out. */
export async function exampleRepository(name: string): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), `drift-${name}-`));
  const git = (...args: string[]) => execa("git", args, { cwd: folder });
  const commit = async (step: string): Promise<void> => {
    await cp(join(EXAMPLES, name, step), folder, { recursive: true, dereference: true });
    await git("add", "--all");
    await git("commit", "--message", step);
  };

  await git("init", "--initial-branch=main");
  for (const [key, value] of Object.entries(GIT_SETTINGS)) await git("config", key, value);
  await commit("base");
  await git("switch", "--create", "change");
  await commit("pull-request");
  return folder;
}
