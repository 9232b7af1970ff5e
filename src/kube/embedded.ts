import { conceal } from "./conceal.ts";
import { looksGenerated, mayBeCredential, mayNameCredential } from "./credential.ts";
import { Hidden } from "./hidden.ts";
import type { Json, Maybe } from "./json.ts";
import { isEmpty, isLeaf, isMap, mapValues, newMap } from "./json.ts";
import type { SecretFinder } from "./mask.ts";
import { ANY } from "./shape.ts";
import { parseYaml, YamlError } from "./yaml.ts";

// Opens a file that an object holds as text, into fields or lines that are each hidden or not by themselves.

const LIMITS = { yamlDepth: 50, yamlNodes: 200_000 };
const PLAIN_KEY = /^[\w$@/*][\w ./*@$-]{0,80}$/;
const OPENS_ENV = /env(s|vars|ironment)?["']?: *([[{]|$)/i;
const KEY_OF_LINE = /^(\s*(?:- |export |<)?["']?([A-Za-z_.-]{1,60})["']?\s*(?:: |= ?|>))\s*\S/;

export interface Line {
  text: Hidden;
  /** What names a hidden line, such as `password: `. */
  lead?: string;
}

/** The text, if this audience may see at least a part of it. */
export function openableText(
  value: Maybe,
  audience: "reviewers" | "terminal",
  secrets: SecretFinder,
): string | undefined {
  if (!(value instanceof Hidden)) return undefined;
  const text = value.disclose(value.secrecy === "in-part" ? "terminal" : audience);
  if (typeof text !== "string" || secrets.spansLinesOf(text)) return undefined;
  // Another release's value of several lines can only be found in the whole.
  if (!secrets.isIn(text)) secrets.cleared.add(text);
  return text;
}

/** Below a credential's name even the keys may be credentials, so such a branch becomes one value. */
function withCredentialsWhole(node: Json): Json {
  if (Array.isArray(node)) return node.map(withCredentialsWhole);
  // In a program's own file, a key with nothing after it often switches something on.
  if (node === null || (isMap(node) && isEmpty(node))) return JSON.stringify(node);
  if (!isMap(node)) return node;
  return mapValues(node, (value, key) =>
    mayNameCredential(key) && !isLeaf(value) && value !== null ? JSON.stringify(value) : withCredentialsWhole(value),
  );
}

function keysIn(node: Json): string[] {
  if (Array.isArray(node)) return node.flatMap(keysIn);
  return isMap(node) ? Object.entries(node).flatMap(([key, value]) => [key, ...keysIn(value)]) : [];
}

/** The fields of YAML or JSON; undefined for any other text. */
export function fieldsIn(text: string, secrets: SecretFinder): Maybe {
  let documents: Json[];
  try {
    documents = parseYaml(text, LIMITS);
  } catch (error) {
    if (error instanceof YamlError) return undefined;
    throw error;
  }
  const [root, another] = documents;
  const isStructured = isMap(root) || (Array.isArray(root) && root.every(isMap));
  if (!root || another || !isStructured) return undefined;
  const content = withCredentialsWhole(root);
  // Keys are printed as they are.
  const keys = [...new Set(keysIn(content))];
  const arePlain = keys.every((key) => PLAIN_KEY.test(key) && !looksGenerated(key));
  if (!arePlain || secrets.forbids(keys.join(" "))) return undefined;
  return conceal(newMap({ content }), ANY, "repository").content;
}

const indentOf = (line: string): number => line.search(/\S|$/);

function namesCredential(line: string): boolean {
  const names = line.match(
    /[A-Za-z][\w.-]*(?=["']?\s*[:=>])|(?<=^\s*|\bname["']?: *["']?)[\w.-]+|(?<=\s)--?\w+(?=["',]*$)/g,
  );
  return mayBeCredential(line) || (names ?? []).some(mayNameCredential);
}

/** The index of the last line that belongs to the credential which line `start` holds or announces. */
function endOfCredential(lines: string[], start: number): number {
  const line = lines[start] ?? "";
  const upTo = (isLast: (later: string) => boolean): number => {
    const found = lines.findIndex((later, index) => index > start && isLast(later));
    return found < 0 ? lines.length : found;
  };
  if (line.includes("-----BEGIN") && !line.includes("-----END")) return upTo((later) => later.includes("-----END"));
  if (/^\s*\[.*\]\s*$/.test(line)) return upTo((later) => /^\s*\[/.test(later)) - 1;
  const hereDocument = /<<-?\s*["']?(\w+)/.exec(line)?.[1];
  if (hereDocument) return upTo((later) => later.trim() === hereDocument);
  const closing = { "[": "]", "{": "}", "(": ")" }[line.trimEnd().slice(-1)];
  if (closing) return upTo((later) => later.trim().startsWith(closing) && indentOf(later) <= indentOf(line));
  // A property's name, whose value is one of the elements beside it.
  if (/^\s*<(name|key)>/.test(line))
    return upTo((later) => /<\/(value|string)>/.test(later) || indentOf(later) < indentOf(line));
  const isComment = /^\s*(#|\/\/|;)/.test(line);
  const openQuote = ['"', "'", "`"].find((quote) => line.split(quote).length % 2 === 0);
  if (openQuote && !isComment) return upTo((later) => later.includes(openQuote));
  if (line.trimEnd().endsWith("\\")) return upTo((later) => !later.trimEnd().endsWith("\\"));

  const hasValue = KEY_OF_LINE.test(line) && !/[|>[{(][-+]?\s*$|^\W*(name|key)\b/.test(line);
  const isItem = (later: string): boolean => !hasValue && indentOf(later) === indentOf(line) && /^\s*- /.test(later);
  const isBelow = (later: string): boolean => later.trim() === "" || indentOf(later) > indentOf(line) || isItem(later);
  const endOfBlock = upTo((later) => !isBelow(later)) - 1;
  return hasValue
    ? endOfBlock
    : Math.max(
        endOfBlock,
        upTo((later) => later.trim() !== ""),
      );
}

export function linesIn(text: string): Line[] {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);

  let hiddenUntil = /\bkind["']?: *["']?Secret\b/.test(text) ? lines.length : -1;
  return lines.map((line, index) => {
    const isInside = index <= hiddenUntil;
    const isStart = OPENS_ENV.test(line) || namesCredential(line);
    if (isStart && hiddenUntil < lines.length) hiddenUntil = Math.max(hiddenUntil, endOfCredential(lines, index));
    const isHidden = (isInside || isStart) && line.trim() !== "";
    const [, lead, key = ""] = isStart && !isInside ? (KEY_OF_LINE.exec(line) ?? []) : [];
    return {
      text: new Hidden(line, isHidden ? "private" : "repository"),
      lead: mayNameCredential(key) ? lead : undefined,
    };
  });
}
