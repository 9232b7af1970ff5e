import colors from "picocolors";
import { oneLine } from "../text/phrases.ts";
import type { Block, Item, Tone } from "./blocks.ts";

export interface TerminalOptions {
  color: boolean;
  /** The flag that shows folded details, unless it was given. */
  detailFlag?: string;
}

export function terminalText(blocks: Block[], { color, detailFlag }: TerminalOptions): string {
  const { bold, cyan, dim, red, yellow, blue, green, gray } = colors.createColors(color);
  const tones: Record<Tone, [string, (text: string) => string]> = {
    error: ["error", red],
    warning: ["warning", yellow],
    notice: ["notice", blue],
    good: ["ok", green],
    waiting: ["waiting", gray],
  };
  const inline = (text: string): string =>
    color ? oneLine(text).replace(/`([^`]*)`/g, (_, name: string) => cyan(name)) : oneLine(text);
  const indent = (lines: string[]): string[] => lines.map((line) => line && `  ${line}`);

  function itemLines({ tone, label, text, lines = [], blocks: below = [] }: Item): string[] {
    const [word, paint] = tone ? tones[tone] : ["-", dim];
    const more = [...lines.map(([lead, rest]) => `${dim(lead)} ${inline(rest)}`), ...below.flatMap(linesOf)];
    return [`${paint(word)} ${label ? `${bold(inline(label))} · ` : ""}${inline(text)}`, ...indent(more)];
  }

  function linesOf(block: Block): string[] {
    switch (block.type) {
      case "heading":
        return [bold(block.tone ? tones[block.tone][1](block.text) : inline(block.text))];
      case "text":
        if (block.label) return [`${bold(inline(block.label))} · ${inline(block.text)}`];
        return [block.small ? dim(inline(block.text)) : inline(block.text)];
      case "list":
        return block.items.flatMap(itemLines);
      case "code":
        return block.lines
          .map(oneLine)
          .map((line) =>
            block.language !== "diff"
              ? line
              : line.startsWith("+")
                ? green(line)
                : line.startsWith("-")
                  ? red(line)
                  : line,
          );
      case "table": {
        const width = (column: number): number =>
          block.rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0);
        return block.rows.map((row) =>
          row
            .map((cell, column) => oneLine(cell).padEnd(width(column)))
            .join("  ")
            .trimEnd(),
        );
      }
      case "fold":
        return block.detail && detailFlag
          ? [dim(`${block.title}: add ${detailFlag}`)]
          : [bold(block.title), ...indent(block.blocks.flatMap(linesOf))];
    }
  }
  return `${blocks.map((block) => linesOf(block).join("\n")).join("\n\n")}\n`;
}
