import type { BlockContent, ListItem, PhrasingContent } from "mdast";
import { gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown } from "mdast-util-to-markdown";
import { code, oneLine } from "../text/phrases.ts";
import type { Block, Item, Tone } from "./blocks.ts";
import { ALL, type Room } from "./sections.ts";

const MARKS: Record<Tone, string> = { error: "🔴", warning: "🟡", notice: "🔵", good: "🟢", waiting: "⚪" };
/** Words that GitHub turns into a mention, a link or an emoji even when they are escaped. */
const LIVE_WORD = /(@|#\d|:\/\/|www\.|\bGH-\d|:\w+:)/i;

function inline(text: string): PhrasingContent[] {
  return oneLine(text)
    .split("`")
    .flatMap((part, index): PhrasingContent[] => {
      if (part === "") return [];
      if (index % 2 === 1) return [{ type: "inlineCode", value: part }];
      const words = LIVE_WORD.test(part) ? part.split(/( )/).filter(Boolean) : [part];
      return words.map((value) => ({ type: LIVE_WORD.test(value) ? "inlineCode" : "text", value }));
    });
}

const html = (value: string): BlockContent & PhrasingContent => ({ type: "html", value });
const strong = (text: string): PhrasingContent => ({ type: "strong", children: inline(text) });

function labelled({ tone, label, text }: Item): PhrasingContent[] {
  return [
    ...(tone ? inline(`${MARKS[tone]} `) : []),
    ...(label ? [strong(label), ...inline(" · ")] : []),
    ...inline(text),
  ];
}

function listItem(item: Item): ListItem {
  const { lines = [], blocks = [] } = item;
  const children = [
    ...labelled(item),
    ...lines.flatMap(([lead, rest]): PhrasingContent[] => [{ type: "break" }, strong(lead), ...inline(` ${rest}`)]),
  ];
  return {
    type: "listItem",
    spread: blocks.length > 0,
    children: [{ type: "paragraph", children }, ...blocks.flatMap(nodesOf)],
  };
}

function nodesOf(block: Block): BlockContent[] {
  switch (block.type) {
    case "heading":
      return [
        { type: "heading", depth: 3, children: inline(block.tone ? `${MARKS[block.tone]} ${block.text}` : block.text) },
      ];
    case "text":
      return [
        {
          type: "paragraph",
          children: block.small ? [html("<sub>"), ...inline(block.text), html("</sub>")] : labelled(block),
        },
      ];
    case "list":
      return [{ type: "list", spread: false, children: block.items.map(listItem) }];
    case "code":
      return [{ type: "code", lang: block.language, value: block.lines.map(oneLine).join("\n") }];
    case "table": {
      // Before a pipe, a backslash would undo its escape.
      const cell = (text: string, row: number): PhrasingContent[] =>
        row === 0 || !text ? inline(text) : inline(code(text.replace(/\\+\|/g, "|")));
      return [
        {
          type: "table",
          children: block.rows.map((cells, row) => ({
            type: "tableRow",
            children: cells.map((text) => ({ type: "tableCell", children: cell(text, row) })),
          })),
        },
      ];
    }
    case "fold":
      return [html(`<details><summary>${block.title}</summary>`), ...block.blocks.flatMap(nodesOf), html("</details>")];
  }
}

export function markdownOf(blocks: Block[]): string {
  return toMarkdown(
    { type: "root", children: blocks.flatMap(nodesOf) },
    { extensions: [gfmToMarkdown({ tablePipeAlign: false })], bullet: "-" },
  );
}

/** The fullest layout that fits. Whole rows and lines are left out, and the text says so. */
export function fittedMarkdown(layout: (room: Room) => Block[], maxBytes: number, elsewhere: string): string {
  const sizes = [
    [ALL.rows, 1500],
    [200, 600],
    [200, 200],
    [100, 60],
    [60, 0],
    [30, 0],
    [15, 0],
    [7, 0],
    [3, 0],
    [0, 0],
  ] as const;
  for (const [rows, diffLines] of sizes) {
    const text = markdownOf(layout({ rows, diffLines, elsewhere }));
    if (Buffer.byteLength(text) <= maxBytes) return text;
  }
  return markdownOf([
    ...layout({ rows: 0, diffLines: 0, elsewhere }).slice(0, 1),
    { type: "text", text: `The report is too long to show; see ${elsewhere}.` },
  ]);
}
