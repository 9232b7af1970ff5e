// A piece of a file that runs, or is used, apart from the rest, and the names by which such pieces use one another.

import { cleanPath } from "../sources/git/tree.ts";
import type { Statement } from "./statements.ts";
import { statementsOfData } from "./statements.ts";

export interface Part {
  path: string;
  title: string;
  /** What else it is called. */
  labels?: string[];
  statements: Statement[];
  /** The names by which other parts use it, each with the file or folder in which it holds. See `namesUsedBy`. */
  names: string[];
  /** Whoever uses it runs it. */
  isCallable?: boolean;
  /** It applies to all the other parts of its file. */
  isShared?: boolean;
  /** It is taken from a file that is otherwise one part. */
  isExcerpt?: boolean;
}

/** The scopes of names that hold in the whole repository. */
const TASKS = ":task";
const VARIABLES = ":variable";

const VARIABLE = /(?<=\$[({]?|\{[{%][^{}]{0,80}?\b|\bvar\.)\w+/g;
/** Ansible takes a condition without braces. */
const BARE_EXPRESSION = /^(- )?when: /;
const RUNS_TASK = /\b(make|task|just|npm|yarn|pnpm|bun|mise|devbox|poe|pdm)\b/i;

export const usesVariable = (part: Part, name: string): boolean => namesUsedBy(part).includes(`${VARIABLES} ${name}`);

export function namesUsedBy({ path, statements }: Part): string[] {
  const folder = cleanPath(path, "..");
  const names = statements.flatMap(({ text }) => {
    const words = text.match(/\.?\w[\w-]*(:[\w-]+)*/g) ?? [];
    const references = text.match(/\b(var|local|needs|data\.\w+)\.[\w-]+/g) ?? [];
    const variables = text.match(BARE_EXPRESSION.test(text) ? /\w+/g : VARIABLE) ?? [];
    return [
      ...[...words, ...references].map((name) => `${path} ${name}`),
      ...references.map((name) => `${folder} ${name}`),
      ...variables.map((name) => `${VARIABLES} ${name}`),
      ...(RUNS_TASK.test(text) ? words.map((name) => `${TASKS} ${name.replace(/.*:/, "")}`) : []),
    ];
  });
  return [...new Set(names)];
}

export function task(path: string, title: string, statements: Statement[]): Part {
  const names = [`${path} ${title}`, `${TASKS} ${title.replace(/.*:/, "")}`];
  return { path, title, statements, names, isCallable: true };
}

export function variable(path: string, title: string, lines: string[]): Part {
  return { path, title: "", statements: statementsOfData(lines), names: [`${VARIABLES} ${title}`] };
}
