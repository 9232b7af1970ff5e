// Turns a Makefile's targets into shell scripts.

import { TooManyBranches } from "./shell.ts";
import { markUnknown } from "./unknowns.ts";

interface Target {
  prerequisites: string[];
  variables: Map<string, string>;
  recipe: string[];
}

interface Makefile {
  variables: Map<string, string>;
  targets: Map<string, Target>;
}

const ASSIGNMENT = /^(?:export +|override +)?([\w.-]+) *(\?=|\+=|:{0,2}=|!=) *(.*)$/s;
const RULE = /^([^:=#\t][^:=#]*)::?(?!=)(.*)$/s;
const DEEPEST_VARIABLE = 10;
const LONGEST_EXPANSION = 100_000;

function assignIn(
  variables: Map<string, string>,
  [, name = "", operator, value = ""]: RegExpExecArray,
  isConditional: boolean,
): void {
  const old = variables.get(name);
  const text = value.replace(/\s*(?<!\\)#.*/s, "").trim();
  if (operator === "+=") variables.set(name, `${old ?? ""} ${text}`);
  else if (operator === "!=" || isConditional) variables.set(name, markUnknown(name));
  else if (operator !== "?=") variables.set(name, text);
  else if (old === undefined)
    variables.set(name, text.includes("$") || text.includes(" ") ? text : markUnknown(name, text));
}

function parseMakefile(text: string): Makefile {
  const makefile: Makefile = { variables: new Map(), targets: new Map() };
  let current: Target[] = [];
  let conditions = 0;
  for (const line of text.replace(/\\\r?\n\s*/g, " ").split(/\r?\n/)) {
    const assignment = ASSIGNMENT.exec(line.trim());
    const [, names, rest = ""] = RULE.exec(line) ?? [];
    if (line.startsWith("\t") && current.length > 0)
      for (const { recipe } of current) recipe.push(line.replace(/^[\s@+-]+/, ""));
    else if (/^\s*ifn?(eq|def)\b/.test(line)) conditions++;
    else if (/^\s*endif\b/.test(line)) conditions--;
    else if (assignment) assignIn(makefile.variables, assignment, conditions > 0);
    else if (names && !names.startsWith(".")) {
      current = names
        .trim()
        .split(/\s+/)
        .map((name) => {
          const target = makefile.targets.get(name) ?? { prerequisites: [], variables: new Map(), recipe: [] };
          makefile.targets.set(name, target);
          return target;
        });
      const forTarget = ASSIGNMENT.exec(rest.trim());
      for (const target of current) {
        if (forTarget) assignIn(target.variables, forTarget, false);
        else target.prerequisites.push(...rest.replace(/#.*/s, "").split(/\s+/).filter(Boolean));
      }
    }
  }
  return makefile;
}

function expandMake(text: string, variables: Map<string, string>, depth = 0): string {
  const reference = /\$(\$|[@*<^]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\{[^}]*\})/g;
  const expanded = text.replace(reference, (_, inner: string) => {
    if (inner === "$") return "$";
    const name = inner.replace(/^[({]|[)}]$/g, "");
    const value = variables.get(name);
    if (value !== undefined && depth < DEEPEST_VARIABLE) return expandMake(value, variables, depth + 1);
    if (name === "CURDIR" || name === "PWD") return "$PWD";
    // The environment, or what the shell has been given, may know it.
    return /^[A-Za-z_]\w*$/.test(name) ? `\${${name}}` : markUnknown(name === "*" ? "stem" : name);
  });
  if (expanded.length > LONGEST_EXPANSION) throw new TooManyBranches();
  return expanded;
}

/** One script for each target that no other depends on, with its prerequisites' recipes ahead of its own. */
export function scriptsOfMakefile(text: string): string[] {
  const { variables, targets } = parseMakefile(text);
  const needed = new Set([...targets.values()].flatMap(({ prerequisites }) => prerequisites));
  const linesOf = (name: string, inherited: Map<string, string>, made: Set<string>): string[] => {
    const target = targets.get(name);
    if (!target || made.has(name)) return [];
    made.add(name);
    const own = new Map([...inherited, ...target.variables]);
    const earlier = target.prerequisites.flatMap((other) => linesOf(other, own, made));
    const withName = new Map([...own, ["@", name.replace("%", markUnknown("stem"))]]);
    // Each line has a shell of its own, so a `cd` does not last.
    const isolated = (line: string): string => (/\bcd\b/.test(line) ? `( ${line}\n)` : line);
    return [...earlier, ...target.recipe.map((line) => isolated(expandMake(line, withName)))];
  };
  return [...targets.keys()]
    .filter((name) => !needed.has(name))
    .map((name) => linesOf(name, variables, new Set()).join("\n"));
}
