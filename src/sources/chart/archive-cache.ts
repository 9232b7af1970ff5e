import { createHash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** Fetched charts on disk. Past its size, those that were used longest ago go. */
export class ArchiveCache {
  readonly #folder: string;
  readonly #maxBytes: number;

  constructor(folder: string, maxBytes: number) {
    this.#folder = folder;
    this.#maxBytes = maxBytes;
  }

  async get(key: string, download: () => Promise<Buffer>): Promise<Buffer> {
    const path = join(this.#folder, `${createHash("sha256").update(key).digest("hex")}.tgz`);
    const kept = await utimes(path, new Date(), new Date())
      .then(() => readFile(path))
      .catch(() => undefined);
    if (kept) return kept;
    const archive = await download();
    // A cache that cannot be written only costs time.
    await this.#store(path, archive).catch(() => undefined);
    return archive;
  }

  async #store(path: string, archive: Buffer): Promise<void> {
    const partial = `${path}.${randomUUID()}`;
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await writeFile(partial, archive);
    await rename(partial, path);
    const names = (await readdir(this.#folder)).filter((name) => /^[\da-f]{64}\.tgz/.test(name));
    const files = await Promise.all(names.map(async (name) => ({ name, stats: await stat(join(this.#folder, name)) })));
    let total = 0;
    for (const { name, stats } of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
      total += stats.size;
      if (total > this.#maxBytes) await rm(join(this.#folder, name), { force: true });
    }
  }
}
