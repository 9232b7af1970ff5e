import { LRUCache } from "lru-cache";
import type { Files } from "./chart/archive.ts";
import { folderWith, removeFolder } from "./scratch.ts";

const KEPT_FOLDERS = 6;

interface Shared {
  path: string;
  /** The cache counts as one, so a folder goes once it is both evicted and idle. */
  users: number;
}

function leave(folder: Shared): void {
  if (--folder.users === 0) removeFolder(folder.path);
}

/** Folders that are written once, and that many runs of a program read. */
export class SharedFolders {
  readonly #folders = new LRUCache<string, Shared>({ max: KEPT_FOLDERS, dispose: leave });

  /** `key` stands for the files. */
  async use<Result>(key: string, files: () => Files, use: (path: string) => Promise<Result>): Promise<Result> {
    const folder = this.#folders.get(key) ?? { path: folderWith(files()), users: 1 };
    this.#folders.set(key, folder);
    folder.users++;
    return use(folder.path).finally(() => leave(folder));
  }
}
