// Helm's engine knows no function of another tool. A call to one is rewritten into an `include` of a helper,
// which puts its result into a map, since `include` itself gives only text.

import type { JsonMap, Maybe } from "../../kube/json.ts";
import { isMap } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import { actionsRunIn, QUOTED, rewriteActionsIn } from "../go-actions.ts";

const TOKEN = new RegExp(`${QUOTED}|\\)[\\w.]*|[(|]|[^\\s()|"\`']+`, "g");
/** An action's inside: its body, between the marks that trim white space. */
const MARKED_BODY = /^(-\s)?(.*?)(\s-)?$/s;
/** A keyword and the variables that are set, ahead of a pipeline. */
const LEAD = /^\s*((else\s+)?(if|with|range)\b|(template|block)\s+"[^"]*")?\s*(\$\w*(\s*,\s*\$\w+)?\s*:?=)?/;

/** A stage of a pipeline, as its words. */
type Stage = string[];

/** The text of each action that is no comment. */
export function goActionsIn(template: string): string[] {
  return actionsRunIn(template).map((action) => {
    const [, , body = ""] = MARKED_BODY.exec(action) ?? [];
    return body.trim();
  });
}

function callOf([name, ...args]: Stage): string {
  return `(list ($result := dict) (include "drift.${name}" (list $result ${args.join(" ")})) | first).value`;
}

function pipelineOf(stages: Stage[], foreign: Set<string>): string {
  const asArgument = (word: string): string => (foreign.has(word) ? callOf([word]) : word);
  let piped = "";
  for (const [name = "", ...rest] of stages) {
    const stage = [name, ...rest.map(asArgument)];
    if (foreign.has(name)) piped = callOf(piped ? [...stage, `(${piped})`] : stage);
    else piped = piped ? `${piped} | ${stage.join(" ")}` : stage.join(" ");
  }
  return piped;
}

function rewritePipeline(tokens: string[], foreign: Set<string>): string {
  const open: Stage[][] = [[[]]];
  for (const token of tokens) {
    if (token === "(") open.push([[]]);
    else if (token === "|") open.at(-1)?.push([]);
    else if (token.startsWith(")") && open.length > 1) {
      const group = `(${pipelineOf(open.pop() ?? [], foreign)}${token}`;
      open.at(-1)?.at(-1)?.push(group);
    } else open.at(-1)?.at(-1)?.push(token);
  }
  return open.map((stages) => pipelineOf(stages, foreign)).join(" (");
}

export function withHelperCalls(template: string, foreign: Set<string>): string {
  return rewriteActionsIn(template, (action) => {
    const [, left = "", body = "", right = ""] = MARKED_BODY.exec(action) ?? [];
    const lead = LEAD.exec(body)?.[0] ?? "";
    const tokens = body.slice(lead.length).match(TOKEN) ?? [];
    if (!tokens.some((token) => foreign.has(token))) return action;
    return `${left}${lead} ${rewritePipeline(tokens, foreign)}${right}`;
  });
}

const literalOfMap = oncePer((map: JsonMap): string => {
  const pairs = Object.entries(map).map(([key, child]) => `${JSON.stringify(key)} ${goLiteral(child)}`);
  return `(dict ${pairs.join(" ")})`;
});

/** Through JSON, every whole number would become a float, and a large one would print as `1e+06`. */
export function goLiteral(value: Maybe): string {
  if (Array.isArray(value)) return `(list ${value.map(goLiteral).join(" ")})`;
  if (!isMap(value)) return value === null || value === undefined ? "(first list)" : JSON.stringify(value);
  return literalOfMap(value);
}
