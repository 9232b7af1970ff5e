import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/cli.js");

export const temporaryFolder = () => mkdtempSync(join(tmpdir(), "case-"));

/** null deletes a file, and `{ link }` makes a symbolic link. */
export function writeTree(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { force: true, recursive: true });
    if (typeof content?.link === "string" && !Buffer.isBuffer(content)) symlinkSync(content.link, path);
    else if (content !== null) writeFileSync(path, content);
  }
  return folder;
}

export function temporaryFile(content, name = "file") {
  return join(writeTree(temporaryFolder(), { [name]: content }), name);
}

/** A real git repository whose `main` holds `files`. */
export class Repository {
  constructor(files, folder = temporaryFolder()) {
    this.folder = folder;
    mkdirSync(folder, { recursive: true });
    this.git("init", "-q", "-b", "main");
    this.commit(files);
  }

  git(...args) {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "core.autocrlf=false"];
    return execFileSync("git", [...identity, ...args], { cwd: this.folder, encoding: "utf8", stdio: "pipe" }).trim();
  }

  write(files) {
    writeTree(this.folder, files);
  }

  commit(files) {
    this.write(files);
    this.git("add", "-A");
    this.git("commit", "-qm", "Change", "--allow-empty");
    return this.git("rev-parse", "HEAD");
  }

  /** Commits on a branch, which starts at `main` if it is new, and returns to `main`. */
  branch(name, files) {
    this.git("checkout", "-q", ...(this.git("branch", "--list", name) ? [] : ["-b"]), name);
    const commit = this.commit(files);
    this.git("checkout", "-q", "main");
    return commit;
  }
}

export async function cli(args, options = {}) {
  const { exitCode, stdout, stderr } = await execa(process.execPath, [CLI, ...args], { reject: false, ...options });
  return { status: exitCode, stdout, stderr };
}

export async function cliJson(args, options = {}) {
  const result = await cli([...args, "--format", "json"], options);
  if (!result.stdout) throw new Error(result.stderr);
  return { ...result, ...JSON.parse(result.stdout) };
}
