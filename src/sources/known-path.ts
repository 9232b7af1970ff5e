// Where a path belongs, people also write a password, a literal or a whole document. So such text is shown only
// once it is known to be a path; otherwise a message points at where it stands.

import { posix } from "node:path";
import { cleanPath, type Tree } from "./git/tree.ts";

const PLAIN_PATH = /^[\p{L}\p{N}_./*@+~-]{1,500}$/u;
const FILE_TYPE = /\.(ya?ml|json|jsonnet|gotmpl|tpl|tgz|env|txt|md|conf|cfg|ini|toml|xml|properties|pem|crt|key|sh)$/;

/** The text exists in the repository, or is spelled as only a path is. `folder` is what it is relative to. */
export function isKnownPath(tree: Tree, folder: string, text: string): boolean {
  const exists = (path: string): boolean => !posix.isAbsolute(path) && typeof tree.find(path) === "object";
  if (!posix.isAbsolute(text) && exists(cleanPath(folder, text))) return true;
  if (!PLAIN_PATH.test(text)) return false;
  const [first = "", ...rest] = text.split("/");
  const startsInFolder = rest.length > 0 && first !== "" && (/^\.\.?$/.test(first) || exists(cleanPath(folder, first)));
  return startsInFolder || FILE_TYPE.test(text);
}

/** A chart's reference or a URL, with nothing in it that a sentence, a document or a `key=value` would have. */
export const isPlainReference = (text: string): boolean => /^([\w+:-]+:\/\/)?[\w./@:+$%~-]{1,500}$/.test(text);

/** Such as "the path at line 4". `source` is the text of the file that states it. */
export function pathAtLine(source: string, text: string): string {
  const [start = ""] = text.trim().split("\n", 1);
  const lines = source.split("\n");
  const asItem = lines.findIndex((line) => line.split(/[\s,"'[\]{}]+/).includes(start));
  const index = asItem < 0 ? lines.findIndex((line) => line.includes(start)) : asItem;
  return index < 0 ? "a path that it names" : `the path at line ${index + 1}`;
}
