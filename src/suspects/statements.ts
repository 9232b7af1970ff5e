// What a file says, line by line, less its comments and what is known to deploy nothing.

import type { Json, JsonMap } from "../kube/json.ts";
import { isLeaf, isMap, textAt } from "../kube/json.ts";
import { IDLE_ACTION, IDLE_COMMAND, INSTALLS_TOOL, STARTS_TEST_CLUSTER } from "./signs.ts";

export interface Statement {
  text: string;
  /** It runs something. Otherwise it sets a variable or an input, or steers the script. */
  isCommand: boolean;
  /** Its script may not run it. */
  isConditional?: boolean;
  /** The `if` of its step. */
  condition?: string;
}

const COMMENT = /^\s*(#(?![!@])|\/\/)/;
const QUOTED = /'[^']*'|"(?:[^"\\$]|\\.|\$(?!\())*"/g;
const STEERS =
  /^((export|local|readonly|declare( -\w+)?|def) +)?[\w.-]+\s*[:?+]?=\s*(\(.*|"[^"]*"|'[^']*'|\S*)$|^(if \[|elif \[|then$|else$|fi$|for |done|do$|case |esac|;;|cd |pushd |popd|shift|[\w|*"'-]+\)$|(function )?[\w-]+\s*\(\)|[{}()\]]+$)/;
const HERE_DOCUMENT = /<<-?\s*["']?([A-Za-z_]\w*)/;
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
  return bare.split(/&&|\|\|?|;/).every((step) => step.trim() === "" || IDLE_COMMAND.test(step.trim()));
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
  for (const line of lines) {
    if (hereDocumentEnd !== undefined) {
      statements.push({ text: line, isCommand: true });
      if (line.trim() === hereDocumentEnd) hereDocumentEnd = undefined;
      continue;
    }
    hereDocumentEnd = HERE_DOCUMENT.exec(line)?.[1];
    const text = withoutTrailingComment(line).trim();
    if (line.startsWith("#!") || isIdle(text)) continue;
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

const RUNS = /^(run|commands?|cmds?|script|before_script|after_script|bash|pwsh|inlineScript|sh)$/;
const CALLS = /^(uses|task|template|pipe)$/;
/** How, where and when a job runs, which does not alter what it applies. */
const IDLE_KEY =
  /^(displayName|description|desc|summary|id|runs-on|timeout[\w-]*|permissions|needs|requires|concurrency|continue-on-error|shell|stage|tags|cache|artifacts|retry|interruptible|pool|container|services|(paths|branches)(-ignore)?|changes|schedule|preconditions|silent|url)$/;
const TOOL_VERSION = /^(node|go|python|java|ruby|helm|helmfile|kubectl|kustomize|terraform|tf|yq)[_-]?version$/i;
/** Below these, any key is somebody's input. */
const HOLDS_INPUTS = /^(with|env|environment|variables|vars|matrix|inputs|parameters|settings|substitutions)$/;

function isIdleStep(step: JsonMap): boolean {
  const action = textAt(step, "uses")?.replace(/@.*/s, "");
  if (action === undefined || action.startsWith("./")) return false;
  // A checkout of something else, or a script, may well decide what is deployed.
  const bringsInput = /^actions\/checkout/.test(action) && textAt(step, "with", "repository") !== undefined;
  return !bringsInput && IDLE_ACTION.test(action) && !STARTS_TEST_CLUSTER.test(`uses: ${action}`);
}

function isIdleKey(key: string, keys: string[]): boolean {
  if (TOOL_VERSION.test(key)) return true;
  const isInput = keys.some((above) => HOLDS_INPUTS.test(above));
  return isInput ? key === "description" : key === "name" || IDLE_KEY.test(key);
}

function statementsOfLeaf(text: string, keys: string[]): Statement[] {
  const key = keys.at(-1) ?? "";
  if (RUNS.test(key)) return statementsOfScript(linesOf(text));
  // The version of an action, or of the image that a job runs in, is a tool's.
  if (CALLS.test(key)) return [{ text: `${key}: ${text.replace(/@(?!\d$).*/s, "")}`, isCommand: true }];
  if (key === "image" && !keys.some((above) => HOLDS_INPUTS.test(above))) {
    return [{ text: `image: ${text.replace(/[:@].*/s, "")}`, isCommand: false }];
  }
  return [{ text: `${keys.join(" ")}: ${text}`, isCommand: false }];
}

/** Of a job in any CI file. */
export function statementsOfJob(node: Json, keys: string[] = []): Statement[] {
  if (isLeaf(node)) return statementsOfLeaf(String(node), keys);
  if (Array.isArray(node)) return node.flatMap((item) => statementsOfJob(item, keys));
  if (!isMap(node) || isIdleStep(node)) return [];
  const fields = Object.entries(node).filter(([key]) => !isIdleKey(key, keys));
  const statements = fields.flatMap(([key, child]) => statementsOfJob(child, [...keys, key]));
  const isStep = keys.at(-1) === "steps";
  if (isStep && node.run !== undefined && statementsOfJob(node.run, ["run"]).length === 0) return [];
  if (!isStep || node.if === undefined) return statements;
  return statements.map((it) => ({ ...it, condition: String(node.if) }));
}
