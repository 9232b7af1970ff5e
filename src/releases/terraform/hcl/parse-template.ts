// Quoted strings and here-documents. The grammar drops white space, so text is cut from the source between sequences.

import type { Node } from "web-tree-sitter";
import { keepWithin } from "../limits.ts";
import type { Convert } from "./nodes.ts";
import { childOfType, childrenOf, lineOf, loopOf } from "./nodes.ts";
import type { Expression, TemplatePart } from "./syntax.ts";
import { HclSyntaxError, literal } from "./syntax.ts";

/** At most one line of text, or a `${…}` or `%{…}` sequence. */
type Token = string | Node;

const SEQUENCE = /^template_(interpolation|if_intro|else_intro|if_end|for_start|for_end)$/;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\" };

function sequencesIn(node: Node, depth = 0): Node[] {
  keepWithin("levels", depth);
  return node.children.flatMap((child) => {
    if (SEQUENCE.test(child.type)) return child;
    return /^template_(directive|if|for)$/.test(child.type) ? sequencesIn(child, depth + 1) : [];
  });
}

function unescaped(text: string, line: number): string {
  if (text.includes("\n")) throw new HclSyntaxError(line);
  return text.replace(/\\(u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/g, (_, name: string) => {
    const point = name.length > 1 ? Number.parseInt(name.slice(1), 16) : Number.NaN;
    const character = point <= 0x10ffff ? String.fromCodePoint(point) : ESCAPES[name];
    if (character === undefined) throw new HclSyntaxError(line);
    return character;
  });
}

/** `start` and `end` are offsets in the node's text. */
function tokensOf(node: Node, start: number, end: number, linesOf: (text: string) => string[]): Token[] {
  const { text, startIndex } = node;
  const tokens: Token[] = [];
  let position = start;
  const addText = (until: number): void => {
    const raw = text.slice(position, until).replace(/\$\$\{|%%\{/g, (escaped) => escaped.slice(1));
    if (raw !== "") for (const line of linesOf(raw)) tokens.push(line);
  };
  for (const sequence of sequencesIn(node)) {
    // The grammar misses the escape in `$$${`.
    if (text.startsWith("$${", sequence.startIndex - startIndex - 1)) continue;
    addText(sequence.startIndex - startIndex);
    tokens.push(sequence);
    position = sequence.endIndex - startIndex;
  }
  addText(end);
  return tokens;
}

/** A `~` strips only the line next to it. */
function withStripMarkers(tokens: Token[]): Token[] {
  const strips = (token: Token | undefined, position: number): boolean =>
    typeof token === "object" && childrenOf(token).at(position)?.type === "strip_marker";
  return tokens.map((token, index) => {
    if (typeof token !== "string") return token;
    const text = strips(tokens[index - 1], -2) ? token.trimStart() : token;
    return strips(tokens[index + 1], 1) ? text.trimEnd() : text;
  });
}

/** For `<<-`. Blank lines neither count nor change. */
function withoutIndentation(tokens: Token[]): Token[] {
  const indentations = tokens.map((token, index) => {
    const before = tokens[index - 1] ?? "\n";
    if (typeof before !== "string" || !before.endsWith("\n")) return undefined;
    if (typeof token !== "string") return 0;
    return token.trim() === "" && token.endsWith("\n") ? undefined : token.length - token.trimStart().length;
  });
  const least = indentations.reduce<number>((a, b) => Math.min(a, b ?? a), Number.POSITIVE_INFINITY);
  return tokens.map((token, index) =>
    typeof token === "string" && indentations[index] !== undefined ? token.slice(least) : token,
  );
}

function nested(tokens: Token[], convert: Convert): TemplatePart[] {
  const parts: TemplatePart[] = [];
  const open = [{ into: parts, whenFalse: parts }];
  for (const token of tokens) {
    const current = open.at(-1) ?? { into: parts, whenFalse: parts };
    const body: TemplatePart[] = [];
    const whenFalse: TemplatePart[] = [];
    if (typeof token === "string") current.into.push(token);
    else if (token.type === "template_interpolation") {
      current.into.push({ kind: "interpolation", value: convert(childOfType(token, "expression")) });
    } else if (token.type === "template_if_intro") {
      const condition = convert(childOfType(token, "expression"));
      current.into.push({ kind: "if", condition, whenTrue: body, whenFalse });
      open.push({ into: body, whenFalse });
    } else if (token.type === "template_for_start") {
      current.into.push({ kind: "for", loop: loopOf(token, convert), body });
      open.push({ into: body, whenFalse });
    } else if (token.type === "template_else_intro") current.into = current.whenFalse;
    else open.pop();
  }
  return parts;
}

function templateOf(parts: TemplatePart[]): Expression {
  return parts.every((part) => typeof part === "string") ? literal(parts.join("")) : { kind: "template", parts };
}

export function quotedTemplate(node: Node, convert: Convert): Expression {
  const { text } = node;
  const tokens = tokensOf(node, text.indexOf('"') + 1, text.length - 1, (raw) => [unescaped(raw, lineOf(node))]);
  return templateOf(nested(withStripMarkers(tokens), convert));
}

/** `isWholeFile` leaves out the last line break, which only closes the here-document that the file was put in. */
export function hereDocument(node: Node, convert: Convert, isWholeFile = false): Expression {
  const { text } = node;
  const end = text.lastIndexOf("\n") + (isWholeFile ? 0 : 1);
  const tokens = withStripMarkers(tokensOf(node, text.indexOf("\n") + 1, end, (raw) => raw.split(/(?<=\n)/)));
  return templateOf(nested(text.startsWith("<<-") ? withoutIndentation(tokens) : tokens, convert));
}
