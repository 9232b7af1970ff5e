import { existsSync, readFileSync, realpathSync, statSync, utimesSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { code } from "../../text/phrases.ts";
import { InputError } from "../errors.ts";
import { writeFiles } from "../scratch.ts";
import { runGit } from "./run.ts";
import { GitStore } from "./store.ts";
import { cleanPath } from "./tree.ts";

/** A user's own clone. Its refs and objects are read; everything else happens in a store of ours. */
export class LocalRepository {
  readonly store: GitStore;
  readonly root: string;
  readonly #gitFolder: string;

  private constructor(folder: string, gitFolder: string, store: GitStore) {
    this.root = folder;
    this.#gitFolder = gitFolder;
    this.store = store;
  }

  static async open(folder: string): Promise<LocalRepository> {
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
      throw new InputError(`${code(folder)} is not a folder`);
    const args = [
      "rev-parse",
      "--path-format=absolute",
      "--git-dir",
      "--git-common-dir",
      "--show-object-format",
      "--show-cdup",
    ];
    const { status, output, errors } = await runGit(args, { cwd: folder });
    if (status !== 0) {
      const isForeign = errors.includes("dubious ownership");
      throw new InputError(
        `${code(folder)} ${isForeign ? "belongs to another user; add it to git's `safe.directory`" : "is not a git repository"}`,
      );
    }
    const [gitFolder = "", common = "", format, toRoot = ""] = output.toString().split("\n");
    const copied = ["shallow", "info/exclude"].filter((name) => existsSync(join(common, name)));
    const files = Object.fromEntries(copied.map((name) => [name, readFileSync(join(common, name))]));
    return new LocalRepository(
      resolve(realpathSync(folder), toRoot),
      gitFolder,
      new GitStore({ ...files, "objects/info/alternates": join(common, "objects") }, format),
    );
  }

  async #firstCommit(refs: string[]): Promise<string | undefined> {
    const input = refs.map((ref) => `${ref.replaceAll("\n", " ")}^{commit}\n`).join("");
    const { output } = await runGit(["cat-file", "--batch-check"], { cwd: this.root, input });
    return /^([\da-f]+) commit \d+$/m.exec(output.toString())?.[1];
  }

  async commit(ref: string): Promise<string> {
    const commit = await this.#firstCommit([ref, `origin/${ref}`]);
    if (!commit) throw new InputError(`the ref ${code(ref)} does not exist in this repository`);
    return commit;
  }

  /** The lines that git prints; none where it fails. */
  async #lines(...args: string[]): Promise<string[]> {
    const { status, output } = await runGit(args, { cwd: this.root });
    return status === 0 ? output.toString().split("\n").filter(Boolean) : [];
  }

  async address(): Promise<string | undefined> {
    return (await this.#lines("config", "--get", "remote.origin.url"))[0];
  }

  tags(): Promise<string[]> {
    return this.#lines("tag", "--list");
  }

  /** The branch that `base` names, or else the default branch and the one that is checked out. */
  async trackedBranches(base: string | undefined): Promise<string[]> {
    const refs = base === undefined ? ["origin/HEAD"] : [base.replace(/[~^].*/, ""), "origin/HEAD"];
    const names = await Promise.all(
      refs.map((ref) => this.#lines("rev-parse", "--abbrev-ref", "--verify", "--end-of-options", ref)),
    );
    return names.flat().map((name) => name.replace(/^origin\//, ""));
  }

  /** A path that the user gave, relative to the repository or absolute, as a path in its tree. */
  relative(path: string): string {
    return cleanPath(isAbsolute(path) ? relative(this.root, path) : path);
  }

  async defaultBranch(...fallbacks: string[]): Promise<string> {
    const commit = await this.#firstCommit([
      "origin/HEAD",
      "origin/main",
      "main",
      "origin/master",
      "master",
      ...fallbacks,
    ]);
    if (!commit) throw new InputError("no default branch was found; name one with --base");
    return commit;
  }

  /** Commits what is on disk, untracked files included, to our own store. Its date is 0, so blame passes over it. */
  async workingTree(): Promise<string> {
    const cwd = this.root;
    if (!existsSync(join(cwd, ".git")))
      throw new InputError("this repository has no working tree; name a commit with --head");
    const index = join(this.#gitFolder, "index");
    if (existsSync(index)) {
      writeFiles(this.store.folder, [["index", readFileSync(index)]]);
      // Git tells by the index's own time which entries it must look at again.
      const { atime, mtime } = statSync(index);
      utimesSync(join(this.store.folder, "index"), atime, mtime);
    }
    const identity = ["AUTHOR", "COMMITTER"].flatMap((role) => [
      [`GIT_${role}_NAME`, "chart-drift"],
      [`GIT_${role}_EMAIL`, "chart-drift@localhost"],
      [`GIT_${role}_DATE`, "@0 +0000"],
    ]);
    const options = { cwd, env: { GIT_WORK_TREE: cwd, ...Object.fromEntries(identity) } };
    await this.store.run(["add", "--all"], options);
    const tree = (await this.store.run(["write-tree"], options)).trim();
    const parent = await this.#firstCommit(["HEAD"]);
    return (
      await this.store.run(["commit-tree", tree, "-m", "Working tree", ...(parent ? ["-p", parent] : [])], options)
    ).trim();
  }
}
