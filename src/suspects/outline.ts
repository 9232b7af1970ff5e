// The structure of a YAML text by its indentation alone, so that a template or a vault's tag does not hide it.

import { linesOf } from "./statements.ts";

/** A key or an item of a list, with all that lies below it. */
export interface Section {
  /** Empty for an item, and for a line of text. */
  key: string;
  isItem: boolean;
  lines: string[];
  parent?: Section;
}

const DEEPEST = 30;
const LINE = /^( *)(- +)?(?:["']?([\w.-]+)["']?:(?= |$))?/;

export function outlineOf(text: string): Section[] {
  const sections: Section[] = [];
  const open: { section: Section; column: number }[] = [];
  const start = (column: number, key: string, isItem: boolean): void => {
    while ((open.at(-1)?.column ?? -1) >= column) open.pop();
    if (open.length >= DEEPEST) return;
    const section = { key, isItem, lines: [], parent: open.at(-1)?.section };
    sections.push(section);
    open.push({ section, column });
  };
  for (const line of linesOf(text)) {
    const [, indent = "", dash = "", key = ""] = LINE.exec(line) ?? [];
    // A list may stand in the column of its key, and still lies below it.
    if (dash) start(indent.length + 0.5, "", true);
    start(indent.length + dash.length, key, false);
    for (const { section } of open) section.lines.push(line);
  }
  return sections;
}
