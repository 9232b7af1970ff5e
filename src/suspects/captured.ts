// A line that only prints is idle, unless the script goes on to use what it prints.

const CAPTURES_BLOCK = /^\s*([})]|done|fi|esac)\s*(>|\|(?!\|))/;
const DEFINES_FUNCTION = /^\s*(?:function +([\w-]+)|([\w-]+) *\(\))/;
const CAPTURES_COMMAND = /(?:\$\(|`|<\() *([\w-]+)|^\s*([\w-]+)(?: [^|>]*)?(?:>|\|(?!\|))/g;

const indentOf = (line: string): number => line.search(/\S|$/);

/** The indices of the lines that are indented further than any that `opens`, up to the next that is not. */
function linesUnder(lines: [index: number, line: string][], opens: (line: string) => boolean): number[] {
  const under: number[] = [];
  let blockIndent: number | undefined;
  for (const [index, line] of lines) {
    if (blockIndent !== undefined && indentOf(line) > blockIndent) under.push(index);
    else blockIndent = opens(line) ? indentOf(line) : undefined;
  }
  return under;
}

/** The lines of each block that is redirected or piped, and of each function whose output is. */
export function capturedLines(lines: string[]): Set<number> {
  const calls = lines.flatMap((line) => [...line.matchAll(CAPTURES_COMMAND)]);
  const captured = new Set(calls.map(([, substituted, piped]) => substituted ?? piped));
  const definesCaptured = (line: string): boolean => {
    const [, afterKeyword, name = afterKeyword] = DEFINES_FUNCTION.exec(line) ?? [];
    return name !== undefined && captured.has(name);
  };
  const numbered = [...lines.entries()];
  const inFunctions = linesUnder(numbered, definesCaptured);
  // A block's redirection stands at its end.
  const inBlocks = linesUnder(numbered.toReversed(), (line) => CAPTURES_BLOCK.test(line));
  return new Set([...inFunctions, ...inBlocks]);
}
