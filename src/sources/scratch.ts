import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { ChartError, errorCode } from "./errors.ts";

const PREFIX = "chart-drift-";
let root: string | undefined;
let onRoot: (folder: string) => void = () => undefined;

export function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 2 });
}

/** For a thread whose folders its parent removes. */
export function keepScratchIn(folder: string): void {
  root = folder;
}

/** For a thread that may be ended before it can remove its folders. */
export function watchScratch(listener: (folder: string) => void): void {
  onRoot = listener;
}

/** A new private folder. All of them lie in one root, which goes when the process does. */
export function scratchFolder(): string {
  if (!root) {
    const created = mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`));
    process.once("exit", () => removeFolder(created));
    root = created;
    onRoot(created);
  }
  return mkdtempSync(join(root, "work-"));
}

export function writeFiles(folder: string, files: Iterable<[string, Buffer | string]>): void {
  const made = new Set<string>();
  for (const [name, content] of files) {
    const path = join(folder, name);
    if (!made.has(dirname(path))) mkdirSync(dirname(path), { recursive: true });
    made.add(dirname(path));
    writeFileSync(path, content);
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error instanceof Error && "code" in error && error.code === "EPERM";
  }
}

/** Clears what killed processes left, and what this process has: in a container, every start has the same id. */
export function sweepScratch(): void {
  for (const name of readdirSync(tmpdir())) {
    const pid = Number(new RegExp(`^${PREFIX}(\\d+)-`).exec(name)?.[1]);
    if (pid === process.pid || (pid && !isRunning(pid))) removeFolder(join(tmpdir(), name));
  }
}

/** A new private folder that holds these files. */
export function folderWith(files: Iterable<[string, Buffer | string]>): string {
  const folder = scratchFolder();
  try {
    writeFiles(folder, files);
    return folder;
  } catch (error) {
    removeFolder(folder);
    const isBadName = /^(EEXIST|ENOTDIR|EISDIR|ENAMETOOLONG)$/.test(errorCode(error));
    throw isBadName ? new ChartError("its file names clash or are too long") : error;
  }
}

/** Writes the files into a folder of their own, for as long as `use` takes. */
export async function inScratchFolder<Result>(
  files: Iterable<[string, Buffer | string]>,
  use: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = folderWith(files);
  return use(folder).finally(() => removeFolder(folder));
}
