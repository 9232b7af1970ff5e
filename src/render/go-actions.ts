// Finds a template's actions as Go does: braces within quotes neither open nor close one.

export const QUOTED: string = /"[^"\\]*(?:\\.[^"\\]*)*"|`[^`]*`|'(?:\\.\w*|[^'\\]+)'/.source;
const TOKEN = new RegExp(`${QUOTED}|[^"\`'}]+|\\}(?!\\})`, "y");
const COMMENT_START = /^(-\s)?\/\*/;

/** Where the action that starts at `start` has its closing braces; -1 if Go would find none. */
function endOfAction(text: string, start: number): number {
  let position = start;
  TOKEN.lastIndex = start;
  while (TOKEN.test(text)) position = TOKEN.lastIndex;
  return text.startsWith("}}", position) ? position : -1;
}

/** Calls `change` on the inside of each action that is run. One that the template only prints stays as it is. */
export function rewriteActionsIn(text: string, change: (action: string) => string): string {
  let result = "";
  let done = 0;
  for (let opening = text.indexOf("{{"); opening >= 0; opening = text.indexOf("{{", done)) {
    const start = opening + 2;
    const isComment = COMMENT_START.test(text.slice(start, start + 4));
    const end = isComment ? text.indexOf("*/", start) : endOfAction(text, start);
    if (end < 0) break;
    const inside = text.slice(start, end);
    result += text.slice(done, start) + (isComment ? inside : change(inside));
    done = end;
  }
  return result + text.slice(done);
}

export function actionsRunIn(text: string): string[] {
  const actions: string[] = [];
  rewriteActionsIn(text, (action) => {
    actions.push(action);
    return action;
  });
  return actions;
}

/** latin1 maps bytes to characters one to one, so whatever the file's encoding is, it survives. */
export function rewriteActions(content: Buffer, change: (action: string) => string): Buffer {
  const text = content.toString("latin1");
  const rewritten = rewriteActionsIn(text, change);
  // The same buffer, so that what is known of it is not worked out again.
  return rewritten === text ? content : Buffer.from(rewritten, "latin1");
}
