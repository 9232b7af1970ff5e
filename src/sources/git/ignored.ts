import { posix } from "node:path";
import { matchesName } from "../../config/glob.ts";
import type { Tree } from "./tree.ts";
import { cleanPath, foldersAround } from "./tree.ts";

/** `path` starts at the rule's own folder. A rule without a slash holds at any depth. */
function covers(rule: string, path: string): boolean {
  const pattern = rule.replace(/^!?(\*\*\/)?|\/$/g, "");
  const places = pattern.includes("/") ? [...foldersAround(path), path] : path.split("/");
  return places.some((place) => matchesName(pattern.replace(/^\//, ""), place));
}

/** Whether a `.gitignore` keeps the file out of the commit. The last rule that covers it decides. */
export async function isIgnored(tree: Tree, path: string): Promise<boolean> {
  const { texts } = await tree.textsAtHand(foldersAround(path).map((folder) => cleanPath(folder, ".gitignore")));
  const covering = [...texts].flatMap(([file, text]) => {
    const below = posix.relative(`/${cleanPath(file, "..")}`, `/${path}`);
    const rules = text.split("\n").map((line) => line.trim());
    return rules.filter((rule) => /^[^#]/.test(rule) && covers(rule, below));
  });
  return covering.at(-1)?.startsWith("!") === false;
}
