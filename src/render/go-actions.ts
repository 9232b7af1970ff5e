// Finds a template's actions as Go does: braces within quotes neither open nor close one.

export const QUOTED: string = /"[^"\\]*(?:\\.[^"\\]*)*"|`[^`]*`|'(?:\\.\w*|[^'\\]+)'/.source;
/** Go allows no backslash outside quotes, but a template that stands in a quoted string has them. */
const TOKEN = new RegExp(`${QUOTED}|\\\\.|[^"\`'{}\\\\]+|\\{(?!\\{)|\\}(?!\\})`, "y");
const COMMENT_START = /^(-\s)?\/\*/;

/** Where the action that starts at `start` has its closing braces; -1 if Go would find none. */
function endOfAction(text: string, start: number): number {
  let position = start;
  TOKEN.lastIndex = start;
  while (TOKEN.test(text)) position = TOKEN.lastIndex;
  return text.startsWith("}}", position) ? position : -1;
}

/** Where the inside of each action lies. Braces that open none are passed over: a values file is no template as a whole. */
function* scan(text: string): Generator<{ start: number; end: number }> {
  const lastCommentEnd = text.lastIndexOf("*/");
  let opening = text.indexOf("{{");
  while (opening >= 0) {
    const start = opening + 2;
    const isComment = start < lastCommentEnd && COMMENT_START.test(text.slice(start, start + 4));
    const end = isComment ? text.indexOf("*/", start) : endOfAction(text, start);
    if (end >= 0 && !isComment) yield { start, end };
    opening = text.indexOf("{{", Math.max(start, end));
  }
}

/** The inside of each action that is run. One that the template only prints is left out. */
export function actionsRunIn(text: string): string[] {
  return Array.from(scan(text), ({ start, end }) => text.slice(start, end));
}

/** Also the actions within an action's quoted text, which `tpl` may run. */
export function actionsIn(text: string): string[] {
  return actionsRunIn(text).flatMap((action) => (action.includes("{{") ? [action, ...actionsIn(action)] : action));
}

/** Calls `change` on the inside of each action that is run. */
export function rewriteActionsIn(text: string, change: (action: string) => string): string {
  let result = "";
  let done = 0;
  for (const { start, end } of scan(text)) {
    result += text.slice(done, start) + change(text.slice(start, end));
    done = end;
  }
  return result + text.slice(done);
}

/** latin1 maps bytes to characters one to one, so whatever the file's encoding is, it survives. */
export function rewriteActions(content: Buffer, change: (action: string) => string): Buffer {
  const text = content.toString("latin1");
  const rewritten = rewriteActionsIn(text, change);
  // The same buffer, so that what is known of it is not worked out again.
  return rewritten === text ? content : Buffer.from(rewritten, "latin1");
}
