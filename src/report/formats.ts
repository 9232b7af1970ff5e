import type { Block } from "./blocks.ts";
import type { TerminalOptions } from "./terminal.ts";
import { terminalText } from "./terminal.ts";

/** A result, with how to lay it out for people. */
export interface Printable {
  data: unknown;
  layout(): Block[];
}

type Formatter = (result: Printable, options: TerminalOptions) => Promise<string>;

export const FORMATS = {
  text: async ({ layout }, options) => terminalText(layout(), options),
  // Loaded on demand, since its libraries would slow every cold start.
  markdown: async ({ layout }) => (await import("./markdown.ts")).markdownOf(layout()),
  json: async ({ data }) => `${JSON.stringify(data, null, 2)}\n`,
} satisfies Record<string, Formatter>;

export type Format = keyof typeof FORMATS;
