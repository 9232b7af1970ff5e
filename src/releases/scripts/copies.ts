// A script may apply the repository's files from wherever it is checked out or copied to: `/opt/shop/k8s`, `$HOME/k8s`.

import { posix } from "node:path";
import { parseGitAddress } from "../../sources/git/address.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { isKnown, ROOT, repositoryPath, spelledOut } from "./unknowns.ts";
import type { World } from "./world.ts";
import { withAssumptions } from "./world.ts";

/** What lies there was mostly made or fetched by the run. */
const SCRATCH = /:\/\/|(^|[/_$])te?mp(dir)?(?![a-z])/i;

const isAnchored = (word: string): boolean => /^[/~]/.test(word) || !isKnown(word.split("/")[0] ?? "");

/** The folder that `cd` leads to, where that is not known to be the repository's. */
export function elsewhereAfter({ elsewhere }: World, word: string): string | undefined {
  if (word.startsWith(ROOT)) return undefined;
  if (repositoryPath("", word) === undefined) return word;
  return elsewhere && posix.join(elsewhere, word);
}

export function clonedBy([name, verb, ...args]: string[]): string[] {
  const address = name === "git" && verb === "clone" ? args.find((word) => /:\/\/|@/.test(word)) : undefined;
  return address === undefined ? [] : [parseGitAddress(address).name];
}

function fullPathOf(word: string, world: World): string {
  const path = withAssumptions(world, word);
  return isAnchored(path) ? path : posix.join(withAssumptions(world, world.elsewhere ?? world.folder), path);
}

/** The longest end of the word's path that the repository has, in its root or beside the script. */
export function originalOf(word: string, world: World, script: string, tree: Tree): string | undefined {
  const path = fullPathOf(word, world);
  if (!isAnchored(path) || path.startsWith(ROOT) || SCRATCH.test(spelledOut(path))) return undefined;
  const names = posix.normalize(path).split("/").filter(Boolean);
  const known = names.slice(names.findLastIndex((name) => !isKnown(name)) + 1);
  const endings = known.map((_, index) => known.slice(index).join("/")).filter((it) => /^[^*]*[a-z]/i.test(it));
  const candidates = endings.flatMap((ending) => [cleanPath(script, "..", ending), cleanPath(ending)]);
  return candidates.find((it) => (it.includes("*") ? tree.glob(it).length > 0 : tree.find(it)));
}
