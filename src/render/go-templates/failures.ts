// One `fail` ends a run of Helm for every template in it. So a template that is sure to fail at some action says so
// there and leaves instead.

import { QUOTED, rewriteActionsIn } from "../go-actions.ts";
import { goActionsIn } from "./calls.ts";

const QUOTED_TEXTS = new RegExp(QUOTED, "g");
const LITERAL_FAIL = /(?:^|\()\s*fail\s+"([^"\\<>]*)"/;
const PIPED_FAIL = /^"([^"\\<>]*)"\s*\|\s*fail$/;
const MARK = "DRIFT-FAILS<";

/** The message of the `fail` that evaluating this action is sure to reach. */
function sureFailure(action: string): string | undefined {
  const piped = PIPED_FAIL.exec(action);
  if (piped) return piped[1];
  const code = action.replace(QUOTED_TEXTS, '""');
  const mayBeSkipped = /\b(and|or|else)\b/.test(code);
  const isOneCall = code.match(/(^|\()\s*fail\s/g)?.length === action.match(/(^|\()\s*fail\s/g)?.length;
  return mayBeSkipped || !isOneCall ? undefined : LITERAL_FAIL.exec(action)?.[1];
}

/** Only a loop can be left, so the template becomes the body of one. Its lines stay where they are. */
export function leavingOnFailure(template: string): string {
  if (!template.includes("fail")) return template;
  const blocks: string[] = [];
  let isSound = true;
  const rewritten = rewriteActionsIn(template, (inside) => {
    const [action = ""] = goActionsIn(`{{${inside}}}`);
    const keyword = /^[a-z]*\b/.exec(action)?.[0] ?? "";
    const failure = blocks.includes("range") ? undefined : sureFailure(action);
    const needsBlock = /^(end|else|break|continue)$/.test(keyword);
    if (/^(define|block)$/.test(keyword) || (needsBlock && blocks.length === 0)) isSound = false;
    if (keyword === "end") blocks.pop();
    if (/^(if|with|range)$/.test(keyword)) blocks.push(keyword);
    return failure === undefined ? inside : ` "${MARK}${failure}>" }}{{ break }}{{${inside}`;
  });
  if (!isSound || blocks.length > 0 || rewritten === template) return template;
  return `{{ range list . }}${rewritten}{{ end }}`;
}

/** The message, where the template left in that way. */
export function failureIn(output: string): string | undefined {
  return output.endsWith(">") ? new RegExp(`${MARK}([^<>]*)>$`).exec(output)?.[1] : undefined;
}
