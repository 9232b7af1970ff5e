// Finding the releases of a large repository takes seconds, which a change to its docs need not spend.
import { searchTree } from "../sources/git/search.ts";
import { cleanPath, foldersAround, type Tree } from "../sources/git/tree.ts";

/** A definition that names a Markdown file, or reads whole folders, outside a comment and a URL. */
const MAY_READ_PROSE = `^[^#]*(readDir|readFile|[][ "'=,][A-Za-z0-9_./*$-]*\\.md\\b)`;
const DEFINITIONS = [
  "*.yaml",
  "*.yml",
  "*.gotmpl",
  "*.tpl",
  "*.json",
  "*Kustomization",
  ":!.github/workflows",
  ":!*package*.json",
];

/** Whether the commits differ only in Markdown files that no deploy can read. */
export async function differOnlyInProse(before: Tree, after: Tree): Promise<boolean> {
  const names = after.changedSince(before);
  if (names.length === 0 || !names.every((path) => path.endsWith(".md"))) return false;
  const changesMode = after.entries.some(({ path, isExecutable }) => before.file(path)?.isExecutable === !isExecutable);
  if (changesMode) return false;
  const isInert = (path: string): boolean => {
    const folders = foldersAround(path);
    // A generator may make an Application of any new folder.
    const isInOldFolder = [before, after].every((tree) => tree.folder(cleanPath(path, "..")));
    return isInOldFolder && !folders.some((folder) => after.find(cleanPath(folder, "Chart.yaml")));
  };
  const hasLinks = [before, after].some((tree) => tree.linksBelow({ path: "" }).length > 0);
  return !hasLinks && names.every(isInert) && (await searchTree(after, MAY_READ_PROSE, DEFINITIONS)).length === 0;
}
