// What a file says, line by line, less its comments and what is known to deploy nothing.

import { capturedLines } from "./captured.ts";
import { FEEDS_LATER, IDLE_COMMAND, INSTALLS_TOOL, PRINTING_FILTER, RUNS_ANY_PROGRAM } from "./idle-signs.ts";
import { signIn } from "./signs.ts";

export interface Statement {
  text: string;
  /** It runs something. Otherwise it sets a variable or an input, or steers the script. */
  isCommand: boolean;
  /** Its script may not run it. */
  isConditional?: boolean;
  /** It deploys nothing itself, and what it gives is put to use. */
  isOutput?: boolean;
  /** For a line of a here-document: the command that reads it. */
  reader?: string;
  /** The `if` of its step. */
  condition?: string;
}

const COMMENT = /^\s*(#(?![!@])|\/\/)/;
const QUOTED = /'[^']*'|"(?:[^"\\$]|\\.|\$(?!\())*"/g;
const STEERS =
  /^((export|local|readonly|declare( -\w+)?|def) +)?[\w.-]+\s*[:?+]?=\s*(\(.*|"[^"]*"|'[^']*'|\S*)$|^(if \[|elif \[|then$|else$|fi$|for |done|do$|case |esac|;;|cd |pushd |popd|shift|[\w|*"'-]+\)$|(function )?[\w-]+\s*\(\)|[{}()\]]+$)/;
const HERE_DOCUMENT = /<<-?\s*["']?([A-Za-z_][\w.-]*)/;
/** What stands before a command in a Makefile, a Jenkinsfile or a CI file that is read as text. */
const LEAD = /^([@+-]+\s*|(run|command|script): *|(sh|bat)[ (]+["']+|sudo +)+/;
const HARMLESS_REDIRECT = /[\d&]?>+ *(&\d|\/dev\/\w+|"?\$\{?GITHUB_STEP_SUMMARY)/g;

function withoutTrailingComment(line: string): string {
  const blanked = line.replace(QUOTED, (quoted) => "x".repeat(quoted.length));
  const start = blanked.search(/\s#(?!@)/);
  return start < 0 ? line : line.slice(0, start);
}

function isIdle(command: string): boolean {
  const bare = command.replace(LEAD, "").replace(HARMLESS_REDIRECT, "").replace(QUOTED, "''");
  const leavesQuoteOpen = bare.replace(/\\./g, "").split('"').length % 2 === 0 || bare.split("'").length % 2 === 0;
  if (leavesQuoteOpen) return false;
  if (INSTALLS_TOOL.test(bare)) return true;
  // What it writes to a file may be an input, and a substitution may run anything.
  if (bare.includes(">") || /\$\((helm|kubectl|\.)/.test(bare)) return false;
  const innerCommands = [/\$\(.*/.exec(bare)?.[0], RUNS_ANY_PROGRAM.exec(command)?.[0]];
  if (innerCommands.some((text) => text && signIn({ text }))) return false;
  const steps = bare.replace(PRINTING_FILTER, "").split(/&&|\|\|?|;/);
  return steps.every((step) => step.trim() === "" || IDLE_COMMAND.test(step.trim()));
}

/** Lines, with those that a backslash continues joined. */
export function linesOf(text: string): string[] {
  return text
    .replace(/[ \t]*\\\r?\n\s*/g, " ")
    .split(/\r?\n/)
    .filter((line) => line.trim() !== "" && !COMMENT.test(line));
}

export function statementsOfScript(lines: string[]): Statement[] {
  const statements: Statement[] = [];
  let hereDocumentEnd: string | undefined;
  let reader: string | undefined;
  const trimmed = new Set(lines.map((line) => line.trim()));
  const captured = capturedLines(lines.map((line) => line.replace(HARMLESS_REDIRECT, "")));
  for (const [index, line] of lines.entries()) {
    if (hereDocumentEnd !== undefined) {
      statements.push({ text: line, isCommand: true, reader });
      if (line.trim() === hereDocumentEnd) hereDocumentEnd = undefined;
      continue;
    }
    hereDocumentEnd = HERE_DOCUMENT.exec(line)?.[1];
    const text = withoutTrailingComment(line).trim();
    // If its end was misread, the lines below are commands of their own.
    reader = trimmed.has(hereDocumentEnd ?? "") ? text : undefined;
    if (line.startsWith("#!")) continue;
    if (isIdle(text)) {
      const isOutput = FEEDS_LATER.test(text) || (captured.has(index) && !/>&2|\/dev\/stderr/.test(text));
      if (isOutput) statements.push({ text, isCommand: false, isOutput });
      continue;
    }
    statements.push({ text, isCommand: !STEERS.test(text), isConditional: /^\s|&&|\|\||\bthen\b/.test(line) });
  }
  return statements;
}

export function statementsOfData(lines: string[]): Statement[] {
  return lines.map((line) => ({ text: withoutTrailingComment(line).trim(), isCommand: false }));
}

/** A description, a whole page of Markdown in one string, or what werf adds to an image. */
const NO_INPUT = /^"?description"?\s*[:=]|\\n```|^(- )?add: \//;
const LISTS_NO_INPUT = /^(exclude\w*|ignore\w*|includePaths):$/;

/** The lines of a data file that may deploy something, or name an input. */
export function tellingStatements(lines: string[]): Statement[] {
  let isInList = false;
  return statementsOfData(lines).filter(({ text }) => {
    isInList = LISTS_NO_INPUT.test(text) || (isInList && /^- [^:]+$/.test(text));
    return !isInList && !NO_INPUT.test(text);
  });
}
