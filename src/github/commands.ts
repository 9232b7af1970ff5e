import { fromMarkdown } from "mdast-util-from-markdown";

export type Command =
  { name: "run" } | { name: "help" } | { name: "ack"; ids: string[]; reason: string } | { name: "unknown" };

const LONGEST_REASON = 200;
/** Markdown can be slow to parse, and a command comes early. */
const LONGEST_COMMENT = 8000;

export const HELP = `**Chart Drift** takes these commands from people with write access, each at the start of a line:

- \`/drift\` runs the review again. On a pull request from outside, it also lets this commit be checked against the deployed release. It releases a commit that \`hold\` keeps waiting.
- \`/drift ack ID REASON\` accepts a finding for this pull request, for as long as that finding stays the same. Several ids may be joined by commas. The policy may say who can.
- \`/drift help\` shows this.`;

export const mayHoldCommand = (body: string): boolean => /^ {0,3}\/drift(\s|$)/im.test(body);

function parseLine(line: string): Command[] {
  const [word, verb, ids = "", ...reason] = line.trim().split(/\s+/);
  if (word?.toLowerCase() !== "/drift") return [];
  if (verb === undefined) return [{ name: "run" }];
  if (verb.toLowerCase() === "help") return [{ name: "help" }];
  const named = ids.replaceAll("`", "").toLowerCase().split(",").filter(Boolean);
  if (verb.toLowerCase() !== "ack" || named.length === 0 || reason.length === 0) return [{ name: "unknown" }];
  return [{ name: "ack", ids: named, reason: reason.join(" ").slice(0, LONGEST_REASON) }];
}

/** Only a line of plain text counts: not one in a quote, a list, code or an HTML comment. */
export function parseCommands(body: string): Command[] {
  if (!mayHoldCommand(body)) return [];
  const source =
    body.length > LONGEST_COMMENT ? body.slice(0, Math.max(0, body.lastIndexOf("\n", LONGEST_COMMENT))) : body;
  return fromMarkdown(source).children.flatMap((block) => {
    if (block.type !== "paragraph") return [];
    // Code and markup keep their place in the line, but cannot start a command.
    const parts = block.children.map(({ type, position }) => {
      const text = source.slice(position?.start.offset, position?.end.offset);
      return type === "text" || type === "break" ? text : text.replace(/[\r\n]+/g, " ");
    });
    return parts
      .join("")
      .split(/\r\n?|\n/)
      .flatMap(parseLine);
  });
}
