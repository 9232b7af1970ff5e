import { code } from "../../text/phrases.ts";
import { ChartError } from "../errors.ts";
import type { Entry, Tree } from "../git/tree.ts";
import { type Files, isSafePath } from "./archive.ts";
import type { Budget } from "./budget.ts";
import { readHelmignore } from "./helmignore.ts";

/** A chart folder's files. Links are resolved inside the repository, and any other link is refused. */
export async function readFolder(tree: Tree, path: string, budget: Budget): Promise<Files> {
  const root = tree.find(path);
  if (typeof root !== "object" || root.type !== "folder") {
    throw new ChartError(tree.file(path) ? `${code(path)} is a file, not a chart's folder` : tree.whyMissing(path));
  }
  const { isPlain, hides } = await readHelmignore(tree, path);
  const wanted = new Map<string, string>();
  const visit = (folder: Entry, prefix: string, ancestors: Entry[]): void => {
    for (const entry of tree.below(folder)) {
      const name = prefix + entry.path.slice((folder.path && folder.path.length + 1) || 0);
      // Applied already; and it must not reach into the dependencies that are added beside it.
      if (entry.type === "folder" || hides(name) || (isPlain && name === ".helmignore")) continue;
      const target = entry.type === "link" ? tree.find(entry.path) : entry;
      if (typeof target !== "object" || target.type === "submodule") throw new ChartError(tree.whyMissing(entry.path));
      if (ancestors.includes(target) || !isSafePath(name))
        throw new ChartError(`${code(entry.path)} leads in a circle or out of the chart`);
      budget.spend(1, 0);
      if (target.type === "file") wanted.set(name, target.id);
      else visit(target, `${name}/`, [...ancestors, target]);
    }
  };
  visit(root, "", [root]);
  const blobs = await tree.store.read([...wanted.values()], budget.bytesLeft);
  if (!blobs) throw budget.tooLarge();
  const files: Files = new Map([...wanted].map(([name, id]) => [name, blobs.get(id) ?? Buffer.alloc(0)]));
  for (const content of files.values()) budget.spend(0, content.length);
  return files;
}
