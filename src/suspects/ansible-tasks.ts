import { outlineOf } from "./outline.ts";
import type { Statement } from "./statements.ts";
import { linesOf, statementsOfData } from "./statements.ts";

const RUNS_COMMAND = /^(\w+\.\w+\.)?(command|shell)$/;

/** As Ansible's plays and tasks are: a list of mappings. */
export function isTaskList(text: string): boolean {
  const first = linesOf(text).find((line) => !line.startsWith("---"));
  return /^ *- +[\w.]+:( |$)/.test(first ?? "");
}

/** Each on one line, though it may be folded, or a list of arguments. */
export function commandsOfTasks(text: string): Statement[] {
  const commands = outlineOf(text).filter(({ key }) => RUNS_COMMAND.test(key));
  const wordsIn = (line: string): string => line.trim().replace(/^- |^[\w.]+:( [>|][+-]?$| |$)/, "");
  return statementsOfData(commands.map(({ lines }) => lines.map(wordsIn).join(" ")));
}
