import { liesUnder } from "../../config/glob.ts";
import type { Tree } from "./tree.ts";
import { cleanPath, foldersAround } from "./tree.ts";

/** Whether a `.gitignore` keeps the file out of the commit. The last rule that matches decides. */
export async function isIgnored(tree: Tree, path: string): Promise<boolean> {
  const { texts } = await tree.textsAtHand(foldersAround(path).map((folder) => cleanPath(folder, ".gitignore")));
  const verdicts = [...texts].flatMap(([file, text]) => {
    const rules = text.split("\n").map((line) => line.trim());
    return rules.flatMap((rule) => {
      const pattern = rule.replace(/^!|\/$/g, "");
      const inFolder = cleanPath(file, "..", pattern.includes("/") ? `./${pattern}` : `**/${pattern}`);
      return /^[^#]/.test(pattern) && liesUnder([inFolder], path) ? [!rule.startsWith("!")] : [];
    });
  });
  return verdicts.at(-1) ?? false;
}
