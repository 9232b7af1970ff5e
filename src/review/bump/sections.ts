// Splits Markdown at its headings. It goes line by line, since a full parser is slow on some texts.

export interface Section {
  heading: string;
  /** The headings that it stands under. */
  parents: string[];
  level: number;
  /** Up to the next heading of any level, without blank lines. */
  lines: string[];
}

const LONGEST_LINE = 600;
const LONGEST_HEADING = 200;
/** A line that is all bold serves as the lowest heading. */
const BOLD_LEVEL = 7;

function headingAt(line: string, next = ""): { heading: string; level: number } | undefined {
  if (line.length > LONGEST_HEADING) return undefined;
  const [, marks, marked] = /^ {0,3}(#{1,6})\s(.*)/.exec(line) ?? [];
  if (marks && marked) return { heading: marked.trim(), level: marks.length };
  const underline = /^(?:(=)==+|---+)$/.exec(next);
  if (underline && /^[\w[]/.test(line)) return { heading: line, level: underline[1] ? 1 : 2 };
  const bold = /^\*\*([^*]+)\*\*:?$/.exec(line)?.[1];
  return bold ? { heading: bold, level: BOLD_LEVEL } : undefined;
}

export function sectionsOf(markdown: string): Section[] {
  const lines = markdown
    .replace(/^\uFEFF/, "")
    .split(/\r\n?|\n/)
    .map((line) => line.slice(0, LONGEST_LINE).trimEnd());
  const sections: Section[] = [];
  let open: Section[] = [];
  let fence: string | undefined;
  for (const [index, line] of lines.entries()) {
    const marks = /^\s*(`{3,}(?=[^`]*$)|~{3,})/.exec(line)?.[1];
    if (marks && !fence) fence = marks;
    else if (fence && marks?.startsWith(fence)) fence = undefined;
    if (marks || /^(={3,}|-{3,})?$/.test(line)) continue;
    const found = fence ? undefined : headingAt(line, lines[index + 1]);
    if (!found) {
      sections.at(-1)?.lines.push(line);
      continue;
    }
    open = open.filter(({ level }) => level < found.level);
    const section = { ...found, parents: open.map(({ heading }) => heading), lines: [] };
    open.push(section);
    sections.push(section);
  }
  return sections;
}
