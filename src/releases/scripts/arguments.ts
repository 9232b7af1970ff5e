// The command line of Helm, kubectl and Kustomize, which all spell their flags alike.

/** Its words may hold unknowns. */
export interface Arguments {
  operands: string[];
  /** Each flag by its long name, in order. A switch has the value `true`. */
  flags: [name: string, value: string][];
}

export interface ParsedArguments extends Arguments {
  /** For each operand, the flag that came last before it. */
  precedingFlags: string[];
}

export function parseArguments(
  words: string[],
  longNames: Record<string, string>,
  takesValue: RegExp,
): ParsedArguments {
  const parsed: ParsedArguments = { operands: [], flags: [], precedingFlags: [] };
  const rest = [...words];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, long, short, attached] = /^(?:--([\w-]+)|-(\w))(?:=?(.+))?$/s.exec(word) ?? [];
    const name = long ?? (short && (longNames[short] ?? short));
    if (name) parsed.flags.push([name, attached ?? (takesValue.test(name) ? (rest.shift() ?? "") : "true")]);
    else if (word !== "") {
      parsed.operands.push(word);
      parsed.precedingFlags.push(parsed.flags.at(-1)?.[0] ?? "");
    }
  }
  return parsed;
}

export const flagsOf = ({ flags }: Arguments, ...names: string[]): string[] =>
  flags.flatMap(([name, value]) => (names.includes(name) ? value : []));

export const flagOf = (command: Arguments, name: string): string | undefined => flagsOf(command, name).at(-1);

export const isOn = (command: Arguments, name: string): boolean => (flagOf(command, name) ?? "false") !== "false";

export const STANDARD_INPUT = /^(-|\/dev\/stdin)$/;
