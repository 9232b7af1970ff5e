// Reads a Makefile's lines into variables and targets. Conditions are kept, and decided only where they matter.

import { append } from "../../kube/json.ts";
import { keepWithin } from "./limits.ts";

/** An `ifeq` or an `ifdef`, as a comparison of two texts. */
export interface Condition {
  left: string;
  right: string;
  position: number;
}

/** The branch of a conditional that a line lies in. */
export interface Guard {
  condition: Condition;
  isEqual: boolean;
}

export interface MakeLine {
  text: string;
  guards: Guard[];
  /** Counts the lines in the order in which Make reads them. */
  position: number;
  file: string;
}

export interface MakeAssignment extends MakeLine {
  name: string;
  operator: string;
}

export interface Target {
  prerequisites: string[];
  assignments: MakeAssignment[];
  recipe: MakeLine[];
}

const ASSIGNMENT = /^(export +|override +)?([\w.-]+) *(\?=|\+=|:{0,2}=|!=) *(.*)$/s;
const RULE = /^([^:=#\t][^:=#]*)::?(?!=)(.*)$/s;
const CONDITIONAL = /^(else\s+)?if(n?)(eq|def)\b(.*)$/s;

const withoutComment = (text: string): string => text.replace(/(?<!\\)#.*/s, "").trim();
const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** Splits at the commas that no parenthesis encloses. */
export function splitArguments(text: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const character of text) {
    if ("({".includes(character)) depth++;
    if (")}".includes(character)) depth--;
    if (character === "," && depth === 0) parts.push("");
    else parts[parts.length - 1] += character;
  }
  return parts;
}

function guardOf([, , not, test, rest = ""]: RegExpExecArray, position: number): Guard {
  const operands = rest.trim();
  if (test === "def") return { condition: { left: `$(${operands})`, right: "", position }, isEqual: not === "n" };
  const quoted = /^["']([^"']*)["']\s+["']([^"']*)["']$/.exec(operands)?.slice(1);
  const [left = "", right = ""] = quoted ?? splitArguments(operands.slice(1, -1));
  return { condition: { left, right, position }, isEqual: not === "" };
}

/** The files that an `include` line names, with their texts. */
type Include = (line: MakeLine, makefile: Makefile) => Map<string, string>;

export class Makefile {
  readonly variables = new Map<string, MakeAssignment[]>();
  readonly targets = new Map<string, Target>();
  readonly files = new Set<string>();
  readonly exported = new Set<string>();
  exportsAll = false;
  readonly #include: Include;
  #position = 0;
  #current: Target[] = [];
  #guards: Guard[] = [];
  /** For each open conditional, the number of guards around it. */
  readonly #open: number[] = [];

  constructor(include: Include) {
    this.#include = include;
  }

  read(file: string, whole: string, depth = 0): void {
    keepWithin("reads", depth);
    if (this.files.has(file)) return;
    this.files.add(file);
    const lines = whole.replace(/\\\r?\n\s*/g, " ").split(/\r?\n/);
    for (let index = 0; index < lines.length; index++) {
      const text = lines[index] ?? "";
      const line: MakeLine = { text, guards: this.#guards, position: ++this.#position, file };
      const defined = /^ *define\s+([\w.-]+)/.exec(text)?.[1];
      if (text.startsWith("\t") && this.#current.length > 0) {
        for (const { recipe } of this.#current) recipe.push(line);
      } else if (defined) {
        const start = index + 1;
        while (index < lines.length && !/^\s*endef\b/.test(lines[index] ?? "")) index++;
        this.#assign({ ...line, name: defined, operator: "=", text: lines.slice(start, index).join("\n") });
      } else this.#statement({ ...line, text: withoutComment(text) }, depth);
    }
  }

  #statement(line: MakeLine, depth: number): void {
    const [, directive, rest = ""] = /^([-s]?include|export)(?:\s+|$)(.*)$/s.exec(line.text) ?? [];
    const assignment = this.#assignmentIn(line);
    if (assignment) this.#assign(assignment);
    else if (directive === "export") {
      this.exportsAll ||= rest === "";
      for (const name of wordsOf(rest)) this.exported.add(name);
    } else if (directive) {
      for (const [file, text] of this.#include({ ...line, text: rest }, this)) this.read(file, text, depth + 1);
    } else if (/^(ifn?(eq|def)|else|endif)\b/.test(line.text)) this.#conditional(line);
    else this.#rule(line);
  }

  #assignmentIn(line: MakeLine): MakeAssignment | undefined {
    const [, modifier, name, operator = "=", text = ""] = ASSIGNMENT.exec(line.text) ?? [];
    if (name === undefined) return undefined;
    if (modifier?.startsWith("export")) this.exported.add(name);
    return { ...line, name, operator, text };
  }

  #assign(assignment: MakeAssignment): void {
    const earlier = this.variables.get(assignment.name);
    if (earlier) earlier.push(assignment);
    else this.variables.set(assignment.name, [assignment]);
  }

  #conditional({ text, position }: MakeLine): void {
    const last = this.#guards.at(-1);
    if (text.startsWith("endif")) this.#guards = this.#guards.slice(0, this.#open.pop());
    else if (text.startsWith("if")) this.#open.push(this.#guards.length);
    else if (last) this.#guards = this.#guards.with(-1, { ...last, isEqual: !last.isEqual });
    const opening = CONDITIONAL.exec(text);
    if (opening) this.#guards = [...this.#guards, guardOf(opening, position)];
    keepWithin("levels", this.#guards.length);
  }

  #rule(line: MakeLine): void {
    const [, names, rest = ""] = RULE.exec(line.text) ?? [];
    if (names === undefined) return;
    this.exportsAll ||= names === ".EXPORT_ALL_VARIABLES";
    this.#current = wordsOf(names).map((name) => {
      const target = this.targets.get(name) ?? { prerequisites: [], assignments: [], recipe: [] };
      this.targets.set(name, target);
      return target;
    });
    const assignment = this.#assignmentIn({ ...line, text: rest.trim() });
    const [, needed = "", recipe] = /^([^;]*)(?:;(.*))?$/s.exec(rest) ?? [];
    const prerequisites = wordsOf(needed);
    keepWithin("steps", prerequisites.length * this.#current.length);
    for (const target of this.#current) {
      if (assignment) target.assignments.push(assignment);
      else append(target.prerequisites, prerequisites);
      if (recipe && !assignment) target.recipe.push({ ...line, text: recipe });
    }
  }
}
