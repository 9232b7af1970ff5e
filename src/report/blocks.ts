/**
 * A report laid out once, for any format. Text is our own prose, with users' text in backticks (see `code`).
 */
export type Block =
  | { type: "heading"; text: string; tone?: Tone }
  | ({ type: "text"; small?: boolean } & Pick<Item, "tone" | "label" | "text">)
  | { type: "list"; items: Item[] }
  | { type: "code"; language: string; lines: string[] }
  | { type: "table"; rows: string[][] }
  /** `detail` marks what a terminal leaves out unless asked. */
  | { type: "fold"; title: string; blocks: Block[]; detail?: boolean };

export type Tone = "error" | "warning" | "notice" | "good" | "waiting";

export interface Item {
  tone?: Tone;
  /** Shown in bold ahead of the text. */
  label?: string;
  text: string;
  /** Further lines, each with a bold lead. */
  lines?: [lead: string, text: string][];
  blocks?: Block[];
}

export function fold(title: string, blocks: Block[], detail = false): Block[] {
  const filled = blocks.filter((block) => block.type !== "list" || block.items.length > 0);
  return filled.length > 0 ? [{ type: "fold", title, blocks: filled, detail }] : [];
}
